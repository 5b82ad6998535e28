"""Wishes to keep that only a root's configuration, or only Terraform, can tell us of."""

from pathlib import Path

import pytest

from eks_teardown.simulator import worlds
from tests.harness import HOLD, MARK, NAME, ids_left, kinds_left, state_of, tag_cluster
from tests.terraform.conftest import terraform  # noqa: F401
from tests.terraform.fake import DESTROYING
from tests.terraform.states import resources_of
from tests.terraform.test_consent import held, protect

DAY = 24 * 3600
NETWORK = {"ec2:vpc", "ec2:natgateway"}


@pytest.fixture
def run(sim, terraform):  # noqa: F811
    sim.durations.shorten(5)
    terraform.runs.append(worlds.nightly(sim))
    return terraform.runs[0]


@pytest.fixture
def program(terraform):  # noqa: F811
    return terraform


@pytest.fixture(params=["clear", "reap"])
def tomorrow(request, sim, pipeline):
    def clear():
        sim.clock.sleep(DAY)
        return getattr(pipeline, request.param)()

    return clear


def ids_of(run, *kinds):
    return {thing.id for thing in run.state if thing.kind in kinds}


def destroy(pipeline, *args):
    return pipeline._invoke("destroy", "--finish", "--json", "--", "-auto-approve", *args)


def remove(its_type, lifecycle="lifecycle { destroy = false }"):
    Path("removed.tf").write_text(f"removed {{\n  from = module.eks.{its_type}.kept\n  {lifecycle}\n}}\n")


@pytest.mark.parametrize(
    ("its_type", "kind"),
    [
        ("aws_kms_key", "kms:key"),
        ("aws_kms_alias", "kms:key"),
        ("aws_iam_role_policy", "iam:role"),
        ("aws_cloudwatch_log_group", "logs:log-group"),
    ],
)
def test_prevent_destroy_outlives_a_job_that_was_killed_before_its_destroy(run, tomorrow, its_type, kind):
    protect(its_type)

    tomorrow()

    assert ids_of(run, kind) <= ids_left(run)
    assert not {"eks:cluster", *NETWORK} & kinds_left(run)


@pytest.mark.parametrize("its_type", ["aws_eks_cluster", "aws_eks_addon", "helm_release"])
def test_a_protected_cluster_stays_with_its_nodes(sim, run, tomorrow, its_type):
    protect(its_type)

    tomorrow()

    assert sim.writes() == []


def test_so_does_a_unit_that_terragrunt_protects(sim, run, tomorrow):
    Path("terragrunt.hcl").write_text("prevent_destroy = true\n")

    tomorrow()

    assert sim.writes() == []


def test_the_report_names_the_block(sim, run, pipeline):
    protect("aws_kms_key")
    sim.clock.sleep(DAY)

    report = pipeline.clear()

    remaining = " ".join(row.reason for row in report.resources if row.blocks_clean)
    assert "module.eks.aws_kms_key.this, which has prevent_destroy" in remaining


def test_the_root_may_be_in_another_folder(sim, run, pipeline, monkeypatch):
    Path("infra").mkdir()
    with monkeypatch.context() as inside:
        inside.chdir("infra")
        protect("aws_kms_key")
    sim.clock.sleep(DAY)

    assert pipeline.run("check", NAME, "--clear", "--chdir", "nowhere").code == 2
    pipeline.run("check", NAME, "--clear", "--chdir", "infra")

    assert ids_of(run, "kms:key") <= ids_left(run)
    assert "eks:cluster" not in kinds_left(run)


def test_a_state_shows_which_of_the_type_is_protected(run, program, tomorrow):
    protect("aws_iam_role")
    Path(".terraform").mkdir()
    resources = resources_of(run)
    roles = [one for one in resources if one["type"] == "aws_iam_role"]
    for number, role in enumerate(roles[1:]):
        role["name"] = f"other_{number}"
    program.runs, program.more = [], resources

    tomorrow()

    assert len(roles) > 1
    assert ids_of(run, "iam:role") & ids_left(run) == {roles[0]["instances"][0]["attributes"]["id"]}


@pytest.mark.parametrize(("its_type", "flag"), [("aws_kms_key", "false"), ("aws_dynamodb_table", "true")])
def test_a_root_that_protects_nothing_of_the_leak_keeps_nothing(run, tomorrow, its_type, flag):
    protect(its_type, flag=flag)

    tomorrow()

    assert run.left() == set()


def test_a_narrowed_destroy_holds_what_it_spares_before_it_can_be_killed(
    sim, run, program, pipeline, schedule
):
    protect("aws_kms_key")
    seen = []
    program.on_destroy = lambda: seen.append(held(run)) or (0, "Destroy complete!\n", "")

    assert destroy(pipeline, "-target=module.app").code == 0
    sim.clock.sleep(DAY)
    schedule.reap()

    assert [{one.kind for one in some} for some in seen] == [{"kms:key"}]
    assert ids_of(run, "kms:key") <= ids_left(run)
    assert "eks:cluster" not in kinds_left(run)


def test_so_does_a_destroy_that_a_passing_hold_stops(sim, run, program, pipeline, schedule):
    protect("aws_kms_key")
    tag_cluster(run, {HOLD: str(int(sim.clock.now().timestamp()) + 3600)})

    assert (destroy(pipeline).code, program.destroys) == (3, [])
    sim.clock.sleep(DAY)
    schedule.reap()

    assert ids_of(run, "kms:key") <= ids_left(run)
    assert "eks:cluster" not in kinds_left(run)


@pytest.fixture
def forgotten(run):
    """A role that an apply made, and that the state no longer has."""
    run.create_role("kept-for-the-auditors", {"Service": "ec2.amazonaws.com"})
    return run.state.pop().id


@pytest.mark.parametrize("lifecycle", ["lifecycle { destroy = false }", ""])
def test_what_a_removed_block_keeps_outlives_a_clearing(run, forgotten, tomorrow, lifecycle):
    remove("aws_iam_role", lifecycle)

    tomorrow()

    assert (forgotten in ids_left(run), kinds_left(run)) == (True, {"iam:role"})


def test_and_a_finish(run, forgotten, program, pipeline):
    remove("aws_iam_role")
    program.on_destroy = lambda: (1, DESTROYING, "Error: context deadline exceeded\n")

    destroy(pipeline)

    assert ids_left(run) == {forgotten}


def test_a_removed_block_that_destroys_keeps_nothing(run, forgotten, tomorrow):
    remove("aws_iam_role", "lifecycle { destroy = true }")

    tomorrow()

    assert run.left() == set()


def test_where_the_state_cannot_be_pulled_a_plan_shows_what_is_held(run, program, pipeline):
    program.on_pull = lambda: (1, "", "")
    next(thing for thing in run.state if thing.kind == "kms:key").tags[HOLD] = "debugging"

    assert (destroy(pipeline).code, program.destroys) == (3, [])


@pytest.mark.parametrize("later", [DAY, 3600])
def test_last_nights_roles_go_beside_tonights_cluster_in_another_region(sim, either_way, later):
    leak = worlds.nightly(sim, tags={MARK: NAME})
    sim.clock.sleep(later)
    twin = worlds.nightly(sim, region="eu-west-1", iam_suffix="-eu", tags={MARK: NAME})
    before = state_of(sim, twin)
    sim.clock.sleep(DAY - later)

    either_way.clear()

    assert state_of(sim, twin) == before
    assert "eks:cluster" not in kinds_left(leak)
    assert ("iam:role" in kinds_left(leak)) == (later < DAY)


def test_but_not_if_that_clusters_root_has_carried_its_roles_over_from_last_night(sim, pipeline):
    worlds.nightly(sim, tags={MARK: NAME})
    twin = worlds.nightly(sim, region="eu-west-1", iam_suffix="-eu", tags={MARK: NAME})
    sim.clock.sleep(DAY)
    next(one for one in twin.state if one.kind == "eks:cluster").data["createdAt"] = sim.clock.now()
    before = state_of(sim, twin)

    pipeline.clear()

    assert state_of(sim, twin) == before


def test_history_ties_a_roots_second_vpc_to_its_cluster_where_no_run_tag_does(sim, either_way):
    ec2 = sim.client("ec2", caller="ci")
    tagged = [{"ResourceType": "vpc", "Tags": [{"Key": MARK, "Value": NAME}]}]
    ec2.create_vpc(CidrBlock="10.90.0.0/16", TagSpecifications=tagged)
    worlds.nightly(sim, tags={MARK: NAME})
    sim.clock.sleep(DAY)
    tonights = ec2.create_vpc(CidrBlock="10.91.0.0/16", TagSpecifications=tagged)["Vpc"]["VpcId"]
    sim.clock.sleep(600)

    either_way.clear()

    assert [vpc["VpcId"] for vpc in ec2.describe_vpcs()["Vpcs"] if not vpc["IsDefault"]] == [tonights]


def test_a_runs_zone_is_seen_although_regions_omits_the_one_that_lists_it(sim, cli):
    run = worlds.nightly(sim, region="eu-west-1", nodegroups=False)
    worlds.hosted_zone(run)
    sim.clock.sleep(3600)
    Path("teardown.toml").write_text('regions = ["eu-west-1"]\n')

    result = cli("plan", NAME, "--region", "eu-west-1", "--json")

    assert "route53:hostedzone" in {row["kind"] for row in result.report["resources"]}
