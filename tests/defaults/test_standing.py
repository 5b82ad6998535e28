"""What has the mark although no run made it."""

import pytest

from eks_teardown.simulator import Simulator, Switches, worlds
from eks_teardown.simulator.services.registry import tag_list
from eks_teardown.simulator.worlds import Run, names_taken, nightly, shared_network
from eks_teardown.simulator.worlds.builder import policy_document
from tests.brakes.stack import DAY, HOUR
from tests.harness import NAME, REGION, ids_left, rows, state_of, tags

CI = "token.actions.githubusercontent.com"


@pytest.fixture(params=["whole", "partial", "denied"])
def history(request):
    return request.param


@pytest.fixture
def sim(history):
    with Simulator(Switches(history_gaps="many" if history == "partial" else "none")) as simulator:
        if history == "denied":
            simulator.faults.add(kind="deny", operation="LookupEvents")
        yield simulator


def bootstrap(sim, role="ci"):
    """A CI role with its provider and policy, a bucket for the state and, months later, a parameter."""
    unit = Run(sim, REGION, tags(), name=NAME, prefix="bootstrap", caller="user/dana@example.com")
    iam, marked = unit.client("iam"), tag_list(unit.tags)
    with unit.owning():
        made = iam.create_open_id_connect_provider(Url=f"https://{CI}", ClientIDList=["sts"], Tags=marked)
        trust = {"Federated": made["OpenIDConnectProviderArn"]}
        unit.create_role(role, trust, Action="sts:AssumeRoleWithWebIdentity")
        document = policy_document(Action="eks:*", Resource="*")
        policy = iam.create_policy(PolicyName="deploy", PolicyDocument=document, Tags=marked)["Policy"]
        iam.attach_role_policy(RoleName=role, PolicyArn=policy["Arn"])
    worlds.bucket(unit, "bootstrap-state")
    sim.clock.sleep(200 * DAY)
    worlds.parameter(unit)
    sim.clock.sleep(165 * DAY)
    return unit


def standing_network(sim, run=None):
    """A network and a key that `-target` has spared for 60 days."""
    network = shared_network(sim, tags=tags(run))
    with network.owning():
        kms, marked = network.client("kms"), [{"TagKey": k, "TagValue": v} for k, v in network.tags.items()]
        network.key_arn = kms.create_key(Tags=marked)["KeyMetadata"]["Arn"]
        kms.create_alias(AliasName=f"alias/{NAME}-secrets", TargetKeyId=network.key_arn)
    sim.clock.sleep(58 * DAY)
    return network


def night_in(network, run):
    secrets = [{"resources": ["secrets"], "provider": {"keyArn": network.key_arn}}]
    return nightly(network.sim, vpc=network, tags=tags(run), cluster={"encryptionConfig": secrets})


def goes_well(run):
    run.sim.durations.log_group_return = 10**9
    run.sim.clock.sleep(HOUR)
    assert run.destroy() is None
    run.sim.clock.sleep(DAY - HOUR)


def leaks(run):
    run.fail_nodegroup()
    assert run.destroy()
    run.sim.clock.sleep(DAY)
    return run


@pytest.mark.parametrize("run", [None, "100"])
@pytest.mark.parametrize("has_leaked", [False, True])
def test_a_bootstrap_unit_stays_and_fails_nothing(sim, either_way, has_leaked, run):
    unit = bootstrap(sim)
    night = nightly(sim, tags=tags(run))
    leaks(night) if has_leaked else goes_well(night)
    sim.use_role("ci", CI)
    sim.clock.sleep(60)
    before = state_of(sim, unit)
    reports = either_way.clear(), either_way.clear()
    assert not any(report and report.outcome.exit_code for report in reports)
    assert state_of(sim, unit) == before
    assert not night.left()


def test_the_role_that_we_run_as_stays_however_young(sim, pipeline):
    unit = Run(sim, REGION, tags(), name=NAME)
    unit.create_role("product", {"AWS": f"arn:aws:iam::{sim.account}:root"})
    leak = leaks(nightly(sim, tags=tags()))
    assert not pipeline.clear().outcome.exit_code
    assert (ids_left(unit), leak.left()) == ({"product"}, set())


@pytest.mark.parametrize("run_tags", [(None, None, None), ("1", "99", "100"), ("100", "100", "100")])
def test_a_standing_network_and_key_stay_and_the_cluster_goes(sim, either_way, history, run_tags):
    network = standing_network(sim, run_tags[0])
    goes_well(night_in(network, run_tags[1]))
    leak = leaks(night_in(network, run_tags[2]))
    before = state_of(sim, network)
    report = either_way.clear()
    assert state_of(sim, network) == before
    assert not names_taken(sim)
    if history == "whole" or run_tags[0] == "1":
        assert not leak.left()
        assert not report.outcome.exit_code
    else:  # nothing may date the run's security groups
        assert {kind for _, kind, _ in leak.left()} <= {"ec2:security-group"}


@pytest.mark.parametrize("run", [None, "100"])
def test_between_good_nights_they_stay_too(sim, either_way, history, run):
    network = standing_network(sim, run)
    for _ in range(2):
        goes_well(night_in(network, run))
    before = state_of(sim, network)
    reports = [either_way.clear(), either_way.reap()]
    sim.clock.sleep(7 * HOUR)
    reports.append(either_way.reap())
    assert state_of(sim, network) == before
    assert not sim.writes()
    if history == "whole":
        assert not any(report and report.outcome.exit_code for report in reports)


@pytest.mark.parametrize("history", ["whole"])
def test_the_schedule_tells_nobody_of_what_is_standing(sim, schedule):
    network, unit = standing_network(sim), bootstrap(sim)
    before = state_of(sim, network, unit)
    sim.durations.log_group_return = 10**9
    for run in ("99", "100"):
        night = night_in(network, run)
        schedule.reap(seconds=HOUR)
        assert night.destroy() is None
        schedule.reap(seconds=9 * HOUR)
    assert state_of(sim, network, unit) == before
    assert not schedule.stack.messages


@pytest.mark.parametrize("history", ["whole"])
def test_a_plan_says_who_used_what_is_standing(sim, pipeline):
    network = standing_network(sim)
    leaks(night_in(network, "100"))
    told = pipeline.run("plan", NAME, "--json").report
    reasons = {row["id"]: row["reason"] for row in told["resources"] if row["action"] == "kept"}
    assert "which the role ci" in reasons[network.vpc_id]
    assert "58d" in reasons[network.key_arn.rpartition("/")[2]]
    assert told["would_end"] == "clean"


@pytest.mark.parametrize("history", ["whole"])
def test_scan_and_check_agree_that_nothing_is_left(sim, pipeline):
    goes_well(night_in(standing_network(sim), "100"))
    assert pipeline.run("check", NAME).code == 0
    assert "No run made" in pipeline.run("scan", "--json").out


@pytest.mark.parametrize("days", [1, 8, 100])
@pytest.mark.parametrize("has_a_cluster", [True, False])
def test_an_old_leak_is_not_standing(sim, either_way, days, has_a_cluster):
    leak = leaks(nightly(sim))
    if not has_a_cluster:
        leak.client("eks").delete_nodegroup(clusterName=NAME, nodegroupName=leak.nodegroups[-1])
        sim.clock.sleep(HOUR)
        assert leak.delete_cluster() is None
    sim.clock.sleep(days * DAY)
    either_way.clear()
    either_way.clear()  # with no cluster, the schedule first waits half an hour
    assert not names_taken(sim)


@pytest.mark.parametrize("history", ["whole"])
@pytest.mark.parametrize("caller", ["user/ana", "AWSReservedSSO_Admin_1/ana@example.com"])
def test_someone_s_restore_is_not_the_run_s(sim, either_way, caller):
    run, elsewhere = nightly(sim), Run(sim, REGION, {}, name="debug", prefix="debug")
    name = worlds.database(run, protected=False)
    elsewhere.subnet_ids = shared_network(sim).subnet_ids
    rds = sim.client("rds", caller=caller)
    rds.create_db_snapshot(DBInstanceIdentifier=name, DBSnapshotIdentifier="kept")
    sim.clock.sleep(HOUR)
    restored = rds.restore_db_instance_from_db_snapshot(
        DBInstanceIdentifier="debug",
        DBSnapshotIdentifier="kept",
        DBSubnetGroupName=worlds.db_subnet_group(elsewhere),
    )["DBInstance"]
    assert restored["TagList"]
    leaks(run)
    report = either_way.clear("databases")
    assert [one["DBInstanceIdentifier"] for one in rds.describe_db_instances()["DBInstances"]] == ["debug"]
    assert not names_taken(sim)
    assert report.next_run_can_start
    if not report.is_check:
        assert "ana" in rows(report, "kept")["debug"].reason


@pytest.mark.parametrize("history", ["whole"])
def test_a_fresh_runner_knows_where_a_vanished_cluster_ran(sim, pipeline):
    run = nightly(sim, vpc=shared_network(sim), tags=tags())
    balancer = Run(sim, REGION, {}, name=NAME, vpc_id=run.vpc_id, subnet_ids=run.subnet_ids)
    with balancer.owning():
        balancer.client("elbv2").create_load_balancer(
            Name="k8s-web", Subnets=run.subnet_ids, Tags=tag_list({"elbv2.k8s.aws/cluster": NAME})
        )
    goes_well(run)
    assert pipeline.run("run", NAME, "--yes").code == 0
    assert not balancer.left()
