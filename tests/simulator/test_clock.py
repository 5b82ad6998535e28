from eks_teardown.simulator.clock import Clock


def test_a_timer_that_reads_a_running_clock_is_not_interrupted_by_the_next():
    clock, steps = Clock(), []

    def first():
        clock.now()
        steps.append("first")

    clock.at(60, first)
    clock.at(60, lambda: steps.append("second"))
    clock.follow_real_time()
    clock.sleep(120)

    assert steps == ["first", "second"]
