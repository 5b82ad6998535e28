"""`check --clear`, on a fresh runner: the very next job is green, and waits only as long as AWS needs."""

from dataclasses import replace
from datetime import timedelta

import pytest

from eks_teardown.simulator.worlds import Run, life, names_taken, nightly, shared_network
from eks_teardown.simulator.worlds.network import build_network
from eks_teardown.values.times import parse_time
from tests.brakes.stack import DAY, HOUR, Stack, bare_run, clusters, retag
from tests.harness import HOLD, MARK, NAME, REGION, operations, state_of, tags
from tests.terraform.plans import change, saved

OURS = "product/an-earlier-job"  # the role is the command line's too
LOCKED = ("--exclusive-run", "101")
MINUTE = 60


@pytest.fixture(autouse=True)
def whole_history(sim):
    sim.cloud.switches = replace(sim.cloud.switches, history_gaps="none")


@pytest.fixture
def job(sim, pipeline):
    def job(*words):
        began, writes = sim.clock.now(), len(sim.writes())
        result = pipeline.run("check", NAME, "--clear", "--json", *words)
        result.took, result.said = (sim.clock.now() - began).total_seconds(), " ".join(result.err.split())
        result.waited = next(((call.time - began).total_seconds() for call in sim.writes()[writes:]), None)
        return result

    return job


def applied(sim, caller=OURS, **options):
    return nightly(sim, caller=caller, **options)


def incident(sim, **options):
    run = applied(sim, **options)
    run.fail_nodegroup()
    assert run.destroy()
    return run


def network_of(sim, its_tags, caller=OURS):
    run = Run(sim, REGION, dict(its_tags), name=NAME, prefix="early", caller=caller)
    with run.owning():
        build_network(run, run.prefix, 0)
    return run


def refused_by(run, caller):
    with pytest.raises(Exception, match="nodegroups attached"):
        life.eks_as(run, caller).delete_cluster(name=NAME)


def history_calls(sim):
    return [call for call in sim.calls if call.service == "cloudtrail"]


@pytest.mark.parametrize("run", ["100", None])
def test_the_incident_is_cleared_an_hour_later_with_one_report(sim, job, run):
    leak = incident(sim, tags=tags(run))
    sim.clock.sleep(HOUR)

    result = job()

    assert (result.code, leak.left(), names_taken(sim)) == (0, set(), [])
    assert result.waited < 30
    assert NAME in result.ids("deleted")
    assert result.report["nodegroup_issues"]


def test_at_once_after_the_incident_it_waits_for_history_and_then_for_grace(sim, job):
    leak = incident(sim)
    refused = sim.clock.now()

    result = job()

    assert (result.code, leak.left(), result.waited < 30) == (0, set(), True)
    of_the_network = next(call for call in sim.writes() if call.operation == "DeleteVpc")
    assert 20 * MINUTE <= (of_the_network.time - refused).total_seconds() < 25 * MINUTE
    assert "history may yet show that. Waiting until" in result.said
    assert "It goes after grace, at" in result.said


@pytest.mark.parametrize(
    ("caller", "has_failed", "goes"),
    [(OURS, False, True), ("janitor", True, True), ("janitor", False, False)],
)
def test_a_refusal_counts_if_a_group_has_failed_or_the_creator_asked(sim, job, caller, has_failed, goes):
    run = applied(sim)
    if has_failed:
        run.fail_nodegroup()
    refused_by(run, caller)
    sim.clock.sleep(4 * HOUR)

    result = job()

    assert (result.code, bool(run.left()), bool(sim.writes())) == (1 - goes, not goes, goes)


def test_scan_knows_of_a_refusal_too(sim, pipeline):
    incident(sim)
    bare_run(sim, "living-eks")
    sim.clock.sleep(HOUR)

    found = {one["name"]: one["would"] for one in pipeline.run("scan", "--json").report["clusters"]}

    assert found == {NAME: "finish", "living-eks": "wait"}


def test_a_refusal_still_counts_once_the_failed_group_has_gone(sim, job):
    run = applied(sim)
    failed = run.fail_nodegroup()
    refused_by(run, "janitor")
    sim.clock.sleep(HOUR)
    run.client("eks").delete_nodegroup(clusterName=NAME, nodegroupName=failed)
    sim.clock.sleep(10 * MINUTE)

    assert (job().code, run.left()) == (0, set())


def test_a_refusal_of_an_earlier_cluster_ends_nothing(sim, job):
    incident(sim)
    sim.clock.sleep(HOUR)
    assert job().code == 0
    live = applied(sim, tags=tags("101"))
    sim.clock.sleep(10 * MINUTE)
    before = state_of(sim, live)

    assert (job().code, state_of(sim, live)) == (1, before)


def test_life_since_the_refusal_leaves_all_but_the_failed_group(sim, job):
    run = applied(sim)
    run.fail_nodegroup()
    refused_by(run, OURS)
    sim.clock.sleep(10 * MINUTE)
    run.add_nodegroup("second-try")
    sim.clock.sleep(HOUR)

    result = job()

    assert (result.code, operations(sim)) == (1, ["DeleteNodegroup"])
    assert "Its run does not expire before" in result.said


def test_a_live_run_is_left_at_once_with_the_time_and_the_way_out(sim, job):
    applied(sim)

    result = job()

    assert (result.code, sim.writes(), result.took < 30) == (1, [], True)
    assert "does not expire before" in result.said
    assert "say so with --exclusive-run" in result.said


def test_grace_counts_from_the_expiry(sim, job):
    bare_run(sim)
    sim.clock.sleep(6 * HOUR + 15 * MINUTE)

    result = job()

    assert (result.code, 4 * MINUTE < result.waited < 6 * MINUTE) == (0, True)


@pytest.mark.parametrize("wait", ["grace", "a new log group"])
def test_a_timeout_that_is_shorter_than_the_wait_is_told_at_once(sim, job, wait):
    if wait == "grace":
        bare_run(sim)
        sim.clock.sleep(6 * HOUR + MINUTE)
    else:
        sim.client("logs").create_log_group(logGroupName=f"/aws/eks/{NAME}/cluster")

    result = job("--timeout", "10m")

    assert (result.code, sim.writes(), result.took < 30) == (1, [], True)
    assert "timeout ends at" in result.said


def test_a_log_group_that_nothing_explains_is_waited_for(sim, job):
    sim.client("logs").create_log_group(logGroupName=f"/aws/eks/{NAME}/cluster")

    result = job()

    assert (result.code, operations(sim), result.waited >= 25 * MINUTE - 1) == (0, ["DeleteLogGroup"], True)


def test_the_log_group_that_came_back_after_its_cluster_goes_at_once(sim, job):
    run = applied(sim)
    sim.clock.sleep(HOUR)
    assert run.destroy() is None
    sim.clock.sleep(2 * MINUTE)
    assert names_taken(sim)

    result = job()

    assert (result.code, names_taken(sim), result.waited < 30) == (0, [], True)


@pytest.mark.parametrize(("returns_after", "most"), [(2 * MINUTE, 9 * MINUTE), (DAY, 5 * MINUTE + 30)])
def test_a_job_that_follows_a_destroy_at_once_outwaits_the_log_group(sim, job, returns_after, most):
    sim.durations.log_group_return = returns_after
    run = applied(sim)
    sim.clock.sleep(HOUR)
    assert (run.destroy(), names_taken(sim)) == (None, [])

    result = job(*LOCKED)
    sim.clock.sleep(5 * MINUTE)

    assert (result.code, names_taken(sim), result.took < most) == (0, [], True)
    assert job(*LOCKED).took < 30


def test_credentials_that_expire_during_that_watch_do_not_fail_the_job(sim, job):
    sim.durations.log_group_return = DAY
    run = applied(sim)
    sim.clock.sleep(HOUR)
    assert run.destroy() is None
    ends = sim.clock.now() + timedelta(minutes=1)
    sim.faults.add(code="ExpiredToken", caller="product", when=lambda _call: sim.clock.now() > ends)

    result = job(*LOCKED)

    assert (result.code, result.took > MINUTE) == (0, True)


@pytest.mark.parametrize("words", [(), LOCKED])
@pytest.mark.parametrize("run", ["100", None])
@pytest.mark.parametrize("killed_after", ["DeleteNodegroup", "DeleteCluster", "DeleteSubnet", "DeleteVpc"])
def test_a_fresh_runner_ends_a_clearing_that_was_killed(sim, job, killed_after, run, words):
    leak = incident(sim, tags=tags(run))
    sim.clock.sleep(HOUR)
    is_alive = True

    def kill(call):
        if is_alive and call.caller == "product" and killed_after in operations(sim):
            raise KeyboardInterrupt

    sim.before_call(kill)
    assert job(*words).code == 130
    is_alive = False
    sim.clock.sleep(12 * MINUTE)

    assert (job(*words).code, leak.left(), names_taken(sim)) == (0, set(), [])


def test_a_fresh_runner_waits_for_history_although_the_failed_group_has_gone(sim, job):
    sim.cloud.switches = replace(sim.cloud.switches, history_delay=900)
    leak = incident(sim)
    leak.client("eks").delete_nodegroup(clusterName=NAME, nodegroupName=leak.nodegroups[-1])
    sim.clock.sleep(6 * MINUTE)

    assert (job().code, leak.left()) == (0, set())


def test_what_must_stay_and_will_fail_the_check_is_said_before_the_first_delete(sim, job):
    leak = incident(sim)
    leak.client("logs").tag_log_group(logGroupName=leak.log_group, tags={HOLD: "yes"})
    sim.clock.sleep(HOUR)

    result = job()

    assert (result.code, clusters(sim)) == (1, [])
    assert result.said.index("The check will fail whatever we clear") < result.said.index("Deleting")


def test_it_says_that_it_does_not_follow_an_observing_stack(sim, job):
    Stack(sim, mode="observe").publish_stack()
    bare_run(sim)
    sim.clock.sleep(DAY)

    result = job()

    assert (result.code, clusters(sim)) == (0, [])
    assert result.said.index('mode = "observe", which --clear does not follow') < result.said.index(
        "Deleting"
    )


# What holds no name


def test_an_expired_network_is_cleared(sim, job):
    leak = network_of(sim, tags("100"))
    sim.clock.sleep(DAY)

    result = job()

    assert (result.code, leak.left(), leak.vpc_id in result.ids("deleted")) == (0, set(), True)


@pytest.mark.parametrize("words", [(), LOCKED])
@pytest.mark.parametrize("trouble", ["deny", "error500"])
def test_without_history_it_is_only_named(sim, job, trouble, words):
    leak = network_of(sim, tags("100"))
    leak.create_ec2(
        "create_security_group", "security-group", VpcId=leak.vpc_id, GroupName="a", Description="a"
    )
    sim.clock.sleep(DAY)
    sim.faults.add("cloudtrail", "*", trouble)

    result = job(*words)

    assert (result.code, sim.writes()) == (0, [])
    assert any(leak.nat_gateway_id in warning for warning in result.report["warnings"])


def test_without_history_an_expired_cluster_still_takes_its_own_network(sim, job):
    leak = incident(sim)
    sim.clock.sleep(DAY)
    sim.faults.add("cloudtrail", "*", "deny")

    assert (job().code, leak.left()) == (0, set())


def fail_reads_after_a_write(sim):
    def begin(call):
        if call.is_write and call.caller == "product":
            undo()
            sim.faults.add("*", "Describe*", "error500")

    undo = sim.before_call(begin)


TROUBLES = {
    "deletes are denied": lambda sim: sim.faults.add("ec2", "Delete*", "deny"),
    "deletes keep failing": lambda sim: sim.faults.add("ec2", "Delete*", "error500"),
    "a read is denied": lambda sim: sim.faults.add("ec2", "DescribeRouteTables", "deny"),
    "reads fail later": fail_reads_after_a_write,
    "the stack is paused": lambda sim: (stack := Stack(sim), stack.publish_stack(), stack.pause()),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_clearing_it_never_fails_or_holds_up_a_good_night(sim, job, trouble):
    network_of(sim, tags("100"))
    sim.clock.sleep(DAY)
    TROUBLES[trouble](sim)

    result = job()

    assert (result.code, result.report["next_run_can_start"], result.took < 15 * MINUTE) == (0, True, True)
    assert result.report["warnings"]


@pytest.mark.parametrize("how", ["names it", "reads it", "keeps it"])
def test_what_a_plan_builds_on_stays(sim, job, how):
    base, leak = network_of(sim, tags("98")), network_of(sim, tags("100"))
    sim.clock.sleep(DAY)
    before, changes, more = state_of(sim, base), [change("aws_eks_cluster", name=NAME)], {}
    if how == "names it":
        changes = [change("aws_eks_cluster", name=NAME, vpc_config=[{"subnet_ids": base.subnet_ids[:2]}])]
    elif how == "keeps it":
        changes.append(change("aws_vpc", actions=["no-op"], id=base.vpc_id))
    else:
        read = {"mode": "data", "type": "aws_vpc", "values": {"id": base.vpc_id}}
        more = {"prior_state": {"values": {"root_module": {"child_modules": [{"resources": [read]}]}}}}

    result = job("--plan", saved(*changes, **more), *LOCKED)

    assert (result.code, leak.left(), state_of(sim, base)) == (0, set(), before)


def test_a_role_and_subnets_that_a_plan_only_names_or_lists_stay(sim, job):
    base = network_of(sim, tags("1"))
    role = base.create_role("bootstrap", {"Service": "eks.amazonaws.com"})
    sim.clock.sleep(DAY)
    read = {"mode": "data", "type": "aws_subnets", "values": {"id": REGION, "ids": base.subnet_ids}}
    prior = {"values": {"root_module": {"resources": [read]}}}

    result = job("--plan", saved(change("aws_eks_cluster", name=NAME, role_arn=role), prior_state=prior))

    assert (result.code, sim.writes()) == (0, [])


@pytest.mark.parametrize("words", [(), LOCKED])
def test_a_night_without_history_costs_a_standing_network_nothing(sim, job, words):
    sim.durations.log_group_return = 10**9
    base = network_of(sim, tags("1"))
    base.create_role("network-flow-log", {"Service": "vpc-flow-logs.amazonaws.com"})
    sim.clock.sleep(10 * DAY)
    assert applied(sim, vpc=base, tags=tags("2")).destroy() is None
    sim.clock.sleep(DAY)
    sim.faults.add("cloudtrail", "*", "throttle")

    assert (job(*words).code, sim.writes()) == (0, [])


@pytest.mark.parametrize("its_run", ["1", None])
def test_a_young_network_that_each_commit_builds_on_stays(sim, job, its_run):
    sim.durations.log_group_return = 10**9
    base = network_of(sim, tags(its_run))
    before = base.left()
    for number in (2, 3):
        sim.clock.sleep(2 * HOUR)
        assert applied(sim, vpc=base, tags=tags(str(number))).destroy() is None
        assert job("--exclusive-run", str(number + 1)).code == 0
    sim.clock.sleep(3 * HOUR)

    assert (job(*LOCKED).code, base.left()) == (0, before)


@pytest.mark.parametrize("index", ["up to date", "stale"])
def test_a_good_night_costs_at_most_ten_more_calls_and_no_history(sim, job, pipeline, index):
    sim.durations.log_group_return, sim.durations.stale_tag_hints = 10**9, DAY * (index == "stale")
    assert applied(sim).destroy() is None
    shared_network(sim)
    sim.clock.sleep(HOUR)
    start = len(sim.calls)
    assert pipeline.run("check", NAME).code == 0
    of_check = len(sim.calls) - start

    assert job(*LOCKED).code == 0
    assert (len(sim.calls) - start - 2 * of_check <= 10, history_calls(sim)) == (True, [])


@pytest.mark.parametrize("words", [(), LOCKED])
def test_a_living_neighbour_who_pasted_the_mark_fails_no_good_night(sim, job, words):
    theirs = nightly(sim, "staging-eks", tags=tags("7"), caller="their-ci")
    sim.clock.sleep(DAY)

    result = job(*words)

    assert (result.code, sim.writes(), result.report["next_run_can_start"]) == (0, [], None)
    assert any(theirs.name in warning for warning in result.report["warnings"])


def test_the_roots_second_cluster_fails_the_check_with_no_file(sim, job):
    first = applied(sim)
    applied(sim, name="second-eks", tags=tags("100"))
    assert first.destroy() is None
    sim.clock.sleep(DAY)

    assert (job().code, clusters(sim)) == (1, ["second-eks"])


# Under CI's lock


@pytest.mark.parametrize("history", ["late", "denied"])
def test_a_run_that_was_killed_a_moment_ago_goes_at_once(sim, job, history):
    killed = applied(sim)
    if history == "denied":
        sim.faults.add("cloudtrail", "*", "deny")

    result = job(*LOCKED)

    assert (result.code, killed.left(), result.waited < 30) == (0, set(), True)


def test_a_network_that_a_cancelled_job_left_goes_once_history_shows_whose_it_is(sim, job):
    killed = network_of(sim, tags("100"))
    assert (job(*LOCKED).code, sim.writes()) == (0, [])
    sim.clock.sleep(6 * MINUTE)
    assert (job(*LOCKED).code, killed.left()) == (0, set())


@pytest.mark.parametrize(("caller", "goes"), [(OURS, True), ("their-ci", False)])
def test_a_log_group_that_came_back_beside_such_a_network_waits_for_history_too(sim, job, caller, goes):
    sim.cloud.switches = replace(sim.cloud.switches, history_delay=900)
    sim.durations.log_group_return = 20 * MINUTE
    assert applied(sim, tags=tags("99")).destroy() is None
    sim.clock.sleep(12 * MINUTE)
    begun = network_of(sim, tags("100"), caller)
    before = begun.left()
    sim.clock.sleep(10 * MINUTE)
    assert names_taken(sim)

    result = job(*LOCKED)

    assert (result.code, bool(names_taken(sim))) == (1 - goes, not goes)
    assert begun.left() == (set() if goes else before)
    assert "Nothing shows yet who made run 100. Waiting until" in result.said
    assert ("as history shows that the role their-ci" in result.said) is not goes
    assert "no run tag" not in result.said


def test_a_neighbour_who_pasted_the_mark_may_go_on_building(sim, job):
    theirs = network_of(sim, tags("7"), caller="their-ci")
    theirs.create_role("their-cluster", {"Service": "eks.amazonaws.com"})

    result = job(*LOCKED)

    assert sim.writes() == []
    assert "history shows that the role their-ci" in result.said


def signs_in(sim):
    life.log_sign_ins(run := applied(sim))
    sim.clock.sleep(10 * MINUTE)
    life.sign_in(run)


def tags_it(sim):
    life.tag_cluster(applied(sim), life.PERSON)


SPARED = {
    "it has this job's own run tag": lambda sim: applied(sim, tags=tags("101")),
    "it has no run tag": lambda sim: applied(sim, tags={MARK: NAME}),
    "history shows that the role developer": lambda sim: applied(sim, caller="developer"),
    "is held": lambda sim: retag(applied(sim), **{HOLD: "yes"}),
    "dana@example.com) signed in": signs_in,
    "It shows life": tags_it,
}


@pytest.mark.parametrize("why", SPARED)
def test_the_lock_ends_no_run_where(sim, job, why):
    SPARED[why](sim)
    sim.clock.sleep(10 * MINUTE)

    result = job(*LOCKED)

    assert (result.code, sim.writes()) == (1, [])
    assert why in result.said


@pytest.mark.parametrize(
    ("work", "ago"), [("upgrade", 2), ("upgrade", 70), ("scale", 2), ("add a group", 10)]
)
def test_a_person_at_work_keeps_the_cluster_and_the_time_told_is_true(sim, job, work, ago):
    run = applied(sim)
    sim.clock.sleep(HOUR)
    eks, group = life.eks_as(run, life.PERSON), {"clusterName": NAME, "nodegroupName": run.nodegroups[0]}
    if work == "upgrade":
        life.upgrade(run, caller=life.PERSON, seconds=2 * HOUR)
    elif work == "scale":
        eks.update_nodegroup_config(**group, scalingConfig={"minSize": 1, "maxSize": 5, "desiredSize": 3})
    else:
        eks.create_nodegroup(
            **group | {"nodegroupName": "debug"}, nodeRole=run.node_role_arn, subnets=run.subnet_ids
        )
    sim.clock.sleep(ago * MINUTE)

    result = job(*LOCKED)

    assert (result.code, sim.writes()) == (1, [])
    until = parse_time(result.said.rpartition("That counts until ")[2].partition(".")[0])
    assert 0 < (until - sim.clock.now()).total_seconds() <= HOUR


def test_a_run_that_makes_something_while_we_wait_is_alive(sim, job):
    live = network_of(sim, tags("7"))
    live.create_role("early", {"Service": "eks.amazonaws.com"})
    live.aws.later(90, lambda: live.create_log_group(f"/aws/eks/{NAME}/cluster"))

    assert (job(*LOCKED).code, sim.writes()) == (1, [])


def test_a_network_that_the_leaked_cluster_borrowed_stays_while_history_is_late(sim, job):
    base = network_of(sim, tags("1"))
    before = base.left()
    sim.clock.sleep(2 * HOUR)
    sim.cloud.switches = replace(sim.cloud.switches, history_delay=900)
    leak = applied(sim, vpc=base, tags=tags("2"))

    assert (job(*LOCKED).code, leak.left(), base.left()) == (0, set(), before)


def test_a_short_outage_of_history_is_waited_out_before_anothers_cluster_could_go(sim, job):
    applied(sim, caller="developer")
    sim.clock.sleep(2 * HOUR)
    fault = sim.faults.add("cloudtrail", "*", "throttle")
    sim.clock.at(3 * MINUTE, lambda: sim.faults.remove(fault))

    assert (job(*LOCKED).code, sim.writes()) == (1, [])


def test_a_later_command_on_the_same_machine_does_not_inherit_the_lock(sim, cli):
    applied(sim)
    fault = sim.faults.add("eks", "Delete*", "deny")
    assert cli("check", NAME, "--region", REGION, "--clear", *LOCKED).code == 1
    sim.faults.remove(fault)

    assert (cli("check", NAME, "--region", REGION, "--clear").code, clusters(sim)) == (1, [NAME])


@pytest.mark.parametrize(
    "words", [("--clear", "--exclusive-run", ""), ("--clear", "--exclusive-run", " "), LOCKED]
)
def test_a_lock_with_no_run_or_no_clear_is_bad_input(sim, pipeline, words):
    result = pipeline.run("check", NAME, *words)
    assert (result.code, sim.calls, "--exclusive-run" in result.err) == (2, [], True)
