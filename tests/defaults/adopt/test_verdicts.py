"""What the other commands say of an unmarked run, and where their "Next" leads."""

import re
import shlex

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.simulator.worlds import names_taken
from tests.brakes.stack import DAY, HOUR
from tests.defaults.adopt.leaks import ADOPT, JOB, deny_history, leaked, unmarked
from tests.defaults.test_a_vanished_cluster import vanish
from tests.harness import MARK, NAME, REGION, ids_left, kinds_left, tag_cluster


def words_of(command):
    return (*shlex.split(command)[1:], "--yes", "--json")


def including(result):
    """Returns the command that names what is unsure, and costs money."""
    return re.search("`(eks-teardown adopt .*--include.*)`", " ".join(result.report["warnings"]))[1]


def test_the_nights_that_died_on_its_names_are_listed_and_can_be_named(sim, pipeline, leak, adopt):
    night = worlds.collide(sim, tags={"Team": "ci"}, caller="ci/GitHubActions#2")
    sim.clock.sleep(DAY)
    first = adopt(leak)
    assert set(first.ids("unsure")) == {night.vpc_id} and first.report["next_once"]
    second = pipeline.run(*words_of(including(first)))
    assert pipeline.run(*words_of(second.report["next_command"])).report["outcome"] == "clean"
    assert not leak.left() and not night.left() and not second.report["next_once"]


def test_a_night_that_nobody_named_stays_and_run_says_so(sim, pipeline, leak, adopt):
    night = worlds.collide(sim, tags={"Team": "ci"}, caller="ci/GitHubActions#2")
    sim.clock.sleep(DAY)
    ended = pipeline.run(*words_of(adopt(leak).report["next_command"]))
    assert not leak.left() and night.vpc_id in ids_left(night)
    assert any(night.vpc_id in warning and ADOPT in warning for warning in ended.report["warnings"])


def test_without_history_it_says_how_to_name_the_address_before_the_evidence_goes(sim, pipeline, leak, adopt):
    deny_history(sim)
    second = pipeline.run(*words_of(including(adopt(leak))))
    pipeline.run(*words_of(second.report["next_command"]))
    assert not leak.left()


def test_an_address_that_nobody_named_stays_and_plan_and_run_say_so(sim, pipeline, leak, adopt):
    deny_history(sim)
    command = adopt(leak).report["next_command"]
    planned, ended = pipeline.run("plan", NAME, "--json"), pipeline.run(*words_of(command))
    assert ids_left(leak) == {leak.allocation_id} and "except perhaps" in ended.report["reason"]
    for result in (planned, ended):
        assert any(leak.allocation_id in one and ADOPT in one for one in result.report["warnings"])


def test_a_standing_network_that_is_tagged_for_it_stays_and_fails_nothing(sim, pipeline, adopt):
    platform = worlds.shared_network(sim, tags={f"kubernetes.io/cluster/{NAME}": "shared"})
    sim.clock.sleep(30 * DAY)
    before, leak = platform.left(), leaked(unmarked(sim))
    ended = pipeline.run(*words_of(adopt(leak).report["next_command"]))
    assert (ended.code, ended.report["outcome"]) == (0, "clean")
    assert platform.left() == before and not leak.left()


def test_with_neither_history_nor_an_inventory_its_vpc_is_still_listed(sim, pipeline, leak, adopt):
    deny_history(sim)
    pipeline.run("run", NAME, "--yes")
    result = adopt(leak)
    assert result.code == 1 and leak.vpc_id in including(result)


def test_a_denied_history_is_not_a_name_that_never_was(sim, adopt):
    deny_history(sim)
    assert adopt().report["outcome"] == "blocked"


def test_a_cluster_that_was_marked_by_hand_is_not_clean_while_its_network_stands(sim, pipeline, leak):
    tag_cluster(leak, {MARK: NAME})
    assert pipeline.run("plan", NAME, "--json").report["next_command"] == ADOPT
    assert pipeline.run("run", NAME, "--yes", "--json").report["outcome"] == "blocked"
    assert pipeline.run("run", NAME, "--yes", "--json").report["outcome"] == "blocked"


def test_after_an_undo_the_run_is_unmarked_again(sim, cli, leak):
    for words in (["run"], ["adopt"], ["adopt", "--undo"]):
        cli(*words, NAME, "--region", REGION, "--yes")
    assert cli("run", NAME, "--region", REGION, "--yes", "--json").report["next_command"] == ADOPT


def test_check_leads_to_adopt_once_the_cluster_has_gone(sim, pipeline, leak):
    vanish(leak)
    assert pipeline.run("check", NAME, "--json").report["next_command"] == ADOPT


def test_a_good_night_does_not_fail_over_a_log_group_that_its_root_keeps(sim, pipeline):
    run = unmarked(sim)
    run.create_log_group("/tests/results")
    run.state.pop()
    run.destroy()
    sim.clock.sleep(HOUR)
    assert pipeline.run("run", NAME, "--yes").code == 0 and "/tests/results" in ids_left(run)


@pytest.mark.parametrize("tool", [worlds.cdk, worlds.eksctl])
def test_a_cluster_from_a_stack_is_adopted_and_cleared(sim, pipeline, tmp_path, tool):
    leak, settings = leaked(tool(sim, tags={"Team": "ci"}, caller=JOB)), tmp_path / "stacks.toml"
    settings.write_text("delete_stacks = true\nlift_termination_protection = true")
    adopted = pipeline.run("adopt", NAME, "--yes", "--json")
    assert not adopted.ids("unsure") and not adopted.ids("left_out")
    pipeline.run(*words_of(adopted.report["next_command"]), "--config", str(settings))
    assert not names_taken(sim) and not leak.left()


def test_an_excluded_key_stays_and_run_says_what_must_come_first(sim, pipeline, leak, adopt):
    ended = pipeline.run(*words_of(adopt(leak, words=["--exclude", leak.key_id]).report["next_command"]))
    assert (
        kinds_left(leak) == {"kms:key", "kms:alias"} and "you know whose it is" in ended.report["next_once"]
    )
