"""`check`, `scan` and `plan` say that a run is over only where `reap` finds it so."""

from pathlib import Path

import pytest

from eks_teardown.documents.record import Life
from eks_teardown.simulator.services.registry import tag_list
from eks_teardown.simulator.worlds import nightly
from eks_teardown.store.items import CLUSTER_PREFIX, ClusterItem
from tests.brakes.stack import DAY, HOUR, UNFAILING, Stack, bare_run, retag
from tests.cli.test_unattended import FINISH, configure, make_role, make_vpc
from tests.harness import EXPIRES, HOLD, NAME, REGION, tags

NOT_SHOWN, SURE = "Nothing shows that its run is over", "you are sure that the run is over"
OVER, ALIVE = {"check": True, "scan": "finish", "plan": True}, {"check": False, "scan": "wait", "plan": False}


@pytest.fixture
def ask(cli):
    configure(FINISH)
    return lambda *words: cli(*words, "--region", REGION, "--json").report


@pytest.fixture
def answers(ask):
    def of_each():
        check, (row,) = ask("check", NAME), ask("scan")["clusters"]
        says_over = "That run is over: " in check["reason"]
        assert says_over or SURE in check["next_once"]
        is_sure = not any(NOT_SHOWN in warning for warning in ask("plan", NAME)["warnings"])
        return {"check": says_over, "scan": row["would"], "plan": is_sure}

    return of_each


def reap_deletes(sim, ask):
    before = len(sim.writes())
    ask("reap", "--yes", "--grace", "0", "--settle", "0")
    return [call.operation for call in sim.writes()[before:]]


def old_run(sim):
    run = bare_run(sim)
    sim.clock.sleep(7 * HOUR)
    return run


def make_key(sim, its_tags):
    sim.client("kms").create_key(Tags=[{"TagKey": k, "TagValue": v} for k, v in its_tags.items()])


def new_key(sim, _run):
    make_key(sim, tags("100"))


def life_in_the_stacks_table(sim, _run):
    stack = Stack(sim)
    stack.publish_stack()
    item = ClusterItem(life=Life(active={"100": sim.clock.now()}))
    stack.runtime_of(UNFAILING).leases.table.put(CLUSTER_PREFIX + NAME, item)


SIGNS_OF_LIFE = {
    "node group": lambda sim, run: run.add_nodegroup("more"),
    "role": lambda sim, run: make_role(sim, tags("100")),
    "key": new_key,
    "log group": lambda sim, run: sim.client("logs").create_log_group(logGroupName="/app", tags=tags("100")),
    "the stack's table": life_in_the_stacks_table,
}


def test_an_expired_run_is_over_for_all(sim, ask, answers):
    old_run(sim)

    assert answers() == OVER
    assert ask("check", NAME)["next_once"] == ""
    assert "DeleteCluster" in reap_deletes(sim, ask)


@pytest.mark.parametrize("sign", SIGNS_OF_LIFE)
def test_an_old_cluster_whose_run_shows_life_is_over_for_none(sim, ask, answers, sign):
    SIGNS_OF_LIFE[sign](sim, old_run(sim))
    sim.clock.sleep(600)

    assert (answers(), reap_deletes(sim, ask)) == (ALIVE, [])


def test_a_run_tag_that_changed_since_the_last_round_is_life_for_all(sim, ask, answers):
    run = bare_run(sim)
    reap_deletes(sim, ask)
    sim.clock.sleep(7 * HOUR)
    retag(run, **tags("101"))

    assert answers() == ALIVE
    assert ask("check", NAME, "--clear", "--grace", "0")["outcome"] == "blocked"
    assert (reap_deletes(sim, ask), sim.writes()) == ([], [])


def test_a_held_cluster_is_not_over(sim, ask):
    retag(old_run(sim), **{HOLD: "dana"})

    check = ask("check", NAME)

    assert ("That run is over" in check["reason"], SURE in check["next_once"]) == (False, True)
    assert (ask("scan")["clusters"][0]["would"], reap_deletes(sim, ask)) == ("leave", [])


@pytest.mark.parametrize(("lives", "expected"), [(False, OVER), (True, ALIVE)])
def test_leftovers_with_no_cluster_are_over_unless_their_run_goes_on(sim, ask, answers, lives, expected):
    make_role(sim, tags("100"))
    sim.clock.sleep(DAY)
    if lives:
        new_key(sim, None)

    assert (answers(), reap_deletes(sim, ask)) == (expected, [] if lives else ["DeleteRole"])


def test_scan_knows_when_reap_first_saw_what_has_no_date(sim, ask):
    make_vpc(sim, tags("100"))
    assert (ask("scan")["clusters"][0]["would"], reap_deletes(sim, ask)) == ("wait", [])
    sim.clock.sleep(7 * HOUR)

    assert (ask("scan")["clusters"][0]["would"], reap_deletes(sim, ask)) == ("finish", ["DeleteVpc"])


def test_a_default_vpc_that_a_root_has_tagged_is_no_leftover_to_scan(sim, ask):
    ec2 = sim.client("ec2")
    ec2.create_tags(Resources=[ec2.create_default_vpc()["Vpc"]["VpcId"]], Tags=tag_list(tags("100")))

    assert (ask("scan")["clusters"], ask("plan", NAME)["outcome"]) == ([], "not_found")


def test_an_ended_runs_leftover_does_not_speak_for_the_run_that_holds_the_name(sim, ask):
    new_key(sim, None)
    sim.clock.sleep(DAY)
    make_role(sim, tags("101"))

    check = ask("check", NAME)

    assert (NOT_SHOWN in check["reason"], check["next_once"]) == (True, SURE)
    assert reap_deletes(sim, ask) == ["ScheduleKeyDeletion"]


@pytest.mark.parametrize("run", ["100", None])
@pytest.mark.parametrize("is_key_held", [False, True])
def test_what_may_be_a_living_neighbours_is_over_for_none(sim, ask, run, is_key_held):
    make_role(sim, tags(run))
    make_key(sim, tags("99") | ({HOLD: "dana"} if is_key_held else {}))
    retag(bare_run(sim, "staging", run), **tags(run))
    sim.clock.sleep(DAY)

    check = ask("check", NAME)
    (row,) = (one for one in ask("scan")["clusters"] if one["name"] == NAME)

    assert (NOT_SHOWN in check["reason"], check["next_once"]) == (True, SURE)
    assert (NOT_SHOWN in row["reason"], row["would"]) == (True, "blocked" if is_key_held else "finish")
    assert reap_deletes(sim, ask) == ([] if is_key_held else ["ScheduleKeyDeletion"])


def test_a_command_that_would_take_what_expires_later_comes_with_a_caution(sim, ask):
    make_role(sim, tags("100") | {EXPIRES: "2999-01-01"})
    old_run(sim)

    assert ask("check", NAME)["next_once"] == SURE
    assert "run 100 made would go too" in ask("plan", NAME)["warnings"][0]
    assert reap_deletes(sim, ask) == ["DeleteCluster"]


def test_a_command_that_would_take_a_later_run_too_comes_with_a_caution(sim, ask):
    old_run(sim)
    make_role(sim, tags("101"))
    sim.clock.sleep(60)

    check, (warning,) = ask("check", NAME), ask("plan", NAME)["warnings"]

    assert ("That run is over: " in check["reason"], check["next_once"]) == (True, SURE)
    assert "run 101 made would go too" in warning
    assert not any("your word" in one for one in ask("plan", NAME, "--run", "100")["warnings"])


def test_with_no_run_tags_what_is_new_beside_an_old_leftover_earns_the_caution(sim, ask):
    make_role(sim, tags())
    sim.clock.sleep(DAY)
    assert ask("check", NAME)["next_once"] == ""
    make_key(sim, tags())
    sim.clock.sleep(60)

    assert ask("check", NAME)["next_once"] == SURE
    assert "a run with no run tag made would go too" in ask("plan", NAME)["warnings"][0]
    assert reap_deletes(sim, ask) == ["DeleteRole"]


@pytest.mark.parametrize("run", ["100", None])
def test_a_whole_root_that_has_expired_needs_no_caution(sim, ask, answers, run):
    nightly(sim, tags=tags(run), interface_endpoints=0)
    sim.clock.sleep(DAY)

    assert (answers(), ask("check", NAME)["next_once"]) == (OVER, "")
    assert not any("your word" in warning for warning in ask("plan", NAME)["warnings"])


@pytest.mark.parametrize(
    ("service", "operation"),
    [
        ("iam", "GetAccountAuthorizationDetails"),
        ("kms", "DescribeKey"),
        ("ec2", "DescribeNatGateways"),
        ("dynamodb", "GetItem"),
    ],
)
def test_where_a_read_is_denied_a_run_only_seems_over(sim, ask, answers, service, operation):
    Stack(sim).publish_stack()
    new_key(sim, None)
    old_run(sim)
    sim.faults.add(service, operation, "deny")

    assert answers() == {"check": False, "scan": "unknown", "plan": False}
    assert "It seems to be, but" in ask("check", NAME)["reason"]
    assert operation in str(ask("scan")["unread"])


def test_nothing_is_over_that_a_stack_whose_configuration_we_lack_may_keep(sim, answers):
    Stack(sim, max_runtime="72h").publish_stack()
    old_run(sim)
    Path("teardown.toml").unlink()

    assert answers() == {"check": False, "scan": "unknown", "plan": False}


def test_a_damaged_state_folder_is_a_doubt_and_no_error(sim, ask, state_home):
    run = bare_run(sim)
    reap_deletes(sim, ask)
    sim.clock.sleep(DAY)
    (docket,) = state_home.rglob(f"unattended/dockets/{run.name}")
    docket.write_text("{")

    assert NOT_SHOWN in ask("check", NAME)["reason"]
    assert ask("scan")["clusters"][0]["would"] == "unknown"
    assert ask("plan", NAME)["outcome"] == "planned"


def test_run_warns_before_it_asks_and_asking_saves_nothing(sim, cli, ask, state_home):
    bare_run(sim)

    said = cli("run", NAME, "--region", REGION, answer="n\n").err
    sim.clock.sleep(DAY)
    ask("check", NAME), ask("scan"), ask("plan", NAME)

    assert said.index(NOT_SHOWN) < said.index("[y/N]")
    assert (state_home.exists(), sim.writes()) == (False, [])


def test_an_unblock_needs_no_word_that_the_run_is_over(sim, ask):
    bare_run(sim).fail_nodegroup("broken")

    plan = ask("plan", NAME, "--unblock")

    assert plan["outcome"] == "planned" and not any(NOT_SHOWN in one for one in plan["warnings"])
