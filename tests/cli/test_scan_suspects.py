"""`scan` on an account whose leaks have no mark."""

import shlex
from pathlib import Path

import pytest

from eks_teardown.simulator.worlds import nightly, shared_network
from tests.cli.test_scan import HERE, HOLD, HOURS, MARK, lose_cluster

CLUSTER, NETWORK = 0.10, 0.045 + 0.005 + 2 * 0.01  # a NAT gateway, its address and an endpoint
SHARED = {"kubernetes.io/cluster/old": "shared"}
ADOPT = "eks-teardown adopt old --region us-east-1"


@pytest.fixture
def suspects(cli):
    def rows(*words, code=0):
        result = cli("scan", *HERE, "--json", *words)
        assert result.code == code, result.out + result.err
        return {row["name"]: row for row in result.report["clusters"] if row["suspect"]}

    return rows


def failed(sim, name="old", tags=None, **options):
    run = nightly(sim, name, tags=tags or {}, nodegroups=False, **options)
    run.fail_nodegroup()
    return run


def tag(sim, identifier, tags):
    pairs = [{"Key": key, "Value": value} for key, value in tags.items()]
    sim.client("ec2").create_tags(Resources=[identifier], Tags=pairs)


def test_a_failed_node_group_makes_a_suspect_and_a_healthy_cluster_is_none(sim, cli):
    run = failed(sim)
    nightly(sim, "production", tags={})

    report = cli("scan", *HERE, "--json").report

    old, production = sorted(report["clusters"], key=lambda row: row["name"])
    assert (old["would"], old["marked"], old["suspect"]["vpcs"]) == ("leave", False, [run.vpc_id])
    assert old["next_command"] == report["next_command"] == ADOPT
    assert old["hourly_cost"] == pytest.approx(sum(one["hourly_cost"] for one in old["suspect"]["charges"]))
    assert old["hourly_cost"] >= CLUSTER + NETWORK
    assert (production["suspect"], production["next_command"], sim.writes()) == (None, "", [])


def test_its_owners_refused_delete_makes_a_suspect_and_a_janitors_only_a_remark(sim, cli):
    run, production = nightly(sim, "old", tags={}), nightly(sim, "production", tags={})
    production.caller = "janitor"
    assert run.delete_cluster() and production.delete_cluster()
    sim.clock.sleep(HOURS)

    old, healthy = sorted(cli("scan", *HERE, "--json").report["clusters"], key=lambda row: row["name"])

    assert "EKS refused to delete it" in old["suspect"]["signs"][0]
    assert {"eks:cluster", "ec2:instance", "ec2:natgateway"} <= {c["kind"] for c in old["suspect"]["charges"]}
    assert healthy["suspect"] is None and "janitor" in healthy["remarks"][-1]


def test_a_held_protected_or_marked_cluster_is_no_suspect(sim, suspects):
    network = shared_network(sim)
    failed(sim, "held", {HOLD: "debugging"}, vpc=network)
    failed(sim, "protected", cluster={"deletionProtection": True}, vpc=network)
    failed(sim, "pasted", {MARK: "another"}, vpc=network)
    failed(sim, "stand-in", {"Stack": "dev"}, vpc=network)
    assert suspects("--tag", "Stack=dev") == {}


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_suspect_is_not_charged_for_a_shared_or_older_network(sim, suspects, is_shared):
    network = shared_network(sim)
    if is_shared:
        nightly(sim, "production", tags={}, vpc=network, nodegroups=False)
    else:
        sim.clock.sleep(24 * HOURS)
    failed(sim, vpc=network)
    suspect = suspects()["old"]["suspect"]
    assert suspect["vpcs"] == [] and "ec2:natgateway" not in str(suspect["charges"])


def test_each_tag_for_a_gone_cluster_makes_a_suspect_of_its_vpc(sim, suspects):
    families = {
        "shared": {"kubernetes.io/cluster/shared": "shared", "karpenter.sh/discovery": "any-word"},
        "owned": {"kubernetes.io/cluster/owned": "owned"},
        "eksctl": {"alpha.eksctl.io/cluster-name": "eksctl"},
        "karpenter": {"karpenter.sh/discovery": "karpenter"},
    }
    for number, tags in enumerate((*families.values(), {"KubernetesCluster": "kops.example.com"})):
        network = shared_network(sim)
        tag(sim, network.subnet_ids[0] if number % 2 else network.vpc_id, tags)
    sim.clock.sleep(7 * HOURS)

    rows = suspects()

    assert rows.keys() == families.keys()
    for name, row in rows.items():
        assert (row["would"], row["status"], row["leftovers"]) == ("leave", None, [])
        assert row["hourly_cost"] == pytest.approx(NETWORK) and row["age_seconds"] >= 7 * HOURS
        assert shlex.split(row["next_command"]) == ["eks-teardown", "adopt", name, *HERE]


def test_a_vpc_that_is_held_marked_default_or_lived_in_is_no_suspect(sim, suspects):
    shared_network(sim, tags={**SHARED, HOLD: "standing"})
    shared_network(sim, tags={**SHARED, MARK: "another"})
    tag(sim, shared_network(sim, tags=SHARED).subnet_ids[0], {HOLD: "standing"})
    tag(sim, sim.client("ec2").create_default_vpc()["Vpc"]["VpcId"], SHARED)
    nightly(sim, "production", tags={}, vpc=shared_network(sim, tags=SHARED), nodegroups=False)
    shared_network(sim, tags={"kubernetes.io/cluster/production": "shared"})
    assert suspects() == {}
    sim.faults.add("eks", "DescribeCluster", "deny")
    assert suspects(code=1) == {}
    sim.faults.add("ec2", "DescribeNetworkInterfaces", "deny")
    assert suspects(code=1) == {}


def test_a_marked_run_keeps_its_verdict_beside_an_earlier_unmarked_vpc(sim, cli, suspects):
    earlier, run = shared_network(sim, tags=SHARED), nightly(sim, "old", nodegroups=False)
    (row,) = cli("scan", *HERE, "--json").report["clusters"]
    assert row["suspect"] is None and earlier.vpc_id in row["remarks"][-1]
    lose_cluster(run)
    sim.clock.sleep(7 * HOURS)
    row = suspects()["old"]
    assert (row["would"], row["next_command"]) == ("finish", ADOPT.replace("adopt", "plan"))
    assert (row["suspect"]["command"], row["suspect"]["vpcs"]) == (ADOPT, [earlier.vpc_id])


def test_a_vpc_with_several_names_counts_once_and_says_what_speaks_against_it(sim, suspects):
    shared_network(sim, tags={**SHARED, "kubernetes.io/cluster/older": "shared"})
    (row,) = suspects().values()
    assert all(words in str(row["suspect"]["signs"]) for words in ("also tagged for older", "yet to come"))


def test_a_gone_cluster_with_a_log_group_has_one_row_and_the_page_ends_with_adopt(sim, cli, suspects):
    run = nightly(sim, "old", tags={}, nodegroups=False)
    tag(sim, run.subnet_ids[0], SHARED)
    lose_cluster(run)
    sim.clock.sleep(7 * HOURS)
    Path("my file.toml").write_text('regions = ["us-east-1"]')

    out = cli("scan", "--config", "my file.toml").out

    assert out.endswith(f"  {ADOPT} --config 'my file.toml'\n") and out.count(run.vpc_id) == 1
    assert (
        "1 unmarked suspect at $0.07 an hour" in out
        and "Billed for: address, NAT gateway and VPC endpoint." in out
    )


@pytest.mark.parametrize(
    ("service", "operation", "code"),
    [("cloudtrail", "LookupEvents", 0), ("eks", "ListNodegroups", 1), ("ec2", "DescribeSubnets", 1)],
)
def test_a_denied_read_is_never_no_suspects(sim, cli, service, operation, code):
    nightly(sim, "production", tags={}, nodegroups=False)
    assert "nothing unmarked looks like a leak" in cli("scan", *HERE).out
    sim.faults.add(service, operation, "deny")
    result = cli("scan", *HERE)
    assert result.code == code and operation in result.out and "incomplete" in result.out
    assert "may hide a leak" in result.out and "nothing unmarked" not in result.out


def test_the_page_gives_a_lone_suspects_cost_and_its_failed_node_group_once(sim, cli):
    run = nightly(sim, "old", tags={})
    run.fail_nodegroup()
    run.destroy()
    sim.clock.sleep(HOURS)

    out = " ".join(cli("scan", *HERE).out.split())

    assert (out.count("an hour"), out.lower().count("node group")) == (1, 1) and "CREATE_FAILED" in out
    assert "EKS refused to delete it for the role ci (session default) at" in out
