"""Real states, the files that are mistaken for them, and the ways that editors and shells save them."""

import gzip
import json
import lzma
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eks_teardown.config import TagKeys
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.documents.serial import to_data
from eks_teardown.errors import BadInput
from eks_teardown.terraform import document, reading
from eks_teardown.terraform.resource_types import is_item
from eks_teardown.terraform.state import State
from eks_teardown.values.names import ClusterName
from tests.harness import NAME
from tests.terraform.states import CAPTURED, SECRET, as_json, resource

HERE = ClusterName(NAME, "us-east-1", "123456789012")
ARN = f"arn:aws:eks:us-east-1:123456789012:cluster/{NAME}"
FAILED = (CAPTURED / "state-after-failed-destroy.json").read_text()


def state_in(body):
    return State(reading.read_state(body if isinstance(body, bytes) else body.encode(), TagKeys()), TagKeys())


def request_in(body, asked=None):
    state = state_in(body)
    return state.inform(Request(cluster="", trigger=Trigger(Source.OPERATOR)), state.choose(asked))


@pytest.mark.parametrize(
    "name",
    [
        "state-after-failed-destroy",
        "show-after-failed-destroy",
        "state-create-failed-deposed",
        "state-provider5-after-apply",
    ],
)
def test_a_real_state_gives_the_cluster_its_place_and_what_it_stands_on(name):
    request = request_in((CAPTURED / f"{name}.json").read_bytes())

    assert ClusterName(request.cluster, request.region, request.account) == HERE
    assert request.state.cluster.created and request.state.cluster.facts["issuer"].startswith("oidc.eks.")
    assert request.state.cluster.vpc in request.managed
    assert request.managed[f"iam:role {NAME}-cluster"].startswith("AROA")
    assert request.state.unchecked == ()  # routes, rules and attachments are no items


def test_show_json_and_the_noted_copy_read_as_the_raw_state_does():
    shown = (CAPTURED / "show-after-failed-destroy.json").read_bytes()
    noted = reading.as_state(state_in(FAILED).instances)

    assert request_in(FAILED) == request_in(shown) == request_in(noted)


def test_tainted_and_deposed_node_groups_are_known_though_their_names_are_null():
    body = (CAPTURED / "state-create-failed-deposed.json").read_text()
    groups = [r for r in json.loads(body)["resources"] if r["type"] == "aws_eks_node_group"]
    ids = {instance["attributes"]["id"] for group in groups for instance in group["instances"]}
    state = state_in(body)

    assert len(ids) > len(groups)
    assert {f"{NAME}:{name}" for name in state.clusters[0].nodegroups(state.instances)} == ids


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_from_windows_reads_like_a_clean_one(encoding):
    assert request_in(FAILED.replace("\n", "\r\n").encode(encoding)) == request_in(FAILED)


def test_data_sources_defaults_other_providers_and_other_places_prove_nothing():
    elsewhere = "arn:aws:logs:eu-west-1:123456789012:log-group:/app"
    request = request_in(
        as_json(
            [
                resource("aws_eks_cluster", id=NAME, arn=ARN, vpc_config=[{"vpc_id": "vpc-1"}]),
                resource("aws_eks_cluster", "data", id="production"),
                resource("aws_vpc", "data", id="vpc-1"),
                resource("aws_default_security_group", id="sg-1"),
                resource("random_string", id=SECRET),
                resource("aws_cloudwatch_log_group", id="/app", arn=elsewhere),
                resource("aws_cloudwatch_log_group", id="/audit", skip_destroy=True),
                resource("aws_iam_role", id="ci", arn="arn:aws:iam::999999999999:role/ci"),
                resource("aws_subnet", id="subnet-1", vpc_id="vpc-1"),
            ]
        )
    )

    assert request.managed == {"ec2:subnet subnet-1": ""}
    assert request.state.unchecked == ("aws_cloudwatch_log_group /app", "aws_iam_role ci")
    assert SECRET not in json.dumps(to_data(request))


def test_a_cluster_whose_create_failed_takes_its_place_from_the_other_resources():
    vpc = resource("aws_vpc", id="vpc-1", arn="arn:aws:ec2:us-east-1:123456789012:vpc/vpc-1")

    assert (
        state_in(as_json([resource("aws_eks_cluster", id=NAME, name=None, arn=None), vpc])).choose(None)
        == HERE
    )


def test_one_name_in_two_regions_needs_the_region():
    arns = (ARN, ARN.replace("us-east-1", "eu-west-1"))
    state = state_in(as_json([resource("aws_eks_cluster", id=NAME, arn=arn) for arn in arns]))

    assert state.choose(ClusterName(NAME), "us-east-1") == HERE
    with pytest.raises(BadInput, match="2 clusters"):
        state.choose(ClusterName(NAME))


def nested(depth):
    module = {}
    for _ in range(depth):
        module = {"child_modules": [module]}
    return json.dumps({"format_version": "1.0", "values": {"root_module": module}})


REFUSED = {
    "it is empty": " \n",
    "truncated": FAILED[: len(FAILED) // 2],
    "No outputs found": (CAPTURED / "output-raw-stdout.txt").read_text(),
    "banner": f"Acquiring state lock {SECRET}\n{FAILED}",
    "more follows": f'{FAILED}{{"ok": true}}',
    "starts at line 3": f"{SECRET}\n\n{FAILED}",
    "an error message": f"Error: {SECRET}",
    "setup-terraform's wrapper": f"[command]/home/runner/work/_temp/1/terraform-bin state pull\n{FAILED}",
    "terraform_wrapper: false": f"{FAILED}::debug::Terraform exited with code 0.\n::debug::stdout: {SECRET}",
    "Terragrunt's log": f"\x1b[0;90m11:33:05.060\x1b[0m \x1b[0;32mINFO  \x1b[0m {SECRET}\n{FAILED}",
    "Terragrunt's log lines": f"{FAILED}\ntime=2027-01-01T11:33:07Z level=info msg={SECRET}",
    "only stdout": f'{{"time":"2027-01-01T11:33:08Z", "level":"info", "msg":"{SECRET}"}}\n{FAILED}',
    "TG_TF_FORWARD_STDOUT": f"INFO[0000] Executing hook: {SECRET}\n{FAILED}".encode("utf-16"),
    "compressed with gzip. Unpack it with `gunzip -c": gzip.compress(FAILED.encode()),
    "compressed with xz": lzma.compress(b"{}", preset=0),
    "it is Pulumi's": json.dumps({"version": 3, "deployment": {"resources": [SECRET]}}),
    "Pulumi's, and only": json.dumps({"version": 3, "checkpoint": {"stack": SECRET}}),
    "not valid JSON": f'{{"version": 4, {SECRET} "resources": []}}',
    "not valid JSON, at line 1": '{"version": 4, "resources": [],}',
    "no known mode": as_json([resource("aws_vpc", "Managed", id="vpc-1")]),
    "encrypted": json.dumps({"serial": 1, "encrypted_data": SECRET, "encryption_version": "v0"}),
    "it is a plan": json.dumps({"format_version": "1.2", "planned_values": {}}),
    "saved plan": b"PK\x03\x04\x14\x00\x08\x00\xff",
    "version 3": json.dumps({"version": 3, "modules": []}),
    "backend's settings": json.dumps({"version": 3, "backend": {"config": {"token": SECRET}}}),
    "not a state": json.dumps({"password": {"value": SECRET}}),
    "damaged": json.dumps({"version": 4, "resources": [SECRET]}),
    "nested more deeply": "[" * 200_000,
    "100 modules": nested(101),
    "not UTF-8": b'{"a": "\xe9"}',
    "No cluster in this state": (CAPTURED / "state-destroyed.json").read_text(),
    "manages no AWS resource": (CAPTURED / "show-destroyed.json").read_text(),
    "but its ARN says": as_json([resource("aws_eks_cluster", name="other", arn=ARN)]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_used_is_refused_by_its_cause_and_never_quoted(cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        request_in(REFUSED[cause])
    assert SECRET not in str(refusal.value)


def test_a_state_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(document, "MAX_BYTES", len(FAILED) - 1)
    with pytest.raises(BadInput, match="larger than the limit"):
        state_in(FAILED)


def slots_of(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots_of(node[key])


_CLUSTER = {"id": NAME, "arn": ARN, "created_at": "2026-01-01T00:00:00Z", "tags": {"eks-teardown:run": "1"}}
_CLUSTER |= {"vpc_config": [{"subnet_ids": ["subnet-1"]}], "identity": [{"oidc": [{"issuer": "https://x"}]}]}
_SHOWN = {"resources": [{"mode": "managed", "type": "aws_eks_cluster", "values": _CLUSTER}]}
SEEDS = (
    as_json(
        [resource("aws_eks_cluster", **_CLUSTER), resource("aws_s3_bucket", id="b", arn="arn:aws:s3:::b")]
    ),
    json.dumps({"format_version": "1.0", "values": {"root_module": {"child_modules": [_SHOWN]}}}),
)
ANYTHING = st.recursive(
    st.none()
    | st.integers()
    | st.floats()
    | st.text(max_size=8)
    | st.sampled_from([":::::", "arn:", "9999-12-31"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "type"]), inner),
    max_leaves=3,
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(SEEDS), st.lists(st.tuples(st.integers(0, 99), ANYTHING), min_size=1, max_size=3))
def test_any_damage_gives_a_result_or_a_refusal(seed, changes):
    document = json.loads(seed)
    slots = list(slots_of(document))
    for index, value in changes:
        parent, key = slots[index % len(slots)]
        parent[key] = value
    with suppress(BadInput):
        assert SECRET not in json.dumps(to_data(request_in(json.dumps(document))))


@pytest.mark.parametrize("kind", ["aws_appsync_api_key", "aws_dynamodb_table_item"])
def test_an_id_that_is_a_secret_is_dropped(kind):
    body = as_json([resource("aws_eks_cluster", id=NAME, arn=ARN), resource(kind, id=f"abc:{SECRET}")])

    assert request_in(body).state.unchecked == (f"{kind} (not shown)",)
    assert SECRET.encode() not in reading.as_state(state_in(body).instances)


def test_a_rule_or_a_policy_that_stands_alone_is_an_item():
    alone = ["aws_config_config_rule", "aws_route53_resolver_rule", "aws_cloudfront_cache_policy"]
    parts = ["aws_vpc_security_group_ingress_rule", "aws_iam_role_policy", "aws_sqs_queue_policy"]
    assert list(filter(is_item, alone + parts)) == alone
