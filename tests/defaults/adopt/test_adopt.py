"""An old leak with no mark, as a new user meets it: each command on a fresh runner, with default settings."""

import shlex

import pytest
from botocore.exceptions import ClientError

from eks_teardown.simulator import worlds
from eks_teardown.simulator.worlds import Network, life, names_taken, nightly, shared_network
from eks_teardown.simulator.worlds.builder import Owner
from eks_teardown.simulator.worlds.network import build_network
from tests.brakes.stack import DAY, HOUR
from tests.defaults.adopt.leaks import ADOPT, deny_history, leaked, marked, ours, reason_for, unmarked
from tests.defaults.test_a_vanished_cluster import plain_network, vanish
from tests.harness import (
    HOLD,
    MARK,
    NAME,
    REGION,
    after_call,
    ids_left,
    kinds_left,
    state_of,
    tag_cluster,
    tag_ec2,
)


def test_following_each_next_clears_the_leak_and_nothing_else(sim, pipeline):
    platform = shared_network(sim)
    sim.clock.sleep(DAY)
    copy, leak = unmarked(sim, f"{NAME}-2", "ci/GitHubActions#2"), unmarked(sim)
    worlds.queue(leak, "interruptions")
    leaked(leak)
    before = state_of(sim, platform, copy)

    plan = pipeline.run("plan", NAME, "--json").report
    assert (plan["would_end"], plan["next_command"]) == ("blocked", ADOPT)
    assert {leak.vpc_id, leak.nat_gateway_id, leak.key_id} <= {
        r["id"] for r in plan["resources"] if r["blocks_clean"]
    }
    assert pipeline.run("check", NAME, "--json").report["next_command"] == ADOPT
    adopted = pipeline.run(*shlex.split(ADOPT)[1:], "--yes", "--json").report
    assert adopted["outcome"] == "adopted" and adopted["hourly_cost"] > 0.145
    assert (
        pipeline.run(*shlex.split(adopted["next_command"])[1:], "--yes", "--json").report["outcome"]
        == "clean"
    )

    assert not leak.left() and state_of(sim, platform, copy) == before
    unmarked(sim)


@pytest.mark.parametrize("knows_it_by", ["history", "inventory"])
def test_run_is_not_clean_and_adopt_still_works_once_the_cluster_has_gone(
    sim, cli, pipeline, leak, knows_it_by
):
    def command(*words):
        words = (*words, NAME, "--yes", "--json")
        return pipeline.run(*words) if knows_it_by == "history" else cli(*words, "--region", REGION)

    if knows_it_by == "inventory":
        deny_history(sim)
    first = command("run")
    assert (first.code, first.report["outcome"], first.report["next_command"]) == (1, "blocked", ADOPT)
    assert NAME not in ids_left(leak) and leak.nat_gateway_id in ids_left(leak)

    assert command("adopt", *["--include", leak.allocation_id] * (knows_it_by == "inventory")).code == 0
    assert command("run").report["outcome"] == "clean"
    assert not leak.left()


def test_what_is_adopted_goes_with_nobody_asking(sim, leak, adopt, either_way):
    adopt(leak)
    either_way.reap()
    either_way.reap()
    assert not names_taken(sim) and leak.vpc_id not in ids_left(leak)


def test_it_shows_the_list_and_asks_and_a_no_changes_nothing(sim, cli, leak):
    declined = cli("adopt", NAME, "--region", REGION, answer="n\n")
    assert declined.code == 0 and "Declined" in declined.out and not ours(sim)
    for words in (leak.nat_gateway_id, "$0.045 an hour", "the cluster uses it", "[y/N]"):
        assert words in declined.err
    assert len(declined.err.splitlines()) < 50

    agreed = cli("adopt", NAME, "--region", REGION, answer="y\n")
    assert agreed.code == 0 and leak.vpc_id in marked(sim) and len(agreed.out.splitlines()) < 20
    assert "No stack is deployed" in agreed.out and f"{ADOPT} --undo" in agreed.out


def test_without_a_terminal_it_needs_yes(sim, pipeline, leak):
    result = pipeline.run("adopt", NAME)
    assert result.code == 2 and "--yes" in result.err and leak.vpc_id in result.err and not ours(sim)


def test_a_second_time_writes_nothing_and_undo_restores_every_tag(sim, pipeline, leak, adopt):
    before = state_of(sim, leak)
    adopt(leak)
    writes = len(ours(sim))
    again = adopt(leak)
    assert (again.code, again.report["outcome"], len(ours(sim))) == (0, "adopted", writes)

    assert pipeline.run("adopt", NAME, "--undo", "--yes", "--json").report["outcome"] == "undone"
    assert state_of(sim, leak) == before


def test_undo_leaves_what_a_run_has_tagged(sim, pipeline):
    nightly(sim)
    assert pipeline.run("adopt", NAME, "--undo", "--yes", "--json").report["outcome"] == "not_found"
    assert not ours(sim)


def protect(run):
    run.client("eks").update_cluster_config(name=NAME, deletionProtection=True)
    run.sim.clock.sleep(DAY)


def sign_in(run):
    life.log_sign_ins(run)
    run.sim.clock.sleep(DAY)
    life.sign_in(run)


@pytest.mark.parametrize(
    ("stir", "why"),
    [
        (lambda run: tag_cluster(run, {HOLD: "debugging"}), "held by the tag"),
        (lambda run: tag_cluster(run, {MARK: "another"}), "has another mark"),
        (protect, "deletion protection"),
        (life.upgrade, "shows life"),
        (sign_in, "signed in"),
        (lambda run: run.add_nodegroup("more"), "shows life"),
    ],
)
def test_it_refuses_a_cluster_that_someone_wants(sim, leak, adopt, stir, why):
    stir(leak)
    result = adopt(leak)
    assert (result.code, result.report["outcome"]) == (3, "refused") and why in result.report["reason"]
    assert not ours(sim)


def test_it_refuses_a_young_healthy_cluster_and_warns_of_an_old_one(sim, pipeline, adopt):
    run = unmarked(sim)
    sim.clock.sleep(HOUR)
    assert adopt(run).code == 3
    assert pipeline.run("plan", NAME, "--json").report["next_command"].startswith("eks-teardown run")
    sim.clock.sleep(DAY)
    assert "Nothing shows that" in adopt(run).report["warnings"][0]


def test_this_mornings_refused_delete_is_enough(sim, adopt):
    leak = leaked(unmarked(sim), days=1 / 24)
    assert adopt(leak).code == 0 and NAME in marked(sim)


@pytest.mark.parametrize("has_history", [True, False])
def test_a_standing_network_is_left_out_even_if_named(sim, adopt, has_history):
    platform = shared_network(sim)
    sim.clock.sleep(DAY)
    leak = leaked(unmarked(sim, vpc=platform))
    if not has_history:
        deny_history(sim)
    named = adopt(leak, words=["--include", platform.vpc_id])
    assert named.code == 2 and "before the cluster" in named.report["reason"] and not ours(sim)
    assert reason_for(adopt(leak), platform.vpc_id).startswith("left_out: it was there 1d")
    assert leak.key_id in marked(sim)


def test_a_network_that_nothing_dates_is_marked_only_if_named(sim, adopt):
    network = plain_network(sim, {"Team": "ci"})
    leak = leaked(unmarked(sim, vpc=network), days=100)
    assert reason_for(adopt(leak), network.vpc_id) == "unsure: the cluster uses it, but nothing dates it"
    adopt(leak, network, words=["--include", network.vpc_id])
    assert {network.vpc_id, *network.subnet_ids} <= marked(sim)


def test_a_new_network_of_another_role_is_only_unsure(sim, adopt):
    network = Network(sim, REGION, {}, caller="platform/deploy")
    build_network(network, "shared")
    assert "the role platform" in reason_for(adopt(leaked(unmarked(sim, vpc=network))), network.vpc_id)


@pytest.mark.parametrize("has_history", [True, False])
@pytest.mark.parametrize("guest", ["cluster", "instance"])
def test_its_vpc_is_left_out_once_another_runs_there(sim, adopt, guest, has_history):
    leak = unmarked(sim)
    sim.clock.sleep(DAY)
    if guest == "cluster":
        unmarked(sim, "guest", "other/job", vpc=leak)
    else:
        where = {"SubnetId": leak.subnet_ids[0], "MinCount": 1, "MaxCount": 1}
        Owner(sim, REGION, {}, caller="other/job").create_ec2("run_instances", "instance", **where)
    if not has_history:
        deny_history(sim)
    assert reason_for(adopt(leaked(leak)), leak.vpc_id).startswith("left_out")
    assert leak.nat_gateway_id not in marked(sim) and leak.key_id in marked(sim)
    assert (guest == "instance") == any(one.startswith("i-") for one in adopt(leak).ids("unsure"))


def test_a_role_that_a_cluster_of_another_region_uses_is_left_out(sim, adopt):
    leak = unmarked(sim)
    unmarked(sim, "far", "other/job", region="eu-west-1", cluster={"roleArn": leak.cluster_role_arn})
    assert "far in eu-west-1" in reason_for(adopt(leaked(leak)), f"{NAME}-cluster")


def test_what_is_held_or_excluded_gets_no_mark(sim, leak, adopt):
    tag_ec2(sim, leak.launch_template_id, HOLD)
    result = adopt(leak, words=["--exclude", leak.key_arn])
    assert reason_for(result, leak.key_id) == "left_out: you excluded it"
    assert not {leak.launch_template_id, leak.key_id} & marked(sim) and NAME in marked(sim)


@pytest.mark.parametrize(
    "words", [["--exclude", "vpc-typo"], ["--include", ""], ["--undo", "--exclude", "x"]]
)
def test_a_mistyped_choice_changes_nothing(sim, leak, adopt, words):
    assert adopt(leak, words=words).code == 2 and not ours(sim)


@pytest.mark.parametrize(
    "caller", ["user/jenkins", "runner/i-0123456789abcdef0", "AWSReservedSSO_Dev/a@example.com"]
)
def test_credentials_that_other_work_shares_tie_nothing(sim, adopt, caller):
    leak, other = unmarked(sim, caller=caller), Owner(sim, REGION, {}, caller=caller)
    other.create_role("billing", {"Service": "lambda.amazonaws.com"})
    assert "same credentials" in reason_for(adopt(leaked(leak)), "billing")


@pytest.mark.parametrize(("cluster", "is_tied"), [(NAME, True), (f"{NAME}-blue", False)])
def test_work_on_a_cluster_with_a_longer_name_ties_nothing_to_a_named_vpc(sim, pipeline, cluster, is_tied):
    leaked(unmarked(sim))
    unmarked(sim, f"{NAME}-blue", "other/job")
    job = Network(sim, REGION, {f"kubernetes.io/cluster/{NAME}": "shared"}, caller="ci/GitHubActions#2")
    build_network(job, "later")
    job.create_role("billing", {"Service": "lambda.amazonaws.com"})
    with pytest.raises(ClientError, match="EntityAlreadyExists"):
        job.create_role(f"{cluster}-node", {"Service": "ec2.amazonaws.com"})
    sim.clock.sleep(DAY)
    pipeline.run("adopt", NAME, "--yes", "--include", job.vpc_id)
    assert job.vpc_id in marked(sim) and ("billing" in marked(sim)) is is_tied


def test_a_topic_that_the_job_only_created_again_is_unsure(sim, adopt):
    Owner(sim, REGION, {}, caller="platform/deploy").client("sns").create_topic(Name="alerts")
    sim.clock.sleep(DAY)
    leak = unmarked(sim)
    leak.client("sns").create_topic(Name="alerts")
    assert "may have stood since" in reason_for(adopt(leaked(leak)), "alerts")


def test_a_later_namesake_of_what_the_session_made_is_not_proposed(sim, adopt):
    leak = unmarked(sim)
    leak.create_role("reports", {"Service": "lambda.amazonaws.com"})
    leak.client("iam").delete_role(RoleName="reports")
    sim.clock.sleep(DAY)
    Owner(sim, REGION, {}, caller="other/job").create_role("reports", {"Service": "lambda.amazonaws.com"})
    adopt(leaked(leak))
    assert "reports" not in marked(sim)


def test_a_vpc_older_than_history_whose_cluster_has_gone_is_found_by_its_tag(sim, pipeline, adopt):
    leak = unmarked(sim)
    tag_ec2(sim, leak.subnet_ids[0], f"kubernetes.io/cluster/{NAME}", "shared")
    vanish(leak).sim.clock.sleep(100 * DAY)
    assert any(ADOPT in warning for warning in pipeline.run("plan", NAME, "--json").report["warnings"])
    assert adopt(leak).code == 1 and not ours(sim)

    first = adopt(leak, words=["--include", leak.vpc_id])
    assert leak.nat_gateway_id in marked(sim) and "a bucket or a queue" in str(first.report["warnings"])
    adopt(leak, words=[word for one in (leak.vpc_id, *first.ids("unsure")) for word in ("--include", one)])
    pipeline.run("run", NAME, "--yes")
    assert not {"ec2:vpc", "ec2:natgateway", "ec2:elastic-ip", "kms:alias"} & kinds_left(leak)


def test_a_name_that_never_was_is_not_found(sim, adopt):
    shared_network(sim)
    assert adopt().report["outcome"] == "not_found"


@pytest.mark.parametrize(
    "read",
    ["eks DescribeCluster", "eks ListClusters", "eks ListUpdates", "ec2 DescribeInstances", "kms ListGrants"],
)
def test_after_a_failed_read_nothing_is_marked(sim, leak, adopt, read):
    sim.faults.add(*read.split(), "error500")
    assert adopt(leak).report["outcome"] == "blocked" and not ours(sim)


def test_after_a_failed_write_it_says_what_it_marked_and_nothing_unattended_begins(
    sim, pipeline, leak, adopt
):
    denial = sim.faults.add("iam", "TagRole", "deny")
    result = adopt(leak)
    assert result.code == 1 and leak.vpc_id in result.ids("marked") and NAME in result.ids("would_mark")
    assert result.report["undo_command"] == f"{ADOPT} --undo"
    before = leak.left()
    pipeline.reap()
    assert leak.left() == before

    sim.faults.remove(denial)
    assert adopt(leak).code == 0 and NAME in marked(sim)


def test_ctrl_c_says_what_was_marked(sim, leak, adopt):
    def interrupt():
        raise KeyboardInterrupt

    after_call(sim, "TagResources", interrupt, nth=3)
    result = adopt(leak)
    assert result.code == 130 and len(result.ids("marked")) == 3


def test_a_hold_placed_while_the_question_waits_stops_it(sim, cli, leak):
    def answer():
        tag_cluster(leak, {HOLD: "mine"})
        return "y\n"

    result = cli("adopt", NAME, "--region", REGION, answer=answer)
    assert result.code == 1 and "held" in result.out and not ours(sim)


def test_it_waits_for_the_tag_index_so_that_the_next_command_finds_all(sim, pipeline, adopt):
    leak = unmarked(sim)
    worlds.queue(leak, "interruptions")
    vanish(leaked(leak))
    sim.durations.tag_index_lag = 300
    adopt(leak)
    assert "interruptions" in pipeline.run("plan", NAME, "--json").ids("would_delete")


def test_no_access_key_reaches_a_report_or_the_inventory(sim, cli, leak, state_home):
    result = cli("run", NAME, "--region", REGION, "--yes", "--json")
    saved = "".join(path.read_text() for path in state_home.rglob("*.json"))
    assert leak.vpc_id in saved and "ASIA" not in result.out + result.err + saved
