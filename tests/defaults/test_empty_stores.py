"""An empty bucket or repository holds no data, and goes with no opt-in. Nothing ever empties or forces it."""

import json

import pytest

from eks_teardown.simulator import Simulator, Switches, moto_services, worlds
from eks_teardown.simulator.services.registry import tag_list
from eks_teardown.simulator.worlds.artifacts import push_image
from eks_teardown.simulator.worlds.stores import OTHER_ACCOUNT
from tests.brakes.stack import DAY, HOUR, Deployment
from tests.defaults.test_makers import PERSON, root_of
from tests.defaults.test_standing import goes_well
from tests.harness import NAME, REGION, Product, ids_left, operations, state_of, tags

OAI = "arn:aws:iam::cloudfront:user/CloudFront Origin Access Identity E1"
LOG_DELIVERY = "uri=http://acs.amazonaws.com/groups/s3/LogDelivery"


@pytest.fixture
def sim():
    with Simulator(Switches(history_gaps="none", log_group_returns="never")) as simulator:
        simulator.durations.shorten(5)
        yield simulator


@pytest.fixture
def run(sim):
    return worlds.nightly(sim, nodegroups=False, interface_endpoints=0)


@pytest.fixture
def product(sim):
    return Product(sim, settle="0s", regions=[REGION])


def add_both(run):
    return {worlds.bucket(run, versioned=True), worlds.repository(run)}


def reason_for(report, identifier):
    return next(row.reason for row in report.resources if (row.id, row.action) == (identifier, "kept"))


def test_both_go_beside_a_living_copy_and_the_next_apply_has_their_names(sim, run, pipeline):
    add_both(run)
    sim.clock.sleep(DAY)
    add_both(copy := worlds.nightly(sim, "aws-test-dev2-eks", nodegroups=False))
    before = state_of(sim, copy)

    report = pipeline.clear()

    assert (report.outcome.exit_code, ids_left(run), state_of(sim, copy)) == (0, set(), before)
    assert [call.params["force"] for call in sim.writes() if call.operation == "DeleteRepository"] == [False]
    assert not {"DeleteObject", "DeleteObjects"} & set(operations(sim))
    add_both(worlds.nightly(sim, nodegroups=False))


@pytest.mark.parametrize(("names", "goes"), [([], False), (["other-*"], False), (["aws-test-*"], True)])
def test_the_stack_takes_only_a_bucket_in_bucket_names(sim, run, names, goes):
    bucket, _ = worlds.bucket(run), worlds.repository(run)
    sim.clock.sleep(DAY)
    stack = Deployment(
        sim, {"mode": "finish", "regions": [REGION], "clusters": [NAME], "bucket_names": names}
    )

    stack.run_on_schedule(HOUR / 2)
    stack.engine.run()

    assert ids_left(run) == (set() if goes else {bucket})
    assert goes or "bucket_names" in reason_for(stack.results[-1].report, bucket)


def test_a_delete_marker_is_data(sim, run, product):
    bucket = worlds.bucket(run, versioned=True)
    version = (s3 := sim.client("s3")).put_object(Bucket=bucket, Key="old", Body=b"data")["VersionId"]
    s3.delete_object(Bucket=bucket, Key="old")
    s3.delete_object(Bucket=bucket, Key="old", VersionId=version)

    assert reason_for(product.run(), bucket).startswith("it counts as data")
    assert "DeleteBucket" not in operations(sim)


@pytest.mark.parametrize("operation", ["DeleteBucket", "DeleteRepository"])
def test_one_that_fills_between_the_read_and_the_delete_stays_with_its_data(sim, run, product, operation):
    is_bucket = operation == "DeleteBucket"
    name = worlds.bucket(run) if is_bucket else worlds.repository(run)

    def fill(call):
        if call.operation == operation:
            backend = moto_services.backend("s3", "aws")
            backend.put_object(name, "late", b"data") if is_bucket else push_image(run, name)

    sim.before_call(fill)
    report = product.run()

    assert (report.outcome, ids_left(run)) == ("blocked", {name})
    assert reason_for(report, name).startswith("it counts as data")
    assert report.next_command.endswith(f"--delete-data {'buckets' if is_bucket else 'repositories'}")
    assert run.thing("s3:bucket" if is_bucket else "ecr:repository", name).contents()[
        "versions" if is_bucket else "images"
    ]


def admit(principal, **more):
    def put(s3, bucket):
        allow = {"Effect": "Allow", "Principal": principal, "Action": "s3:*", "Resource": "*", **more}
        s3.put_bucket_policy(Bucket=bucket, Policy=json.dumps({"Statement": [allow]}))

    return put


def replicate_from(region):
    def put(s3, bucket):
        place = {"CreateBucketConfiguration": {"LocationConstraint": region}} if region != REGION else {}
        s3.create_bucket(Bucket="their-source", **place)
        s3.put_bucket_versioning(Bucket="their-source", VersioningConfiguration={"Status": "Enabled"})
        rule = {"Status": "Enabled", "Prefix": "", "Destination": {"Bucket": f"arn:aws:s3:::{bucket}"}}
        s3.put_bucket_replication(
            Bucket="their-source", ReplicationConfiguration={"Role": "arn:aws:iam::1:role/r", "Rules": [rule]}
        )

    return put


def redirect(s3, bucket):
    to = {"RedirectAllRequestsTo": {"HostName": "example.com"}}
    s3.put_bucket_website(Bucket=bucket, WebsiteConfiguration=to)


POINTERS = {
    f"account {OTHER_ACCOUNT}": admit({"AWS": OTHER_ACCOUNT}),
    "general public, which its policy": admit("*"),
    "Origin Access Identity": admit({"AWS": OAI}),
    "logging.s3.amazonaws.com": admit({"Service": "logging.s3.amazonaws.com"}),
    "cloudtrail.amazonaws.com": admit({"Service": "cloudtrail.amazonaws.com"}, Resource="b/AWSLogs/*"),
    "LogDelivery": lambda s3, bucket: s3.put_bucket_acl(Bucket=bucket, GrantWrite=LOG_DELIVERY),
    "website": redirect,
    "their-source, which replicates": replicate_from(REGION),
    "bucket their-source": replicate_from("eu-west-1"),
}


@pytest.mark.parametrize("user", POINTERS)
def test_an_empty_bucket_that_another_may_point_at_stays(sim, run, product, user):
    bucket = worlds.bucket(run, versioned=True)
    POINTERS[user](sim.client("s3"), bucket)

    report = product.run()

    assert (report.outcome, ids_left(run)) == ("blocked", {bucket})
    assert user in reason_for(report, bucket)


@pytest.mark.parametrize("setting", ["Policy", "Acl", "Website", "Versioning", "Replication"])
def test_it_stays_while_we_may_not_ask_who_points_at_it(sim, run, product, setting):
    bucket = worlds.bucket(run, versioned=True)
    sim.faults.add("s3", f"GetBucket{setting}", "deny")

    assert f"GetBucket{setting}" in reason_for(product.run(), bucket)
    assert ids_left(run) == {bucket}


def test_a_policy_that_only_denies_or_admits_this_account_keeps_nothing(sim, run, product):
    admit("*", Effect="Deny", Action="s3:PutObject")(sim.client("s3"), worlds.bucket(run))
    role = f"arn:aws:iam::{sim.account}:role/app"
    admit({"AWS": role})(sim.client("s3"), worlds.bucket(run, f"{run.prefix}-more"))

    assert (product.run().outcome, ids_left(run)) == ("clean", set())


def test_an_empty_repository_that_admits_another_account_stays(sim, run, product):
    name = worlds.repository(run)
    allow = {"Effect": "Allow", "Principal": {"AWS": OTHER_ACCOUNT}, "Action": "ecr:PutImage"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [allow]})
    sim.client("ecr").set_repository_policy(repositoryName=name, policyText=policy)

    assert OTHER_ACCOUNT in reason_for(product.run(), name)
    assert ids_left(run) == {name}


def test_a_repository_that_its_stack_could_force_still_needs_the_opt_in(sim, run, product):
    stack = f"{NAME}-images"
    with run.owning():
        run.client("cloudformation").create_stack(StackName=stack, Tags=tag_list(run.tags))
    name, product.config["delete_stacks"] = worlds.repository(run), True
    run.thing("ecr:repository", name).tags["aws:cloudformation:stack-name"] = stack

    assert (product.run().outcome, name in ids_left(run), "DeleteStack" in operations(sim)) == (
        "blocked",
        True,
        False,
    )


def test_object_lock_keeps_an_empty_bucket(run, product):
    bucket = worlds.bucket(run, locked=True)

    assert (reason_for(product.run(), bucket), ids_left(run)) == ("it has Object Lock", {bucket})


def test_a_role_that_may_not_look_inside_takes_them_for_full_and_clears_the_rest(sim, run, product):
    both = add_both(run)
    for operation in ("ListObjectVersions", "DescribeImages"):
        sim.faults.add(kind="deny", operation=operation)

    report = product.run()

    assert ids_left(run) == both
    assert all(reason_for(report, one).startswith("it counts as data") for one in both)


def test_a_persons_with_pasted_tags_stay(sim, run, pipeline):
    goes_well(run)
    add_both(pasted := root_of(sim, PERSON, "reports"))
    sim.clock.sleep(DAY)
    before = state_of(sim, pasted)

    assert (pipeline.clear().outcome.exit_code, pipeline.reap().outcome.exit_code) == (0, 0)
    assert state_of(sim, pasted) == before


def test_a_standing_roots_stay_while_a_leaks_go(sim, pipeline):
    add_both(bootstrap := root_of(sim, "ci", "bootstrap"))
    sim.clock.sleep(200 * DAY)
    add_both(night := worlds.nightly(sim, nodegroups=False, tags=tags()))
    sim.clock.sleep(DAY)
    before = state_of(sim, bootstrap)

    pipeline.clear()

    assert (ids_left(night), state_of(sim, bootstrap)) == (set(), before)
