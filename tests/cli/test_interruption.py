import pytest

from eks_teardown.simulator.worlds import nightly


def ctrl_c(*_):
    raise KeyboardInterrupt


def interrupt_at(sim, operation):
    def hook(call):
        if call.operation == operation:
            undo()
            ctrl_c()

    undo = sim.before_call(hook)


@pytest.mark.parametrize("operation", ["DeleteNodegroup", "DeleteCluster", "DeleteSubnet", "DeleteVpc"])
def test_it_says_where_things_stand_and_goes_on_from_there(cli, sim, leak, operation):
    interrupt_at(sim, operation)

    first = cli("run", leak.name, "--yes", "--json")

    assert (first.code, first.report["outcome"]) == (130, "blocked")
    assert leak.vpc_id in first.ids("unknown")
    assert first.report["next_command"].startswith(f"eks-teardown run {leak.name}")

    second = cli("run", leak.name, "--yes", "--json")

    assert (second.report["outcome"], leak.left()) == ("clean", set())
    assert leak.name in second.ids("deleted")
    assert second.report["nodegroup_issues"] == first.report["nodegroup_issues"] != []


def test_in_a_wait_it_names_what_it_waited_for(cli, sim, leak):
    sim.clock.at(400, ctrl_c)

    result = cli("run", leak.name, "--yes")

    assert f"Interrupted while waiting for cluster {leak.name}." in result.out


def test_the_watch_for_what_comes_back_is_taken_up_again_without_a_question(cli, sim):
    run = nightly(sim, interface_endpoints=0)
    sim.durations.log_group_return = 1500
    undo = sim.before_call(lambda call: call.operation == "DeleteVpc" and sim.clock.at(120, ctrl_c))
    assert cli("run", run.name, "--yes", "--settle", "30m").code == 130
    undo()
    assert run.left() == set()

    assert cli("run", run.name, "--settle", "30m").code == 0

    sim.clock.sleep(3600)
    assert run.left() == set()


def test_at_the_question_nothing_has_changed(cli, sim, leak, state_home):
    result = cli("run", leak.name, "--json", answer=ctrl_c)

    assert (result.code, result.report["reason"]) == (130, "Interrupted. Nothing was changed.")
    assert (sim.writes(), state_home.exists()) == ([], False)


def test_a_second_ctrl_c_does_not_claim_that_nothing_changed(cli, sim, leak, monkeypatch):
    sim.clock.at(400, ctrl_c)
    monkeypatch.setattr("eks_teardown.operations.stopped.report_without_read", ctrl_c)

    result = cli("run", leak.name, "--yes")

    assert result.code == 130
    assert "Nothing was changed" not in result.out + result.err
