"""Whatever fails `check` is a sign for the schedule."""

# Fixtures of other folders are imported by name.
# ruff: noqa: F401, F811

import pytest

from eks_teardown.documents.record import Life
from eks_teardown.simulator import Simulator, Switches, worlds
from eks_teardown.simulator.services.registry import tag_list
from eks_teardown.stages.leak_detection import cluster_named, detect_leak, search
from tests.brakes.stack import DAY, HOUR, Stack
from tests.cli.conftest import cli, state_home
from tests.harness import NAME, REGION, Product, tags

LOG_GROUP = f"/aws/eks/{NAME}/cluster"
OWNED = {f"kubernetes.io/cluster/{NAME}": "owned"}


def log_group(sim, name=LOG_GROUP, **more):
    sim.client("logs").create_log_group(logGroupName=name, **more)


def alias(sim, name, of_key):
    kms = sim.client("kms")
    key = kms.create_key(Tags=[{"TagKey": k, "TagValue": v} for k, v in of_key.items()])["KeyMetadata"]
    kms.create_alias(AliasName=name, TargetKeyId=key["KeyId"])
    kms.schedule_key_deletion(KeyId=key["KeyId"], PendingWindowInDays=7)


def template(sim, its_tags):
    specification = [{"ResourceType": "launch-template", "Tags": tag_list(its_tags)}] if its_tags else []
    sim.client("ec2").create_launch_template(
        LaunchTemplateName=f"{NAME}-nodes", LaunchTemplateData={}, TagSpecifications=specification
    )


def scaling_group(sim, its_tags):
    template(sim, {})
    sim.client("autoscaling").create_auto_scaling_group(
        AutoScalingGroupName=f"{NAME}-nodes",
        LaunchTemplate={"LaunchTemplateName": f"{NAME}-nodes"},
        MinSize=0,
        MaxSize=0,
        VPCZoneIdentifier=worlds.shared_network(sim).subnet_ids[0],
        Tags=tag_list(its_tags),
    )


def eksctls_stacks(sim):
    its_tags = tag_list({"alpha.eksctl.io/cluster-name": NAME})
    sim.client("cloudformation").create_stack(StackName=f"eksctl-{NAME}-cluster", Tags=its_tags)


LEFTOVERS = {
    "the log group, with no tags": log_group,
    "a marked log group": lambda sim: log_group(sim, "/app/nightly", tags=tags("100")),
    "the alias of an unmarked key": lambda sim: alias(sim, f"alias/eks/{NAME}", {}),
    "any alias of a marked key that is scheduled": lambda sim: alias(sim, "alias/db", tags("100")),
    "a marked role": lambda sim: sim.client("iam").create_role(
        RoleName="left", AssumeRolePolicyDocument="{}", Tags=tag_list(tags("100"))
    ),
    "a marked instance profile": lambda sim: sim.client("iam").create_instance_profile(
        InstanceProfileName="left", Tags=tag_list(tags("100"))
    ),
    "a marked queue": lambda sim: sim.client("sqs").create_queue(QueueName="left", tags=tags("100")),
    "a marked launch template": lambda sim: template(sim, tags("100")),
    "a claimed launch template": lambda sim: template(sim, OWNED),
    "a marked scaling group": lambda sim: scaling_group(sim, tags("100")),
    "a claimed scaling group": lambda sim: scaling_group(sim, OWNED),
    "eksctl's stack": eksctls_stacks,
}


@pytest.mark.parametrize("leftover", LEFTOVERS)
def test_a_leftover_that_fails_check_is_a_sign_for_a_name_and_for_a_pattern(sim, cli, leftover):
    LEFTOVERS[leftover](sim)
    sim.clock.sleep(DAY)

    assert cli("check", NAME, "--region", REGION, "--json").report["next_run_can_start"] is False
    for scope in (NAME, "*-dev-*"):
        context = Product(sim, clusters=[scope]).context(deployed=True)
        found, errors = search(context)
        assert (list(found), errors) == ([NAME], [])
        assert detect_leak(context, NAME, cluster_named(context, NAME), found[NAME], Life()).sign
    assert search(Product(sim, clusters=["ci-*"]).context(deployed=True)) == ({}, [])


def test_the_schedule_clears_an_ownerless_log_group_within_the_hour_and_then_is_quiet(sim, stack):
    for name in (LOG_GROUP, "/aws/eks/prod/cluster"):
        log_group(sim, name)

    stack.run_on_schedule(HOUR)

    assert [call.params["logGroupName"] for call in stack.deletes] == [LOG_GROUP]
    assert stack.outcomes == ["clean"]
    assert stack.is_quiet_for(HOUR)


def test_the_log_group_of_an_unmarked_run_stays_while_more_of_that_run_does(sim, stack):
    log_group(sim)
    template(sim, OWNED)

    stack.run_on_schedule(HOUR)

    assert (stack.outcomes, stack.deletes) == (["refused"], [])


def test_the_schedule_frees_the_alias_of_an_expired_runs_scheduled_key(sim, stack):
    alias(sim, "alias/db", tags("100"))
    sim.clock.sleep(DAY)

    stack.run_on_schedule(HOUR)

    assert [call.operation for call in stack.deletes] == ["DeleteAlias"]


def test_what_fails_check_and_may_not_go_is_said_once(sim, stack):
    template(sim, OWNED)

    stack.run_on_schedule(DAY + 12 * HOUR)

    assert (stack.deletes, len(stack.messages)) == ([], 1)
    assert len(stack.outcomes) <= 3
