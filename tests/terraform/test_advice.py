"""`check --plan` warns of what a killed run would leave, and of nothing else."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from eks_teardown.config import Config
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.model import DataClass
from eks_teardown.operations.check.advice import advice_on
from eks_teardown.resources.registry import terraform_types
from eks_teardown.simulator import worlds
from eks_teardown.simulator.worlds import undeleted
from eks_teardown.terraform.plan import read_plan
from eks_teardown.values.names import Place
from tests.brakes.stack import bare_run
from tests.harness import NAME, REGION, tags
from tests.terraform.plans import SECRET, UNKNOWN, change, saved

MARK = "eks-teardown:cluster"
MARKED, OTHERS, TEAM = tags("100"), tags("100", "other"), {"Team": "a"}
ROLE, GROUP, A_SECRET = "aws_iam_role", "aws_autoscaling_group", "aws_secretsmanager_secret"
PROVIDERS = {
    "aws.computed": {"default_tags": [{"tags": {"references": ["local.tags"]}}]},
    "aws.far": {"region": {"constant_value": "eu-west-1"}},
}


def made(type, label="this", /, *, tags_all=MARKED, tags=None, **more):
    """As the provider plans it: with no tags at all, it leaves `tags_all` unknown."""
    return change(type, label, tags=tags, tags_all=tags_all or UNKNOWN, **more)


def tag_blocks(pairs):
    return [{"key": key, "value": value} for key, value in pairs.items()]


CLUSTER = made("aws_eks_cluster", name=NAME)


def advice(*changes, extra=None, **settings):
    config = Config(**settings)
    plan = read_plan(Path(saved(*changes, providers=PROVIDERS)).read_bytes(), config)
    request = Request(cluster=NAME, trigger=Trigger(Source.OPERATOR), tags=extra or {})
    return advice_on(plan.creations, request, config, Place("123456789012", REGION))


QUIET = {
    "what is marked": [made(ROLE), made("aws_vpc")],
    "what the plan does not create": [made("aws_db_instance", tags_all=TEAM, actions=["no-op"])],
    "a data source": [made("aws_db_instance", tags_all={}) | {"mode": "data"}],
    "another provider": [change("helm_release")],
    "what takes no tags": [change("aws_kms_alias"), change("aws_sns_topic_subscription")],
    "attachments": [change(f"aws_{one}") for one in ("route", "iam_role_policy", "lambda_permission")],
    "the cluster's parts": [made(f"aws_eks_{one}", tags_all={}) for one in ("node_group", "addon")],
    "a rule and a listener": [
        made(f"aws_{one}", tags_all={}) for one in ("vpc_security_group_egress_rule", "lb_listener")
    ],
    "a setting of something new": [change("aws_acm_certificate_validation", certificate_arn=UNKNOWN)],
    "an object in a new bucket": [made("aws_s3_object", bucket=UNKNOWN)],
    "the cluster's issuer": [made("aws_iam_openid_connect_provider", tags_all=TEAM)],
    "an untagged part of its VPC": [made("aws_vpc"), made("aws_route_table", tags_all={})],
    "tags from the apply": [made(ROLE, tags=UNKNOWN, tags_all=UNKNOWN)],
    "default tags from the apply": [
        made(ROLE, "a", tags_all={}, provider="aws.computed"),
        made(ROLE, "b", tags=TEAM, tags_all=TEAM, provider="aws.computed"),
    ],
    "a marked scaling group": [change(GROUP, tag=tag_blocks(MARKED))],
    "a claimed one": [change(GROUP, tag=tag_blocks({f"kubernetes.io/cluster/{NAME}": "owned"}))],
    "a second cluster under the first's mark": [made("aws_eks_cluster", "b", name="second")],
    "a second under its own": [made("aws_eks_cluster", "b", name="other", tags_all=OTHERS)],
    "a queue that forgets": [made("aws_sqs_queue", message_retention_seconds=300)],
    "a record in its own zone": [change("aws_route53_record", zone_id=UNKNOWN)],
    "a role by way of another region": [made(ROLE, provider="aws.far")],
}


@pytest.mark.parametrize("changes", QUIET.values(), ids=QUIET)
def test_it_says_nothing_of(changes):
    assert advice(CLUSTER, *changes) == []


WARNED = {
    f'lacks the mark: {ROLE}.this. Add "{MARK}" = "{NAME}" to': made(ROLE, tags_all={}),
    "lacks the mark: aws_iam_role.a.": made(ROLE, 'a["x"]', tags_all=TEAM, provider="aws.computed"),
    "lacks the mark: aws_route_table": made("aws_route_table", tags_all={}),
    "gets no default_tags, so give it a `tag` block": change(GROUP, tag=[]),
    "has another cluster's name in its mark: aws_vpc.this. Set": made("aws_vpc", tags_all={MARK: SECRET}),
    "aws_sqs_queue.this, unless empty": made("aws_sqs_queue", message_retention_seconds=301),
    "what we do not delete: aws_kinesis_stream.": made("aws_kinesis_stream", tags_all={}),
    "what we do not delete: aws_iam_service_linked_role.": made("aws_iam_service_linked_role"),
    "what we do not delete: aws_vpn_gateway.": made("aws_vpn_gateway"),
    "what we do not know: aws_appmesh_mesh.": made("aws_appmesh_mesh", name=SECRET),
    "aws_lb.this: it has deletion protection": made("aws_lb", enable_deletion_protection=True),
    "Terraform's locks": made("aws_dynamodb_table", hash_key="LockID"),
    "delete_stacks = true": made("aws_cloudformation_stack"),
    "--dns-zone": change("aws_route53_record", zone_id=SECRET),
    "another region": made("aws_kms_key", provider="aws.far"),
}


@pytest.mark.parametrize("words", WARNED)
def test_one_cause_gives_one_warning_and_no_value(words):
    [warning] = advice(CLUSTER, WARNED[words])

    assert words in warning and SECRET not in warning


def test_an_unmarked_cluster_is_the_headline():
    roles = [made(ROLE, f"r{number}", tags_all={}) for number in range(9)]

    first, second, _ = advice(
        made("aws_db_instance"), *roles, made("aws_eks_cluster", name=NAME, tags_all=OTHERS)
    )

    assert first.startswith("The cluster has another cluster's name in its mark, so only a person")
    assert "r3 and 5 more." in second
    [only] = advice(*roles, made("aws_eks_cluster", name=NAME, tags_all={}))
    assert only.startswith("The cluster lacks the mark, like 9 other resources,")


def test_a_cluster_whose_name_the_apply_tells_may_have_any_mark():
    assert advice(made("aws_eks_cluster", name=UNKNOWN, tags_all=OTHERS)) == []


def test_what_the_user_has_settled_is_not_told_again():
    stream, record = made("aws_kinesis_stream"), change("aws_route53_record", zone_id="Z1")

    assert advice(made("aws_eks_cluster", name=NAME, tags_all=TEAM), extra=TEAM) == []
    assert advice(stream, record, accept=("kinesis:stream",), dns_zones=("Z1",)) == []
    assert advice(made("aws_ebs_volume"), delete_volumes=True) == []


@pytest.mark.parametrize(
    ("name", "days", "blocks"),
    [("token", 30, True), ("token", 0, False), (UNKNOWN, 30, False), ("token-4711", 7, False)],
)
def test_only_a_secret_whose_name_comes_again_blocks_by_its_window(name, days, blocks):
    secret = made(A_SECRET, name=name, recovery_window_in_days=days, tags_all=tags("4711"))

    assert any("recovery_window_in_days = 0" in one for one in advice(secret)) is blocks


def test_each_store_is_warned_of_with_its_class_until_that_is_opted_in():
    stores = {name: kind.data_class for name, (kind, _) in terraform_types().items() if kind.data_class}

    for name, data_class in stores.items():
        assert f"`--delete-data {data_class}`" in advice(made(name))[0]
    assert advice(*map(made, stores), delete_data=tuple(DataClass)) == []


def test_the_flag_and_the_file_both_count_and_the_check_still_passes(cli):
    file = saved(CLUSTER, made("aws_db_instance"), made("aws_s3_bucket"), made("aws_dynamodb_table"))
    Path("teardown.toml").write_text('delete_data = ["tables"]')

    result = cli("check", "--plan", file, "--region", REGION, "--delete-data", "buckets", "--json")

    assert (result.code, "`--delete-data databases`" in result.report["warnings"][0]) == (0, True)


def test_what_it_warns_of_is_what_a_run_leaves_and_its_flags_clear_the_data(sim, cli):
    run = replace(bare_run(sim), tags=MARKED)
    unmarked, mistaken = replace(run, tags=TEAM), replace(run, tags=OTHERS)
    for_nodes = {"Service": "ec2.amazonaws.com"}
    world = {
        "marked": (ROLE, run.create_role("a-marked", for_nodes), {}),
        "unmarked": (ROLE, unmarked.create_role("a-unmarked", for_nodes), {"tags_all": TEAM}),
        "mistaken": ("aws_sns_topic", worlds.topic(mistaken, "a-mistaken"), {"tags_all": OTHERS}),
        "bucket": ("aws_s3_bucket", worlds.bucket(run, "a-bucket", objects=1), {}),
        "table": ("aws_dynamodb_table", worlds.table(run, "a-table"), {}),
        "secret": (A_SECRET, worlds.secret(run, "a-secret"), {}),
        "jobs": ("aws_sqs_queue", worlds.queue(run, "a-jobs", messages=1), {}),
        "fleeting": (
            "aws_sqs_queue",
            worlds.queue(run, "a-fleeting", messages=1, retention=300),
            {"message_retention_seconds": 300},
        ),
        "vault": ("aws_backup_vault", undeleted.backup_vault(run, "a-vault"), {}),
    }
    file = saved(CLUSTER, *(made(type, label, **values) for label, (type, _, values) in world.items()))

    def warned_and_left(*flags):
        told = " ".join(cli("check", "--plan", file, "--json", *flags).report["warnings"])
        told = told.partition("Not checked")[0]
        cli("run", NAME, "--yes", *flags)
        standing = str(run.left() | unmarked.left() | mistaken.left())
        warned = {one for one, (type, *_) in world.items() if re.search(rf"{type}\.({one}| )", told)}
        return told, warned, {one for one in world if f"a-{one}" in standing}

    told, warned, left = warned_and_left()
    assert warned == left == world.keys() - {"marked", "fleeting"}
    _, warned, left = warned_and_left(*re.search("`(--delete-data.*?)`", told)[1].split())
    assert warned == left == {"unmarked", "mistaken", "vault"}


def test_it_allows_for_a_dynamic_block_only_where_the_provider_shows_no_default_tags():
    """Terraform 1.13 plans a `dynamic "default_tags"` with a late value exactly as it plans none."""
    [none_shown] = advice(made(ROLE, tags=TEAM, tags_all=TEAM))
    [some_shown] = advice(made(ROLE, tags_all=TEAM))

    assert "Ignore this if a `dynamic` block" in none_shown and "dynamic" not in some_shown


@pytest.mark.parametrize("flags", [{"tags": {MARK: True}}, {"tags": True}, {"tags_all": {MARK: True}}, True])
def test_a_sensitive_mark_is_neither_shown_nor_called_anothers(cli, flags):
    marked = made(ROLE, "marked", tags={MARK: SECRET}, tags_all={MARK: SECRET})
    marked["change"]["after_sensitive"] = flags

    result = cli("check", "--plan", saved(marked, made(ROLE, tags_all={})), "--region", REGION, "--json")

    assert result.code == 0 and SECRET not in result.out + result.err
    assert "lacks the mark: aws_iam_role.this." in result.out and "aws_iam_role.marked" not in str(
        result.report["warnings"]
    )


def test_a_mark_from_default_tags_names_the_cluster_beside_sensitive_tags(cli):
    role = made(ROLE, tags=TEAM, tags_all=MARKED | TEAM)
    role["change"]["after_sensitive"] = {"tags": True}

    assert cli("check", "--plan", saved(role), "--region", REGION, "--json").report["cluster"]["name"] == NAME
