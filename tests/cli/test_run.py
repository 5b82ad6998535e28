from datetime import timedelta
from itertools import pairwise

import pytest

from eks_teardown.simulator.worlds import collide, names_taken, nightly
from tests.harness import tag_cluster


def never_asked():
    raise AssertionError("it asked")


def test_it_clears_the_leak_and_spares_a_neighbour(cli, sim, leak):
    neighbour = nightly(sim, f"{leak.name}-2")
    standing = neighbour.left()

    result = cli("run", leak.name, "--yes", "--json")

    assert (result.code, result.report["outcome"]) == (0, "clean")
    assert (leak.left(), names_taken(sim)) == (set(), [])
    assert neighbour.left() == standing
    assert cli("run", leak.name, "--yes", "--json").report["outcome"] == "not_found"


def test_a_yes_comes_after_the_plan_and_before_any_write(cli, sim, leak, state_home):
    def answer():
        assert (sim.writes(), state_home.exists()) == ([], False)
        return "Yes\n"

    result = cli("run", leak.name, answer=answer)

    assert leak.vpc_id in result.err.partition("[y/N]")[0] and "No write" not in result.err
    assert (result.code, leak.left()) == (0, set())


@pytest.mark.parametrize("answer", ["n\n", "\n", "", "yesterday\n"])
def test_any_other_answer_writes_and_saves_nothing(cli, sim, leak, state_home, answer):
    result = cli("run", leak.name, "--json", answer=answer)

    assert (result.code, result.report["outcome"]) == (0, "planned")
    assert (sim.writes(), state_home.exists()) == ([], False)


def test_without_a_terminal_it_asks_for_the_flag_and_ignores_a_piped_yes(cli, sim, leak, state_home):
    result = cli("run", leak.name, "--json", stdin=b"yes\n")

    assert (result.code, result.report["outcome"]) == (2, "bad_input")
    assert "Pass --yes" in result.report["reason"]
    assert (sim.writes(), state_home.exists()) == ([], False)


def test_it_does_not_ask_when_there_is_nothing_to_delete(cli):
    result = cli("run", "no-such-cluster", "--json", answer=never_asked)

    assert (result.code, result.report["outcome"]) == (0, "not_found")


def test_it_does_not_ask_about_a_held_cluster(cli, sim, leak):
    tag_cluster(leak, {"eks-teardown:hold": "debugging"})

    result = cli("run", leak.name, answer=never_asked)

    assert (result.code, sim.writes()) == (3, [])


def test_what_appears_while_it_asks_is_not_deleted(cli, sim, leak):
    later = []

    def answer():
        sim.clock.sleep(60)
        later.append(collide(sim, tags={"eks-teardown:cluster": leak.name, "eks-teardown:run": "101"}))
        sim.clock.sleep(60)
        return "y\n"

    cli("run", leak.name, answer=answer)

    assert leak.left() == set()
    assert later[0].left() == later[0].things != set()


def test_a_cluster_replaced_while_it_asks_is_not_touched(cli, sim):
    first = nightly(sim)

    def answer():
        first.destroy()
        nightly(sim)
        return "y\n"

    assert cli("run", first.name, answer=answer).code == 3
    assert sim.writes() == []


def test_the_timeout_counts_from_the_yes(cli, sim, leak):
    def answer():
        sim.clock.sleep(7200)
        return "y\n"

    assert cli("run", leak.name, "--timeout", "1h", answer=answer).code == 0
    assert leak.left() == set()


def test_a_timeout_ends_blocked_and_the_next_run_goes_on(cli, sim, leak):
    first = cli("run", leak.name, "--yes", "--timeout", "1m", "--json")

    assert (first.code, first.report["outcome"]) == (1, "blocked")
    assert leak.left()
    assert cli("run", leak.name, "--yes").code == 0
    assert leak.left() == set()


def test_unblock_leaves_the_healthy_groups(cli, sim):
    run = nightly(sim)
    failed = run.fail_nodegroup()

    result = cli("run", run.name, "--unblock", "--yes", "--json")

    assert (result.code, result.report["outcome"]) == (0, "unblocked")
    assert [call.params["nodegroupName"] for call in sim.writes()] == [failed]


def test_another_runs_id_leaves_the_live_cluster(cli, sim):
    first = nightly(sim)
    standing = first.left()
    second = collide(sim, tags={"eks-teardown:cluster": first.name, "eks-teardown:run": "101"})

    assert cli("run", first.name, "--run", "101", "--yes").code == 3
    assert (first.left(), second.left()) == (standing, set())


def test_poll_sets_the_gap_between_looks(cli, sim, leak):
    cli("run", leak.name, "--unblock", "--yes", "--poll", "47s")

    times = sorted({call.time for call in sim.calls if call.time >= sim.writes()[0].time})
    assert {later - earlier for earlier, later in pairwise(times[:4])} == {timedelta(seconds=47)}


@pytest.mark.parametrize("settle, left", [("0", 1), ("20m", 0)])
def test_settle_sets_how_long_a_returning_log_group_is_watched_for(cli, sim, leak, settle, left):
    sim.durations.log_group_return = 600

    cli("run", leak.name, "--yes", "--settle", settle)

    sim.clock.sleep(3600)
    assert len(leak.left()) == left


def test_a_log_says_what_it_waits_for_without_repeating_itself(cli, leak):
    result = cli("run", leak.name, "--yes")

    assert "\x1b" not in result.err
    assert result.err.count(f"Waiting for cluster {leak.name}") == 1
    assert result.err.count(f"Still waiting for cluster {leak.name} (5m") == 1


def test_with_an_unwritable_state_folder_it_goes_on_from_memory(cli, leak, state_home):
    state_home.symlink_to("nowhere/at/all")  # unlike a mode, this stops root too

    result = cli("run", leak.name, "--yes")

    assert (result.code, leak.left()) == (0, set())
    assert result.err.count("Cannot write the state folder") == 1


def test_a_state_folder_that_fails_midway_does_not_stop_it(cli, sim, leak, state_home):
    def break_folder():
        state_home.rename(state_home.with_name("moved"))
        state_home.touch()

    sim.clock.at(60, break_folder)

    result = cli("run", leak.name, "--yes", "--json")

    assert (result.code, result.report["outcome"], leak.left()) == (0, "clean", set())


def test_the_question_says_when_the_plan_could_not_see_everything(cli, sim, leak):
    sim.faults.add("ec2", "DescribeLaunchTemplates", "deny")

    result = cli("run", leak.name, answer="n\n")

    assert "what could not be seen" in result.err
    assert (result.code, sim.writes()) == (1, [])
