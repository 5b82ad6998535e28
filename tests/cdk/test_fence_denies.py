"""For each write that any kind declares, the synthesized roles allow it on ours and deny it on its twins."""

import re
from dataclasses import replace

import pytest

from eks_teardown.config import config_from, parse_config
from eks_teardown.model import DNS_RECORD
from eks_teardown.permissions.documents import document, statement
from eks_teardown.permissions.functions import (
    DELETING,
    INTAKE,
    SCHEDULE,
    WEBHOOK,
    kinds_deleted_by,
    reads_of,
    writes_of,
)
from eks_teardown.resources.kind import Fence
from eks_teardown.resources.registry import kinds
from tests.cdk.evaluator import ALLOWED, DENIED, Ask, verdicts
from tests.cdk.recording import WORKFLOW
from tests.cdk.synthesis import EVERYTHING_ON, PLACE, ROOT
from tests.every_kind import DNS_ZONE, OPT_INS
from tests.harness import HOLD, MARK, NAME

pytestmark = pytest.mark.xdist_group("cdk")
CONFIG = parse_config(EVERYTHING_ON)
EVERY_ROLE = (INTAKE, WEBHOOK, SCHEDULE, *WORKFLOW)
VIA = "cloudformation.amazonaws.com"


def writes(cluster, tags):
    """Each declared write on a thing of `cluster`, asked of each role that should have it."""
    return [
        Ask(role, action, arn_like(form, cluster), tuple(tags(kind, grant).items()))
        for role in DELETING
        for kind in kinds_deleted_by(role, CONFIG)
        for grant in kind.grants
        if grant.fence not in (Fence.STACK, Fence.BUCKET)
        and kind.name != DNS_RECORD  # these have tests of their own
        for form in grant.resources
        for action in grant.actions
    ]


def arn_like(form, cluster):
    service, _, resource = form.format(cluster=cluster, region=PLACE.region, zone="ZPRODUCTION").partition(
        ":"
    )
    return PLACE.arn(service, resource.replace("targetgroup/*", "targetgroup/x/x").replace("*", "x"))


def marked(cluster, **more):
    return lambda _kind, grant: {**companions(grant, cluster), MARK: cluster, **more}


def companions(grant, cluster):
    return {key: value.format(cluster=cluster).replace("*", "x") for key, value in grant.tags.items()}


def allowed_among(policies_of, asks):
    answers = verdicts(policies_of, asks)
    assert {ask: one for ask, one in answers.items() if one not in (ALLOWED, *DENIED)} == {}
    return {ask for ask, one in answers.items() if one == ALLOWED}


def policies_for(config):
    return lambda role: [document([*reads_of(role, config, PLACE), *writes_of(role, config, PLACE)])]


def but_aliases(asks):
    """An alias has no tags. IAM also asks about its key, which is among the other asks."""
    return {ask for ask in asks if ":alias/" not in ask.arn}


def documented(heading):
    """The actions in the first column of the table under a heading."""
    section = (ROOT / "docs/security.md").read_text().partition(f"# {heading}\n")[2].partition("\n#")[0]
    cells = re.findall(r"^\|(.*?)\|", section, re.MULTILINE)
    return set(re.findall(r"`(\w+:[A-Z]\w+)`", " ".join(cells)))


def test_every_kind_with_a_grant_has_a_function_to_delete_it():
    deleted = {kind.name for role in DELETING for kind in kinds_deleted_by(role, CONFIG)}
    assert {kind.name for kind in kinds().values() if kind.grants} <= deleted


@pytest.mark.parametrize(
    "tags", [{}, {HOLD: "2020-01-31T12:00:00Z"}], ids=["not held", "the hold has lapsed"]
)
def test_what_bears_the_mark_may_go(deployed, tags):
    asks = writes(NAME, marked(NAME, **tags))
    assert allowed_among(deployed.policies_of, asks) == set(asks)


@pytest.mark.parametrize("cluster", ["prod", "my-aws-test-dev"])
def test_a_twin_out_of_scope_may_not(deployed, cluster):
    assert but_aliases(allowed_among(deployed.policies_of, writes(cluster, marked(cluster)))) == set()


@pytest.mark.parametrize("value", ["alice", ""])
def test_a_held_twin_may_not(deployed, value):
    asks = writes(NAME, marked(NAME, **{HOLD: value}))
    assert but_aliases(allowed_among(deployed.policies_of, asks)) == set()


def test_a_twin_in_another_region_may_not(deployed):
    regional = (ask for ask in writes(NAME, marked(NAME)) if PLACE.region in ask.arn.split(":"))
    asks = [replace(ask, arn=ask.arn.replace(PLACE.region, "eu-west-1")) for ask in regional]
    assert allowed_among(deployed.policies_of, asks) == set()


def test_a_cluster_in_scope_needs_the_mark_too(deployed):
    ask = Ask("cluster", "eks:DeleteCluster", PLACE.arn("eks", f"cluster/{NAME}"))
    assert allowed_among(deployed.policies_of, [ask]) == set()


@pytest.mark.parametrize(
    ("action", "resource"),
    [
        ("rds:DeleteDBInstance", "db:prod"),
        ("rds:DeleteDBCluster", "cluster:prod"),
        ("rds:CreateDBSnapshot", "db:prod"),
        ("rds:CreateDBClusterSnapshot", "cluster:prod"),
        ("rds:AddTagsToResource", "db:prod-final-1"),
        ("rds:AddTagsToResource", "snapshot:prod-weekly"),
        ("rds:DeleteDBSnapshot", "snapshot:prod-final-1"),
    ],
)
def test_the_rights_to_a_final_snapshot_reach_no_unmarked_database(deployed, action, resource):
    asks = [Ask(role, action, PLACE.arn("rds", resource)) for role in DELETING]
    assert allowed_among(deployed.policies_of, asks) == set()


def on_bucket(name, roles=("sweep",), **more):
    bucket = PLACE.arn("s3", name)
    pairs = (("s3:DeleteBucket", bucket), ("s3:ListBucketVersions", bucket))
    pairs += (("s3:DeleteObject", f"{bucket}/a/b"), ("s3:DeleteObjectVersion", f"{bucket}/a/b"))
    return {Ask(role, action, arn, **more) for role in roles for action, arn in pairs}


def test_a_bucket_goes_by_its_name_and_only_in_the_sweep(deployed):
    allowed = allowed_among(deployed.policies_of, on_bucket("aws-test-data", EVERY_ROLE))
    assert (
        {ask for ask in allowed if ask.action != "s3:ListBucketVersions"}
        < on_bucket("aws-test-data")
        <= allowed
    )


@pytest.mark.parametrize("name", ["prod", "my-aws-test-data", "aws-test"])
def test_a_bucket_of_another_name_may_not_be_listed_or_deleted_even_with_the_mark(deployed, name):
    assert allowed_among(deployed.policies_of, on_bucket(name, EVERY_ROLE, tags=((MARK, NAME),))) == set()


def test_nor_may_a_bucket_that_another_account_opens_to_ours(deployed):
    asks = on_bucket("aws-test-data", EVERY_ROLE, owner="210987654321")
    assert allowed_among(deployed.policies_of, asks) == set()
    careless = [document([statement("Allow", ["s3:*"], [PLACE.arn("s3", "aws-test-*")])])]
    assert allowed_among(lambda _role: careless, asks) == asks


def test_no_role_may_read_what_it_may_delete(deployed):
    reads = [
        (action, PLACE.arn("s3", "aws-test-data/a")) for action in ("s3:GetObject", "s3:GetObjectVersion")
    ]
    reads.append(("sqs:ReceiveMessage", PLACE.arn("sqs", "aws-test-jobs")))
    asks = [Ask(role, action, arn, ((MARK, NAME),)) for role in EVERY_ROLE for action, arn in reads]
    assert allowed_among(deployed.policies_of, asks) == set()


@pytest.mark.parametrize("via", ["", VIA])
@pytest.mark.parametrize("left_out", ["databases", "buckets"])
def test_without_its_opt_in_no_role_may_delete_a_store_that_holds_data(left_out, via):
    ours = {"tags": ((MARK, NAME),), "via": via}
    of_databases = (
        ("rds:DeleteDBInstance", PLACE.arn("rds", "db:x")),
        ("rds:DeleteDBCluster", PLACE.arn("rds", "cluster:x")),
    )
    asks = {
        "buckets": on_bucket("aws-test-data", EVERY_ROLE, **ours),
        "databases": {Ask(role, action, arn, **ours) for role in EVERY_ROLE for action, arn in of_databases},
    }[left_out]
    others = replace(CONFIG, delete_data=tuple(one for one in CONFIG.delete_data if one != left_out))
    allowed = {ask.action for ask in allowed_among(policies_for(others), asks)}
    assert allowed == ({"s3:ListBucketVersions", "s3:DeleteBucket"} if left_out == "buckets" else set())
    assert allowed_among(policies_for(replace(others, bucket_names=())), asks) == set()
    assert {ask.action for ask in allowed_among(policies_for(CONFIG), asks)} == {ask.action for ask in asks}


def test_a_claim_counts_only_if_it_names_a_cluster_in_scope(deployed):
    def claimed(cluster):
        return [
            Ask(
                "sweep",
                kind.grants[0].actions[0],
                arn_like(kind.grants[0].resources[0], cluster),
                (claim.pair(cluster),),
            )
            for kind in kinds_deleted_by("sweep", CONFIG)
            for claim in kind.claims
        ]

    assert allowed_among(deployed.policies_of, claimed(NAME)) == set(claimed(NAME))
    # IAM cannot read the name in a key.
    by_value = [ask for ask in claimed("prod") if ask.tags[0][1] == "prod"]
    assert allowed_among(deployed.policies_of, by_value) == set()


def test_the_manual_lists_just_what_is_allowed_on_an_unmarked_twin(deployed):
    asks = writes("prod", lambda _kind, grant: companions(grant, "prod"))
    headings = ("Where only the code protects", "With data classes", "With a `*` in `clusters`")
    always, with_data, with_a_pattern = map(documented, headings)

    def open_with(**settings):
        exact = config_from({"mode": "finish", "clusters": [NAME], **settings})
        return {ask.action for ask in allowed_among(policies_for(exact), asks)}

    assert open_with(delete_volumes=True, delete_stacks=True) == always
    always |= with_data
    assert open_with(final_snapshot=True, **OPT_INS) == always
    assert {ask.action for ask in allowed_among(deployed.policies_of, asks)} <= always | with_a_pattern

    loose = (grant for kind in kinds().values() for grant in kind.grants if grant.fence is Fence.CODE)
    assert {action for grant in loose for action in grant.actions} == always | with_a_pattern


def test_the_other_functions_cannot_delete_even_what_is_ours(deployed):
    others = [role for role in (INTAKE, WEBHOOK, *WORKFLOW) if role not in DELETING]
    asks = [replace(ask, role=role) for ask in writes(NAME, marked(NAME)) for role in others]
    assert allowed_among(deployed.policies_of, asks) == set()


def test_members_of_a_stack_may_go_only_through_cloudformation(deployed):
    direct = Ask("sweep", "ec2:DeleteVpc", PLACE.arn("ec2", "vpc/x"))
    through, held = replace(direct, via=VIA), replace(direct, via=VIA, tags=((HOLD, "alice"),))
    assert allowed_among(deployed.policies_of, [direct, through, held]) == {through}


def test_every_declared_action_exists(deployed):
    declared = {action for kind in kinds().values() for grant in kind.grants for action in grant.actions}
    declared |= {action for kind in kinds().values() for action in kind.reads}
    declared |= {action for kind in kinds().values() for one in kind.read_grants for action in one.actions}
    answers = verdicts(deployed.policies_of, [Ask("report", action, "*") for action in declared])
    assert {ask.action: one for ask, one in answers.items() if one not in DENIED} == {}


@pytest.mark.parametrize("strict", [False, True])
def test_records_may_only_be_deleted_and_only_in_dns_zones(strict):
    scope = config_from(
        {"mode": "finish", "clusters": [NAME], "dns_zones": [DNS_ZONE], "strict_fence": strict}
    )
    asks = {
        (zone, changes): Ask(
            "sweep",
            "route53:ChangeResourceRecordSets",
            PLACE.arn("route53", f"hostedzone/{zone}"),
            changes=changes,
        )
        for zone in (DNS_ZONE, "ZPRODUCTION")
        for changes in (("DELETE",), ("UPSERT",), ("DELETE", "CREATE"))
    }

    assert allowed_among(policies_for(scope), asks.values()) == {asks[DNS_ZONE, ("DELETE",)]}
