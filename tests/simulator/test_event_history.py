"""CloudTrail's event history: what is recorded, in what shape, and how it is looked up."""

import json
from datetime import timedelta

import pytest
from botocore.validate import ParamValidator

from eks_teardown.aws.events import event_in
from eks_teardown.simulator import Simulator, Switches, worlds
from eks_teardown.simulator.api_models import service_model
from tests.every_kind import all_that_goes
from tests.harness import MARK, NAME, REGION
from tests.simulator.errors import refused

PROMPT = Switches(history_delay=0, history_gaps="none")
DAY = 86400


@pytest.fixture
def sim():
    with Simulator(PROMPT) as sim:
        yield sim


def events(sim, attribute=None, value=None, region=REGION, **params):
    if attribute:
        params["LookupAttributes"] = [{"AttributeKey": attribute, "AttributeValue": value}]
    pages = sim.direct_session(region, "test").client("cloudtrail").get_paginator("lookup_events")
    found = []
    for page in pages.paginate(**params):
        found += page["Events"]
        sim.clock.sleep(0.5)
    return found


def records(sim, name, **more):
    return [json.loads(event["CloudTrailEvent"]) for event in events(sim, "EventName", name, **more)]


def make_vpc(sim, caller="test", region=REGION):
    return sim.cloud.connect("ec2", region, caller).create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]


def test_every_record_of_a_world_fits_the_model_and_the_product_reads_it(sim):
    all_that_goes(sim)
    found = events(sim)
    shape = service_model("cloudtrail").shape_for("Event")
    assert [event for event in found if ParamValidator().validate(event, shape).has_errors()] == []
    assert all(event_in(json.loads(event["CloudTrailEvent"])) for event in found)
    assert len({event["EventId"] for event in found}) == len(found) > 100
    assert [one["EventTime"] for one in found] == sorted((one["EventTime"] for one in found), reverse=True)
    assert not {"PutObject", "SendMessage", "DescribeVpcs"} & {event["EventName"] for event in found}
    indexed = {event["EventSource"].partition(".")[0] for event in found if event["Resources"]}
    assert indexed == {"ec2", "iam", "rds", "sts"}


def test_a_create_is_found_by_each_attribute_and_another_s_is_not(sim):
    vpc = make_vpc(sim, "deploy/job-7")
    sim.use_key(sim.client("kms").create_key()["KeyMetadata"]["KeyId"], by="user/ana")
    (event,) = events(sim, "ResourceName", vpc)
    for attribute in ("EventId", "EventName", "EventSource", "Username", "AccessKeyId"):
        assert events(sim, attribute, event[attribute]) == [event]
    assert events(sim, "ResourceType", "AWS::EC2::VPC") == [event]
    assert [one["EventName"] for one in events(sim, "ReadOnly", "true")] == ["Decrypt"]
    assert json.loads(event["CloudTrailEvent"])["responseElements"]["vpc"]["vpcId"] == vpc


@pytest.mark.parametrize(
    ("caller", "type", "arn"),
    [
        ("deploy", "AssumedRole", "arn:aws:sts::123456789012:assumed-role/deploy/default"),
        ("deploy/job-7", "AssumedRole", "arn:aws:sts::123456789012:assumed-role/deploy/job-7"),
        ("user/ana", "IAMUser", "arn:aws:iam::123456789012:user/ana"),
    ],
)
def test_a_record_and_sts_agree_on_who_called(sim, caller, type, arn):
    make_vpc(sim, caller)
    who, told = (
        records(sim, "CreateVpc")[0]["userIdentity"],
        sim.client("sts", caller=caller).get_caller_identity(),
    )
    assert (who["type"], who["arn"], who["principalId"]) == (type, told["Arn"], told["UserId"])
    assert told["Arn"] == arn


def test_an_owner_with_a_caller_of_its_own_meets_no_fault_that_is_meant_for_the_product(sim):
    run = worlds.nightly(sim, nodegroups=False)
    run.caller = "user/ana"
    sim.faults.add("*", "*", "deny")
    run.create_log_group("hers")
    sim.faults.clear()
    assert records(sim, "CreateLogGroup")[0]["userIdentity"]["userName"] == "ana"


def test_a_deleted_cluster_s_record_keeps_what_it_used_and_a_refusal_has_no_answer(sim):
    run = worlds.nightly(sim)
    with refused("ResourceInUseException"):
        run.client("eks").delete_cluster(name=NAME)
    assert not run.destroy()
    *_, refusal = deletes = records(sim, "DeleteCluster")
    assert (refusal["errorCode"], refusal["responseElements"]) == ("ResourceInUseException", None)
    assert refusal["requestParameters"] == {"name": NAME}
    deleted, created = event_in(deletes[0], [MARK]), event_in(records(sim, "CreateCluster")[0])
    assert (deleted.cluster.vpc, deleted.cluster.keys, deleted.tags[MARK]) == (
        run.vpc_id,
        (run.key_arn,),
        NAME,
    )
    assert run.issuer.endswith(deleted.cluster.issuer) and deleted.cluster.issuer
    assert (created.cluster.created, created.cluster.issuer) == (deleted.cluster.created, "")


def test_a_write_whose_reply_was_lost_succeeded_and_a_denied_one_did_not(sim):
    logs = sim.cloud.connect("logs", REGION, "product")
    for kind in ("lose_reply", "deny"):
        sim.faults.add("logs", "CreateLogGroup", kind, times=1)
        with pytest.raises(Exception):  # noqa: B017
            logs.create_log_group(logGroupName=kind)
    assert [one.get("errorCode") for one in records(sim, "CreateLogGroup")] == ["AccessDenied", None]


def test_iam_s_records_are_in_us_east_1_and_the_rest_in_their_own_region(sim):
    worlds.nightly(sim, region="eu-west-1")
    assert records(sim, "CreateRole") and not records(sim, "CreateRole", region="eu-west-1")
    assert records(sim, "CreateVpc", region="eu-west-1") and not records(sim, "CreateVpc")


def test_a_window_takes_in_both_its_ends_and_90_days_outlast_the_log(sim):
    times = []
    for _ in range(4):
        times.append(sim.clock.now())
        make_vpc(sim)
        sim.clock.sleep(DAY)
    sim.gateway.forget()
    assert [one["EventTime"] for one in events(sim, StartTime=times[1], EndTime=times[2])] == times[2:0:-1]
    sim.clock.sleep(87.5 * DAY)
    assert [one["EventTime"] for one in events(sim)] == times[:1:-1]
    make_vpc(sim)
    assert len(sim.history) == 3


@pytest.mark.parametrize("delay", [300, 900])
def test_a_record_comes_late(delay):
    with Simulator(Switches(history_delay=delay, history_gaps="none")) as sim:
        make_vpc(sim)
        sim.clock.sleep(delay - 0.5)
        assert (len(events(sim)), len(events(sim))) == (0, 1)


def test_a_seed_always_has_the_same_gaps_and_they_change_nothing_else():
    def world(gaps, seed=0):
        with Simulator(Switches(history_delay=0, history_gaps=gaps), seed=seed) as sim:
            made = [make_vpc(sim) for _ in range(200)]
            found = {one["responseElements"]["vpc"]["vpcId"] for one in records(sim, "CreateVpc")}
            return made, {number for number, vpc in enumerate(made) if vpc not in found}

    (made, none), (same, some), (_, many) = world("none"), world("some"), world("many")
    assert made == same and set() == none < some < many
    assert len(some) < 25 and 70 < len(many) < 130
    assert world("some")[1] == some != world("some", seed=1)[1]


def test_noise_comes_50_to_a_page_and_a_third_lookup_in_a_second_is_throttled(sim):
    sim.history.add("ec2", "CreateTags", times=120)
    one, another = (sim.cloud.connect("cloudtrail", REGION, caller) for caller in ("one", "another"))
    first = one.lookup_events()
    second = one.lookup_events(NextToken=first["NextToken"])
    with refused("Throttling"):
        another.lookup_events()
    assert sim.cloud.connect("cloudtrail", "eu-west-1", "another").lookup_events()["Events"] == []
    sim.clock.sleep(1)
    last = one.lookup_events(NextToken=second["NextToken"])
    assert [len(page["Events"]) for page in (first, second, last)] == [50, 50, 20] and "NextToken" not in last


def test_what_aws_refuses_is_refused(sim):
    now, named = sim.clock.now(), {"AttributeKey": "EventName", "AttributeValue": "CreateVpc"}
    for code, params in {
        "InvalidLookupAttributes": {"LookupAttributes": [named, named | {"AttributeKey": "Username"}]},
        "InvalidTimeRange": {"StartTime": now, "EndTime": now - timedelta(seconds=1)},
        "InvalidMaxResults": {"MaxResults": 51},
    }.items():
        sim.clock.sleep(1)
        with refused(code):
            events(sim, **params)


def test_a_password_is_hidden_and_a_test_s_own_text_is_served_as_it_is(sim):
    sim.history.add(
        "rds", "CreateDBInstance", {"DBInstanceIdentifier": "db", "MasterUserPassword": "hunter2"}
    )
    sim.history.add("rds", "CreateDBInstance", {"DBInstanceIdentifier": "db"}, text="{broken")
    broken, hidden = (event["CloudTrailEvent"] for event in events(sim, "ResourceName", "db"))
    assert broken == "{broken" and "hunter2" not in hidden and "masterUserPassword" in hidden
