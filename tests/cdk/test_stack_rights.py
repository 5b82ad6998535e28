"""A stack with no service role deletes with our rights. cfn-lint knows what each type's handler asks for."""

from fnmatch import fnmatchcase

import pytest
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from eks_teardown.permissions.functions import reads_of, writes_of
from tests.cdk.test_permissions import LONGEST, actions_in, config

OF_EKSCTL_AND_KARPENTER = {
    "AutoScaling": "AutoScalingGroup",
    "EC2": "EIP EgressOnlyInternetGateway InternetGateway LaunchTemplate NatGateway PlacementGroup Route "
    "RouteTable SecurityGroup SecurityGroupEgress SecurityGroupIngress Subnet SubnetCidrBlock "
    "SubnetRouteTableAssociation VPC VPCCidrBlock VPCEndpoint VPCGatewayAttachment",
    "EKS": "AccessEntry Addon Capability Cluster FargateProfile Nodegroup PodIdentityAssociation",
    "Events": "Rule",
    "IAM": "InstanceProfile ManagedPolicy Policy Role",
    "SQS": "Queue QueuePolicy",
}
WITHHELD = (
    # No role of ours may change a tag or pass a role.
    *("*:*Tags", "iam:TagRole", "iam:UntagRole", "eks:UntagResource", "iam:PassRole"),
    # For features that these stacks do not use.
    *(
        "iam:*UserPolicy",
        "iam:*GroupPolicy",
        "ec2:DetachVpnGateway",
        "managed-fleets:*",
        "vpc-lattice:*",
        "vpce:*",
    ),
    "sso:*",  # Argo CD's capability has an application in Identity Center, which no cluster's name fences
)


@pytest.mark.parametrize("service", OF_EKSCTL_AND_KARPENTER)
def test_the_sweep_has_what_each_delete_handler_asks_for(service):
    settings = config(delete_stacks=True)
    for_members = [one for one in writes_of("sweep", settings, LONGEST) if "aws:CalledVia" in str(one)]
    held = actions_in([*reads_of("sweep", settings, LONGEST), *for_members])
    for name in OF_EKSCTL_AND_KARPENTER[service].split():
        schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", f"AWS::{service}::{name}").schema
        asked = schema["handlers"]["delete"]["permissions"]
        lacking = [one for one in asked if not any(fnmatchcase(action, one) for action in held)]
        assert [one for one in lacking if not any(fnmatchcase(one, rule) for rule in WITHHELD)] == [], name
