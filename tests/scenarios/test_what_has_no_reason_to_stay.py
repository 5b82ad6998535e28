"""Leftovers with no mark of their own, each beside a twin that must stay."""

# Fixtures of other folders are imported by name.
# ruff: noqa: F401, F811

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.simulator.services.iam.profiles import new_profile
from tests.cli.conftest import cli, state_home
from tests.harness import HOLD, NAME, REGION, Product, ids_left, tag_ec2
from tests.terraform.states import resource, saved


@pytest.mark.parametrize("but", ["", "held", "a stranger's group", "another cluster's"])
def test_a_detached_interface_goes_if_its_subnet_and_all_its_groups_do(sim, but):
    network = worlds.shared_network(sim) if but == "a stranger's group" else None
    run, ec2 = worlds.nightly(sim, nodegroups=False, vpc=network), sim.client("ec2")
    groups = [run.node_security_group_id, run.cluster_security_group_id]
    if network:
        groups.append(ec2.create_security_group(GroupName="x", Description="x", VpcId=run.vpc_id)["GroupId"])
    made = ec2.create_network_interface(
        SubnetId=run.subnet_ids[1], Groups=groups, Description="Cilium-CNI (i-0a)"
    )
    card = made["NetworkInterface"]["NetworkInterfaceId"]
    if key := {"held": HOLD, "another cluster's": "cluster.k8s.amazonaws.com/name"}.get(but):
        tag_ec2(sim, card, key, "prod")

    report = Product(sim).run()

    left = {one["NetworkInterfaceId"] for one in ec2.describe_network_interfaces()["NetworkInterfaces"]}
    assert (card in left, report.outcome) == ((True, "blocked") if but else (False, "clean"))


def test_auto_modes_untagged_profile_goes_by_its_name_and_its_role(sim):
    worlds.auto_mode(run := worlds.nightly(sim, nodegroups=False))
    other = worlds.nightly(sim, f"{NAME}-2", prefix="other", nodegroups=False)
    with other.owning():
        new_profile(other.aws, f"eks-{REGION}-{NAME}-{2**60}", other.node_role_arn)
    before = other.left()

    assert (Product(sim).run().outcome, run.left(), other.left()) == ("clean", set(), before)


@pytest.mark.parametrize("listed", [True, False])
def test_the_roots_rule_in_a_shared_group_and_attachment_to_a_standing_role(sim, cli, listed):
    network, ec2, iam = worlds.shared_network(sim), sim.client("ec2"), sim.client("iam")
    shared = ec2.create_security_group(GroupName="db", Description="db", VpcId=network.vpc_id)["GroupId"]
    iam.create_role(RoleName="standing", AssumeRolePolicyDocument="{}")
    run = worlds.nightly(sim, nodegroups=False, vpc=network)
    pair = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": run.node_security_group_id}]}
    theirs = {"IpProtocol": "-1", "IpRanges": [{"CidrIp": "10.9.0.0/16"}]}
    made = ec2.authorize_security_group_ingress(GroupId=shared, IpPermissions=[pair, theirs])
    rule, their_rule = (one["SecurityGroupRuleId"] for one in made["SecurityGroupRules"])
    iam.attach_role_policy(RoleName="standing", PolicyArn=run.policy_arn)
    links = [
        resource("aws_security_group_rule", id="sgrule-1", security_group_rule_id=rule),
        resource("aws_security_group_rule", id="sgrule-2"),
        resource("aws_iam_role_policy_attachment", id="x", role="standing", policy_arn=run.policy_arn),
    ]

    result = cli("run", "--state", saved(run, more=links * listed), "--yes", "--json")

    rules = {one["SecurityGroupRuleId"] for one in ec2.describe_security_group_rules()["SecurityGroupRules"]}
    attached = iam.list_attached_role_policies(RoleName="standing")["AttachedPolicies"]
    assert (their_rule in rules, rule in rules, bool(attached)) == (True, not listed, not listed)
    commands = {row["id"]: row["command"] for row in result.report["resources"] if row["blocks_clean"]}
    if listed:
        assert (result.code, run.left()) == (0, set())
    else:
        assert f"revoke-security-group-ingress --group-id {shared}" in commands[run.node_security_group_id]
        assert commands[run.policy_arn].endswith(f"--policy-arn {run.policy_arn} --role-name standing")
