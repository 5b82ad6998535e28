"""What the deployed stack relies on: the record of a refusal, and how IAM reads the fence."""

import json

from eks_teardown.aws.history import calls_to_eks
from eks_teardown.cli.commands.doctor.trigger import as_delivered, why_unread
from eks_teardown.config import Config
from eks_teardown.model import Power
from eks_teardown.permissions.documents import managed_policies
from eks_teardown.permissions.functions import writes_of
from eks_teardown.triggers import refused_delete
from eks_teardown.triggers.payload import text_at
from scripts.real_aws.stack import MARK


def refusals_event(stack):
    """After EKS has refused to delete the cluster. CloudTrail takes minutes to show a call."""

    def newest():
        failures = (one for one in calls_to_eks(stack.aws, "DeleteCluster") if one.get("errorCode"))
        return next((one for one in failures if f'"{stack.name}"' in json.dumps(one)), None)

    is_recorded = stack.within(1200, newest)
    yield "CloudTrail records the refusal", is_recorded
    if is_recorded:
        event = as_delivered(newest(), stack.aws)
        pattern = json.dumps(refused_delete.pattern([stack.cluster_role]))
        tested = stack.aws.call("events", "test_event_pattern", EventPattern=pattern, Event=json.dumps(event))
        yield "its error code", text_at(event, "detail", "errorCode")
        yield "our rule matches it", tested["Result"]
        yield "our parser reads it", why_unread(event) or True


def fence(stack):
    """The sweep's policies go on a role that nothing uses, and IAM's policy simulator is asked about it."""
    iam, place, name = stack.iam, stack.aws.place, stack.name
    config, role = Config(clusters=(name,), mode=Power.FINISH), stack.role("fence", "lambda")
    for number, policy in enumerate(managed_policies(writes_of("sweep", config, place))):
        made = iam.create_policy(
            PolicyName=f"{name}-fence-{number}", PolicyDocument=json.dumps(policy), Tags=stack.tags
        )
        iam.attach_role_policy(RoleName=f"{name}-fence", PolicyArn=made["Policy"]["Arn"])
    stack.clock.sleep(60)  # IAM takes a moment to agree with itself
    for what, tags in {
        "with the mark": {MARK: name},
        "with no tag": {},
        "with another cluster's mark": {MARK: "production"},
        "with a hold": {MARK: name, config.tags.hold: "debugging"},
        "with a timed hold": {MARK: name, config.tags.hold: "2030-01-01"},
    }.items():
        (result,) = iam.simulate_principal_policy(
            PolicySourceArn=role,
            ActionNames=["ec2:DeleteVpc"],
            ResourceArns=[place.arn("ec2", f"vpc/{stack.vpc}")],
            ContextEntries=[
                {
                    "ContextKeyName": f"aws:ResourceTag/{key}",
                    "ContextKeyValues": [value],
                    "ContextKeyType": "string",
                }
                for key, value in tags.items()
            ],
        )["EvaluationResults"]
        yield f"the fence, for a VPC {what}", result["EvalDecision"]
