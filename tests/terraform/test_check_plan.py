"""`check --plan`: what a plan asks for, and plans as people save them."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from eks_teardown.config import Config
from eks_teardown.simulator import worlds
from eks_teardown.terraform import document
from eks_teardown.terraform.plan import read_plan
from tests.brakes.stack import bare_run
from tests.harness import NAME, REGION, tags
from tests.terraform.plans import SECRET, UNKNOWN, change, plan, saved

ROLE, LOGS, PARAMETER = "aws_iam_role", "aws_cloudwatch_log_group", "aws_ssm_parameter"
TAKEN, FREE, UNSURE = (1, False), (0, True), (0, None)
OLD = {"id": "taken"}
PROVIDERS = {
    "aws.far": {"region": {"constant_value": "eu-west-1"}},
    "aws.by_variable": {"region": {"references": ["var.far"]}},
    "aws.by_local": {"region": {"references": ["local.far"]}},
    "aws.other": {"assume_role": [{"role_arn": {"constant_value": "arn:aws:iam::210987654321:role/ci"}}]},
    "aws.profile": {"profile": {"constant_value": "other"}},
}


def check(cli, file, *words, **options):
    return cli("check", "--plan", file, "--region", REGION, "--json", *words, **options)


def answer(result):
    return result.code, result.report["next_run_can_start"]


@pytest.fixture
def taken(sim):
    """Someone else's."""
    sim.client("iam").create_role(RoleName="taken", AssumeRolePolicyDocument="{}")
    sim.client("logs").create_log_group(logGroupName="taken")
    sim.client("ssm").put_parameter(Name="/taken", Value="-", Type="String")
    sim.client("logs", "eu-west-1").create_log_group(logGroupName="far")


CASES = {
    "whoever holds it": ([change(ROLE, name="taken")], TAKEN),
    "a longer name": ([change(ROLE, name="taken-2"), change(LOGS, name="take")], FREE),
    "a parameter": ([change(PARAMETER, name="/taken", overwrite=False)], TAKEN),
    "a parameter to overwrite": ([change(PARAMETER, name="/taken", overwrite=True)], FREE),
    "one that may be overwritten": ([change(PARAMETER, name="/taken", overwrite=UNKNOWN)], UNSURE),
    "a route in a standing table": (
        [change("aws_route", route_table_id="rtb-1", gateway_id=UNKNOWN)],
        UNSURE,
    ),
    "a route in a new table": ([change("aws_route", route_table_id=UNKNOWN, gateway_id="igw-1")], FREE),
    "a new role's entry in a standing cluster": (
        [change("aws_eks_access_entry", cluster_name="hub", principal_arn=UNKNOWN)],
        UNSURE,
    ),
    "nothing to create": ([], FREE),
    "an update": ([change(ROLE, name="taken", actions=["update"], before=OLD)], FREE),
    "an import": ([change(ROLE, name="taken", actions=["no-op"], before=OLD)], FREE),
    "a replacement": ([change(ROLE, name="taken", actions=["delete", "create"], before=OLD)], FREE),
    "create_before_destroy": ([change(ROLE, name="taken", actions=["create", "delete"], before=OLD)], TAKEN),
    "one that forgets": ([change(ROLE, name="taken", actions=["forget", "create"], before=OLD)], TAKEN),
    "a replacement under a taken name": (
        [change(ROLE, name="taken", actions=["delete", "create"], before={"id": "old"})],
        TAKEN,
    ),
    "a rename with no moved block": (
        [change(ROLE, "old", actions=["delete"], before=OLD), change(ROLE, name="taken")],
        UNSURE,
    ),
    "one name twice": ([change(ROLE, "a", name="new"), change(ROLE, "b", name="NEW")], TAKEN),
    "one name in two regions": (
        [change(LOGS, "a", name="x"), change(LOGS, name="x", provider="aws.far")],
        FREE,
    ),
    "a prefix": ([change(ROLE, name=UNKNOWN, name_prefix="taken")], FREE),
    "no name": ([change(ROLE, computed=["name", "name_prefix"])], FREE),
    "a name that cannot be read": ([change(ROLE, name="taken\n")], UNSURE),
    "a name that was cut out": ([change(ROLE)], UNSURE),
    "a name from the apply": ([change(ROLE, name=UNKNOWN)], UNSURE),
    "a new cluster's issuer": (
        [change("aws_eks_cluster", name=NAME), change("aws_iam_openid_connect_provider", url=UNKNOWN)],
        FREE,
    ),
    "a new VPC": ([change("aws_vpc"), change("aws_security_group", name="default", vpc_id=UNKNOWN)], FREE),
    "a VPC that is read late": ([change("aws_security_group", name="default", vpc_id=UNKNOWN)], UNSURE),
    "an endpoint in a standing VPC": ([change("aws_vpc_endpoint", vpc_id="vpc-1")], UNSURE),
    "its own region": ([change(LOGS, name="far", region="eu-west-1")], TAKEN),
    "not ours": ([change(LOGS, name="taken", region="eu-west-1")], FREE),
    "an alias": ([change(LOGS, name="far", provider="aws.far")], TAKEN),
    "an alias by a variable": ([change(LOGS, name="far", provider="aws.by_variable")], TAKEN),
    "an alias by a local": ([change(LOGS, name="taken", provider="aws.by_local")], UNSURE),
    "IAM in any region": ([change(ROLE, name="taken", provider="aws.by_local")], TAKEN),
    "another account": ([change(ROLE, name="taken", provider="aws.other")], UNSURE),
    "another profile": ([change(ROLE, name="taken", provider="aws.profile")], UNSURE),
    "a part of something new": ([change(ROLE, name="new"), change("aws_iam_role_policy", role="new")], FREE),
    "a part of something standing": ([change("aws_eks_access_entry", cluster_name="standing")], UNSURE),
    "another provider": ([change("random_password", result=SECRET)], FREE),
}


@pytest.mark.parametrize(("changes", "expected"), CASES.values(), ids=CASES)
def test_only_what_the_apply_will_create_collides(cli, taken, changes, expected):
    assert answer(check(cli, saved(*changes, providers=PROVIDERS))) == expected


def test_it_lists_the_types_that_it_could_not_check(cli):
    result = check(cli, saved(change("aws_appmesh_mesh", name=SECRET), change(ROLE, name=UNKNOWN)))

    unchecked = [one.rpartition(": ")[2] for one in result.report["warnings"] if "Not checked" in one]
    assert unchecked == ["aws_appmesh_mesh.", f"{ROLE}."]
    assert SECRET not in result.out + result.err


def test_a_resource_in_a_module_has_that_modules_provider():
    data = plan(change(LOGS, name="far", provider="aws.far"), providers=PROVIDERS)
    root = data["configuration"]["root_module"]
    data["configuration"]["root_module"] = {"module_calls": {"logs": {"module": root}}}
    data["resource_changes"][0]["address"] = f'module.logs["a.b]\\""].{LOGS}.this[0]'

    assert [one.region for one in read_plan(json.dumps(data).encode(), Config()).names] == ["eu-west-1"]


def test_a_group_with_no_vpc_is_in_the_default_one(sim, cli):
    file = saved(change("aws_security_group", name="Default", computed=["vpc_id"]))
    sim.client("ec2").create_vpc(CidrBlock="10.0.0.0/16")
    assert answer(check(cli, file)) == FREE

    sim.client("ec2").create_default_vpc()
    assert answer(check(cli, file)) == TAKEN


def test_another_accounts_bucket_holds_its_name(sim, cli):
    result = check(cli, saved(change("aws_s3_bucket", bucket=worlds.foreign_bucket(sim, "popular"))))

    assert (answer(result), "not this account's" in result.report["reason"]) == (TAKEN, True)


def test_the_plan_gives_the_cluster_and_region_and_the_next_command_frees_the_names(sim, cli):
    run = worlds.nightly(sim, region="eu-west-1")
    file = saved(
        change("aws_eks_cluster", name=NAME, region="eu-west-1"), change("aws_kms_alias", name=run.alias)
    )

    result = cli("check", "--plan", "-", "--json", stdin=Path(file).read_bytes())

    assert (answer(result), result.ids("kept")) == (TAKEN, [NAME, run.alias])
    cli(*shlex.split(result.report["next_command"])[1:], "--yes")
    assert answer(cli("check", "--plan", file, "--json")) == FREE


def test_clear_frees_a_plans_names_of_an_expired_run_but_not_of_a_stranger(sim, cli, taken):
    run, cluster = worlds.nightly(sim), change("aws_eks_cluster", name=NAME)
    sim.clock.sleep(86400)

    assert (answer(check(cli, saved(cluster), "--clear")), run.left()) == (FREE, set())
    assert answer(check(cli, saved(cluster, change(ROLE, name="taken")), "--clear")) == TAKEN


@pytest.mark.parametrize("failure", ["a stranger's name", "a denied read"])
def test_clear_spares_the_cluster_that_a_plan_builds_on(sim, cli, taken, failure):
    bare_run(sim)
    sim.clock.sleep(86400)
    kept = change("aws_eks_cluster", name=NAME, actions=["no-op"], before={"id": NAME})
    if failure == "a denied read":
        sim.faults.add("logs", "DescribeLogGroups", "deny")

    assert (check(cli, saved(kept, change(LOGS, name="taken")), "--clear").code, sim.writes()) == (1, [])


def test_it_offers_no_clean_up_of_our_run_for_a_name_that_is_anothers(sim, cli, taken):
    assert check(cli, saved(change(ROLE, name="taken")), NAME).report["next_command"] == ""

    sim.client("logs").create_log_group(logGroupName="theirs", tags=tags("7", "other"))
    report = check(cli, saved(change(LOGS, name="theirs")), NAME).report
    assert report["next_command"] == f"eks-teardown run other --region {REGION} --run 7"


@pytest.mark.parametrize(("objects", "flag"), [(0, ""), (1, " --delete-data buckets")])
def test_the_next_command_opts_in_only_for_a_bucket_that_holds_something(sim, cli, objects, flag):
    bucket = worlds.bucket(replace(bare_run(sim), tags=tags("100")), objects=objects)

    command = check(cli, saved(change("aws_s3_bucket", bucket=bucket)), NAME).report["next_command"]

    assert command == f"eks-teardown run {NAME} --region {REGION} --run 100{flag}"
    assert cli(*shlex.split(command)[1:], "--yes").code == 0


def test_a_denied_read_is_named_and_fails_only_what_could_collide(sim, cli):
    sim.faults.add("logs", "DescribeLogGroups", "deny")
    sim.faults.add("events", "DescribeRule", "deny")

    result = check(cli, saved(change(LOGS, name="new")))

    assert (answer(result), "DescribeLogGroups" in result.report["reason"]) == ((1, None), True)
    assert answer(check(cli, saved(change("aws_cloudwatch_event_rule", name="new")))) == FREE


@pytest.mark.parametrize("denied", [False, True])
def test_a_sensitive_name_is_checked_and_never_shown(sim, cli, denied):
    sim.client("logs").create_log_group(logGroupName=SECRET)
    hidden = change(LOGS, name=SECRET)
    hidden["change"]["after_sensitive"] = {"name": True}
    if denied:
        sim.faults.add("logs", "ListTagsForResource", "deny")

    result = check(cli, saved(hidden), "--html", "page.html")

    assert (result.code, SECRET in result.out + result.err + Path("page.html").read_text()) == (1, False)


GOOD = json.dumps(plan(change(ROLE, name="taken")))
EVENT = json.dumps({"@level": "info", "@message": SECRET, "type": "version"}) + "\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plan_as_powershell_saves_it_reads_the_same(cli, taken, encoding):
    assert answer(check(cli, "-", stdin=f"{GOOD}\r\n".encode(encoding))) == TAKEN


BAD = {
    "saved plan, and not JSON. Run `terraform plan -out": f"PK\x03\x04{SECRET}",
    "event stream": EVENT * 2,
    "Set `terraform_wrapper: false`": f"[command]/opt/terraform-bin show -json tfplan\n{GOOD}",
    "more follows": f"{GOOD}\n{SECRET}",
    "Terragrunt's log lines": f"11:33:05.060 STDOUT tofu: {GOOD}",
    "it is Pulumi's": json.dumps({"steps": [SECRET], "changeSummary": {"create": 1}}),
    "empty": "",
    "truncated": GOOD[:60],
    "a state, not a plan": json.dumps({"version": 4, "lineage": SECRET, "resources": []}),
    "is a state": json.dumps({"format_version": "1.0", "values": {}}),
    "it is a state": json.dumps({"format_version": "1.0"}),
    "not a plan": "[]",
    "encrypted": json.dumps({"encrypted_data": SECRET}),
    "failed while planning": json.dumps(plan(errored=True)),
    "newer form": json.dumps(plan(format_version="2.0")),
    "damaged": json.dumps(plan(resource_changes=[{"type": ROLE, "change": SECRET}])),
    "no known mode": GOOD.replace("managed", "Managed"),
    "no known action": GOOD.replace("create", "Create"),
    "nested more deeply": "[" * 100_000,
}


@pytest.mark.parametrize("cause", BAD)
def test_what_is_not_a_plan_is_refused_by_its_cause_before_any_call(sim, cli, cause):
    result = check(cli, "-", stdin=BAD[cause].encode())

    assert (result.code, sim.calls, cause in result.report["reason"]) == (2, [], True)
    assert SECRET not in result.out + result.err


def test_a_plan_has_the_size_limit_of_a_state(cli, monkeypatch):
    monkeypatch.setattr(document, "MAX_BYTES", len(GOOD) - 1)

    assert "larger than the limit" in check(cli, "-", stdin=GOOD.encode()).report["reason"]


def test_flags_that_make_no_sense_with_the_plan_are_refused(cli):
    assert check(cli, saved(), "--state", "plan.json").code == 2
    assert check(cli, saved(), "--clear").code == 2
    assert "--plan: cannot read" in check(cli, "missing.json").report["reason"]
