"""When a role or key was last used, and what history says of who used it."""

import json
from datetime import timedelta

import pytest

from eks_teardown.simulator import Simulator, Switches, worlds
from eks_teardown.simulator.history.uses import GITHUB

HOUR, DAY = 3600, 86400


@pytest.fixture
def sim():
    with Simulator(Switches(history_delay=0, history_gaps="none")) as sim:
        yield sim


@pytest.fixture
def run(sim):
    return worlds.nightly(sim)


def last_use(sim, role):
    return sim.client("iam").get_role(RoleName=role.rpartition("/")[2])["Role"]["RoleLastUsed"]


def key_use(sim, key):
    return sim.client("kms").get_key_last_usage(KeyId=key)["KeyLastUsage"]


def records(sim, attribute, value, region="us-east-1"):
    sim.clock.sleep(1)
    wanted = [{"AttributeKey": attribute, "AttributeValue": value}]
    events = sim.client("cloudtrail", region).lookup_events(LookupAttributes=wanted)["Events"]
    return [json.loads(event["CloudTrailEvent"]) for event in events]


def idle_role(run, principal=None):
    return run.create_role("idle", principal or {"AWS": "arn:aws:iam::123456789012:root"})


def test_a_role_s_last_use_is_in_get_role_and_the_details_but_not_in_the_list(sim, run):
    arn, iam = idle_role(run), sim.client("iam")
    assert last_use(sim, arn) == {}
    sim.use_role("idle", by="user/ana", region="eu-west-1")
    used = {"LastUsedDate": sim.clock.now(), "Region": "eu-west-1"}
    sim.clock.sleep(DAY)
    details = iam.get_account_authorization_details(Filter=["Role"])["RoleDetailList"]
    assert last_use(sim, arn) == used == next(one["RoleLastUsed"] for one in details if one["Arn"] == arn)
    assert not any("RoleLastUsed" in role for role in iam.list_roles()["Roles"])
    assert (len(records(sim, "ResourceName", arn, "eu-west-1")), records(sim, "Username", "ana")) == (1, [])
    sim.clock.sleep(400 * DAY)
    assert last_use(sim, arn) == {}


def test_a_caller_s_reads_use_its_role_and_it_signs_in_as_the_trust_policy_says_once_an_hour(sim, run):
    provider = "arn:aws:iam::123456789012:oidc-provider/token.actions.githubusercontent.com"
    arn = idle_role(run, {"Federated": provider})
    for _ in range(3):
        sim.clock.sleep(2000)
        sim.client("ec2", caller="idle/job-7").describe_vpcs()
    assert last_use(sim, arn)["LastUsedDate"] == sim.clock.now()
    sign_ins = records(sim, "EventName", "AssumeRoleWithWebIdentity")
    assert [one["requestParameters"]["roleSessionName"] for one in sign_ins] == ["job-7", "job-7"]
    assert {one["userIdentity"]["identityProvider"] for one in sign_ins} == {provider}


@pytest.mark.parametrize(
    ("by", "operation", "identity"),
    [
        (
            "ecs-tasks.amazonaws.com",
            "AssumeRole",
            {"type": "AWSService", "invokedBy": "ecs-tasks.amazonaws.com"},
        ),
        ("user/ana", "AssumeRole", {"type": "IAMUser", "userName": "ana"}),
        ("AWSReservedSSO_Admin_1/ana@example.com", "AssumeRole", {"type": "AssumedRole"}),
        (GITHUB, "AssumeRoleWithWebIdentity", {"type": "WebIdentityUser"}),
    ],
)
def test_the_record_of_a_role_s_use_names_who_assumed_it(sim, run, by, operation, identity):
    arn = idle_role(run)
    sim.use_role("idle", by=by)
    record = records(sim, "ResourceName", arn)[0]
    assert (record["eventName"], record["readOnly"]) == (operation, True)
    assert identity.items() <= record["userIdentity"].items()
    assert record["requestParameters"]["roleArn"] == record["resources"][0]["ARN"] == arn
    assert ":assumed-role/idle/" in record["responseElements"]["assumedRoleUser"]["arn"]


def test_a_pod_and_an_add_on_come_through_their_cluster_s_issuer(sim, run):
    arn = idle_role(run)
    sim.use_role(arn, by=run.issuer)
    run.client("eks").create_addon(clusterName=run.name, addonName="vpc-cni", serviceAccountRoleArn=arn)
    sim.clock.sleep(HOUR)
    uses = records(sim, "EventName", "AssumeRoleWithWebIdentity")
    issuers = [one["userIdentity"]["identityProvider"].partition("oidc-provider/")[2] for one in uses]
    assert issuers == [run.issuer.removeprefix("https://")] * 3


def test_a_leak_goes_on_using_its_roles_until_it_is_gone(sim, run):
    users = {
        run.cluster_role_arn: "eks.amazonaws.com",
        run.node_role_arn: "ec2.amazonaws.com",
        run.flow_role_arn: "vpc-flow-logs.amazonaws.com",
    }
    sim.clock.sleep(30 * DAY + 600)
    for arn, service in users.items():
        assert sim.clock.now() - last_use(sim, arn)["LastUsedDate"] < timedelta(hours=1)
        assert {one["userIdentity"]["invokedBy"] for one in records(sim, "ResourceName", arn)} == {service}
    node = records(sim, "ResourceName", run.node_role_arn)[0]["requestParameters"]["roleSessionName"]
    assert run.aws.find("ec2:instance", node)

    cluster = run.thing("eks:cluster", run.name)
    run.aws.remove(cluster)
    sim.clock.sleep(DAY)
    assert last_use(sim, run.cluster_role_arn)["LastUsedDate"] == cluster.gone_at
    assert key_use(sim, run.key_id)["Timestamp"] == cluster.gone_at


def test_a_role_made_again_under_its_name_has_never_been_used(sim, run):
    idle_role(run)
    sim.use_role("idle", by="user/ana")
    run.client("iam").delete_role(RoleName="idle")
    assert last_use(sim, idle_role(run)) == {}


def test_kms_tells_of_a_use_an_hour_late_and_history_says_whose_it_was(sim, run):
    key = run.client("kms").create_key()["KeyMetadata"]["Arn"]
    sim.use_key(key, by="billing/task")
    used = sim.clock.now()
    sim.clock.sleep(HOUR - 1)
    assert key_use(sim, key) == {}
    sim.clock.sleep(1)
    usage = key_use(sim, key)
    (record,) = records(sim, "EventId", usage["CloudTrailEventId"])
    assert (usage["Timestamp"], usage["Operation"]) == (used, record["eventName"])
    assert record["userIdentity"]["arn"].endswith(":assumed-role/billing/task")
    assert (record["resources"][0]["ARN"], record["requestID"]) == (key, usage["KmsRequestId"])


@pytest.mark.parametrize(
    ("position", "who"),
    [("its_role", "assumed-role/aws-test-dev-eks-cluster/"), ("eks", "eks.amazonaws.com")],
)
def test_a_cluster_s_use_of_its_key_hides_an_earlier_one_by_a_stranger(position, who):
    with Simulator(Switches(history_gaps="none", cluster_uses_key_as=position)) as sim:
        run = worlds.nightly(sim)
        sim.use_key(run.key_id, by="user/ana")
        sim.clock.sleep(3 * HOUR)
        (record,) = records(sim, "EventId", key_use(sim, run.key_id)["CloudTrailEventId"])
        assert who in json.dumps(record["userIdentity"])
        assert "ana" in [one["userIdentity"].get("userName") for one in records(sim, "EventName", "Decrypt")]


def test_nothing_uses_a_key_that_is_to_be_deleted(sim, run):
    sim.clock.sleep(5 * HOUR + 600)
    run.client("kms").schedule_key_deletion(KeyId=run.key_id)
    scheduled = sim.clock.now()
    sim.clock.sleep(DAY)
    assert scheduled - timedelta(hours=1) < key_use(sim, run.key_id)["Timestamp"] <= scheduled
    with pytest.raises(ValueError, match="no enabled key"):
        sim.use_key(run.key_id, by="user/ana")


def test_use_changes_nothing_in_a_snapshot_and_time_stores_no_record(sim, run):
    sim.clock.sleep(HOUR)
    sim.use_role(run.node_role_arn, by="user/ana")
    before, kept = sim.snapshot(), len(sim.history)
    sim.clock.sleep(60)
    sim.use_role(run.node_role_arn, by="user/ana")
    assert sim.snapshot() == before
    sim.clock.sleep(80 * DAY)
    assert records(sim, "EventName", "AssumeRole") and len(sim.history) == kept + 1
