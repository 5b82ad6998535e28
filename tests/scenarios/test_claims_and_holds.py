"""Whose a controller's claim is once the cluster has gone, and holds on what AWS takes with another thing."""

from datetime import timedelta

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.values.times import format_time
from tests.harness import HOLD, NAME, ids_left, kinds_left, operations, rows, state_of, tag_ec2, tags

pytestmark = pytest.mark.usefixtures("brisk")

OWNED = {f"kubernetes.io/cluster/{NAME}": "owned"}
HELD = [{"Key": HOLD, "Value": "yes"}]


def test_a_run_id_leaves_what_controllers_put_in_another_runs_vpc(sim, product, stack):
    worlds.load_balancer(stack)
    stack.destroy()
    sim.clock.sleep(900)
    assert stack.vpc_id in ids_left(stack) and NAME not in ids_left(stack)
    before = {key: value for key, value in state_of(sim, stack).items() if not key[1].startswith("logs:")}

    product.run(run="101")

    assert before.items() <= state_of(sim, stack).items()


@pytest.mark.parametrize("cluster_is_gone", [False, True])
def test_a_claim_from_another_vpc_stays_however_often_we_run(sim, product, stack, cluster_is_gone):
    theirs = worlds.foreign_instance(worlds.shared_network(sim), tags=OWNED)
    if cluster_is_gone:
        worlds.orphan_interface(stack)
        stack.destroy()

    reports = [product.run() for _ in range(3)]

    assert [report.outcome for report in reports] == ["clean", "not_found", "not_found"]
    assert [theirs in rows(report, "kept") for report in reports] == [True] * 3
    assert ("TerminateInstances" in operations(sim), stack.left()) == (False, set())


def test_an_old_inventory_does_not_disown_a_later_cluster_in_another_vpc(sim, product, stack):
    volume = worlds.csi_volume(stack)
    assert product.run().outcome == "blocked"
    sim.client("ec2").delete_volume(VolumeId=volume)
    later = worlds.nightly(sim, tags=tags("101"), vpc=worlds.shared_network(sim))
    worlds.load_balancer(later)
    later.destroy()

    report = product.run()
    # Nothing shows where that cluster ran, so its balancer is neither deleted nor called a stranger's.
    assert (report.outcome, "elbv2:loadbalancer" in kinds_left(later)) == ("blocked", True)


def test_a_hold_on_the_group_that_eks_made_keeps_the_cluster(sim, product, stack):
    tag_ec2(sim, stack.cluster_security_group_id, HOLD)

    assert product.run().outcome == "blocked"
    assert {NAME, stack.cluster_security_group_id} <= ids_left(stack)


@pytest.mark.parametrize("kind", ["eks:addon", "eks:access-entry", "eks:podidentityassociation"])
def test_a_hold_on_what_goes_with_the_cluster_keeps_the_cluster_until_it_lapses(sim, product, leak, kind):
    worlds.addon(leak)
    worlds.pod_identity(leak)
    leak.aws.find("eks:cluster", NAME).data["accessConfig"]["authenticationMode"] = "API"
    leak.client("eks").create_access_entry(clusterName=NAME, principalArn=leak.cluster_role_arn)
    (part,) = leak.aws.all(kind)
    part.tags[HOLD] = format_time(sim.clock.now() + timedelta(hours=1))
    report = product.on("refused-delete")
    assert (report.outcome, operations(sim)) == ("blocked", ["DeleteNodegroup"])
    assert f"{part.arn.split(':', 5)[5]} stays: held" in report.reason
    sim.clock.sleep(3600)
    assert (product.run().outcome, leak.left()) == ("clean", set())


def test_a_hold_on_a_neighbours_add_on_or_on_last_nights_keeps_nothing(sim, product, stack):
    sim.durations.stale_tag_hints = 86400
    for run in (worlds.nightly(sim, f"{NAME}0", nodegroups=False), stack):
        add_on = run.thing("eks:addon", f"{run.name}/{worlds.addon(run)}")
        add_on.tags[HOLD] = "yes"
    stack.aws.remove(add_on)
    assert (product.run().outcome, stack.left()) == ("clean", set())


def test_a_held_rule_keeps_its_group(sim, product, stack):
    sim.client("ec2").authorize_security_group_ingress(
        GroupId=stack.node_security_group_id,
        IpPermissions=[{"IpProtocol": "-1", "IpRanges": [{"CidrIp": "10.1.0.0/16"}]}],
        TagSpecifications=[{"ResourceType": "security-group-rule", "Tags": HELD}],
    )

    assert product.run().outcome == "blocked"
    assert stack.node_security_group_id in ids_left(stack)


def test_a_held_target_group_keeps_its_vpc(sim, product, stack):
    sim.client("elbv2").create_target_group(Name="web", VpcId=stack.vpc_id, Port=80, Tags=HELD)

    assert (product.run().outcome, ids_left(stack) >= {stack.vpc_id}) == ("blocked", True)


@pytest.mark.parametrize(("held", "outcome"), [(False, "unblocked"), (True, "blocked")])
def test_a_pending_key_is_a_leftover_while_its_alias_stays(sim, product, held, outcome):
    kms, its_tags = sim.client("kms"), tags(**({HOLD: "yes"} if held else {}))
    key = kms.create_key(Tags=[{"TagKey": k, "TagValue": v} for k, v in its_tags.items()])["KeyMetadata"]
    kms.create_alias(AliasName=f"alias/eks/{NAME}", TargetKeyId=key["KeyId"])
    kms.schedule_key_deletion(KeyId=key["KeyId"], PendingWindowInDays=7)

    assert product.run(unblock=not held).outcome == outcome
    assert "DeleteAlias" not in operations(sim)


def test_forgetting_the_tag_on_a_second_try_is_not_clean(sim, product):
    run = worlds.nightly(sim, tags={"Stack": "dev"})
    bastion = worlds.foreign_instance(run)
    assert product.run(tags={"Stack": "dev"}).outcome == "blocked"
    sim.client("ec2").terminate_instances(InstanceIds=[bastion])
    sim.clock.sleep(900)

    report = product.run()

    assert (report.outcome, "--tag Stack=dev" in report.reason) == ("blocked", True)
    assert (product.run(tags={"Stack": "dev"}).outcome, run.left()) == ("clean", set())


def test_a_region_that_is_denied_to_us_is_named(sim, product, stack):
    del product.config["regions"]
    sim.faults.add("eks", "ListClusters", "deny", when=lambda call: call.region == "eu-west-1")

    report = product.run()

    assert (report.outcome, "in eu-west-1" in report.reason) == ("blocked", True)
