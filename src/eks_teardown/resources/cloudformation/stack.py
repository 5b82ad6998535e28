"""CloudFormation stacks. A member is left to its stack, and the stack goes only on opt-in."""

from collections.abc import Iterable
from dataclasses import replace

from eks_teardown import claims
from eks_teardown.model import CLUSTER, NODEGROUP, STACK, Ref, Resource, ref
from eks_teardown.resources import kind_names as names
from eks_teardown.resources.kind import Fence, Grant, Item, Kind, aws_command, ref_if, tags_of
from eks_teardown.resources.reader import Reader

_MEMBERS = {
    "AWS::AutoScaling::AutoScalingGroup": names.SCALING_GROUP,
    "AWS::EC2::EgressOnlyInternetGateway": names.EGRESS_GATEWAY,
    "AWS::EC2::EIP": names.ADDRESS,
    "AWS::EC2::FlowLog": names.FLOW_LOG,
    "AWS::EC2::Instance": names.INSTANCE,
    "AWS::EC2::InternetGateway": names.INTERNET_GATEWAY,
    "AWS::EC2::LaunchTemplate": names.LAUNCH_TEMPLATE,
    "AWS::EC2::NatGateway": names.NAT_GATEWAY,
    "AWS::EC2::NetworkAcl": names.NETWORK_ACL,
    "AWS::EC2::RouteTable": names.ROUTE_TABLE,
    "AWS::EC2::SecurityGroup": names.SECURITY_GROUP,
    "AWS::EC2::SecurityGroupEgress": "ec2:security-group-rule",
    "AWS::EC2::SecurityGroupIngress": "ec2:security-group-rule",
    "AWS::EC2::Subnet": names.SUBNET,
    "AWS::EC2::VPC": names.VPC,
    "AWS::EC2::VPCEndpoint": names.ENDPOINT,
    "AWS::EC2::Volume": names.VOLUME,
    "AWS::EKS::Cluster": CLUSTER,
    "AWS::EKS::FargateProfile": names.FARGATE_PROFILE,
    "AWS::EKS::Nodegroup": NODEGROUP,
    "AWS::IAM::InstanceProfile": names.INSTANCE_PROFILE,
    "AWS::IAM::ManagedPolicy": names.POLICY,
    "AWS::IAM::OIDCProvider": names.OIDC_PROVIDER,
    "AWS::IAM::Role": names.ROLE,
    "AWS::KMS::Alias": names.ALIAS,
    "AWS::KMS::Key": names.KEY,
    "AWS::Logs::LogGroup": names.LOG_GROUP,
}
_DATA = ("AWS::RDS::DB", "AWS::S3::Bucket", "AWS::EFS::FileSystem", "AWS::DynamoDB::", "AWS::FSx::")
_ARNS = ("cloudformation:stack/*/*",)
# A stack with no service role deletes its members with our rights. These are what eksctl's stacks hold.
_FOR_MEMBERS = (
    "autoscaling:DeleteAutoScalingGroup",
    "autoscaling:UpdateAutoScalingGroup",
    "autoscaling:DescribeScalingActivities",
    "ec2:DeleteInternetGateway",
    "ec2:DetachInternetGateway",
    "ec2:DeleteEgressOnlyInternetGateway",
    "ec2:DeleteLaunchTemplate",
    "ec2:DeleteNatGateway",
    "ec2:DeleteRoute",
    "ec2:DeleteRouteTable",
    "ec2:DisassociateRouteTable",
    "ec2:DeleteSecurityGroup",
    "ec2:RevokeSecurityGroupEgress",
    "ec2:RevokeSecurityGroupIngress",
    "ec2:DeleteSubnet",
    "ec2:DeleteVpc",
    "ec2:DeleteVpcEndpoints",
    "ec2:ReleaseAddress",
    "eks:DeleteCluster",
    "eks:DeleteFargateProfile",
    "eks:DeleteNodegroup",
    "iam:DeleteInstanceProfile",
    "iam:RemoveRoleFromInstanceProfile",
    "iam:DeletePolicy",
    "iam:DeleteRole",
    "iam:DeleteRolePolicy",
    "iam:DetachRolePolicy",
)


class Stack(Kind):
    name = STACK
    label = "stack"
    proof = "the mark or eksctl's claim, and only with `delete_stacks`"
    claims = (claims.EKSCTL,)
    # These bear no tag that names their stack.
    may_use = (*names.IAM, names.KEY, names.ALIAS, names.LAUNCH_TEMPLATE)
    reads = (
        "cloudformation:DescribeStacks",
        "cloudformation:ListStacks",
        "cloudformation:ListStackResources",
    )
    grants = (
        Grant(("cloudformation:DeleteStack",), _ARNS, when=lambda config: config.delete_stacks),
        Grant(
            ("cloudformation:UpdateTerminationProtection",),
            _ARNS,
            when=lambda config: config.lift_termination_protection,
        ),
        Grant(_FOR_MEMBERS, ("*",), Fence.STACK, when=lambda config: config.delete_stacks),
    )

    def find(self, reader: Reader) -> Iterable[Resource]:
        for item in reader.items("cloudformation", "describe_stacks", "Stacks"):
            listed = self._describe(reader, item)
            if listed and not reader.may_be_ours(listed):
                yield listed
            elif listed and (
                ours := reader.read(listed.ref)
            ):  # the listing leaves termination protection out
                yield _with_members(ours, reader)

    def read(self, reader: Reader, identifier: str) -> Resource | None:
        items = reader.aws.items("cloudformation", "describe_stacks", "Stacks", StackName=identifier)
        return self._describe(reader, items[0]) if items else None

    def delete(self, reader: Reader, thing: Resource) -> None:
        client = reader.aws.client("cloudformation")
        if thing.facts["protected"]:
            client.update_termination_protection(StackName=thing.arn, EnableTerminationProtection=False)
        client.delete_stack(StackName=thing.arn)

    def _describe(self, reader: Reader, item: Item) -> Resource | None:
        name, status, config = item["StackName"], item["StackStatus"], reader.config
        if status == "DELETE_COMPLETE":
            return None
        protected = bool(item.get("EnableTerminationProtection"))
        commands = [
            aws_command(reader, "cloudformation", *action, "--stack-name", name)
            for action in (["delete-stack"], ["wait", "stack-delete-complete"])
        ]
        if protected:
            lift = (
                "update-termination-protection",
                "--no-enable-termination-protection",
                "--stack-name",
                name,
            )
            commands.insert(0, aws_command(reader, "cloudformation", *lift))
        blocked = protected and config.delete_stacks and not config.lift_termination_protection
        parent = item.get("ParentId", "").split("/")
        return self.resource(
            reader,
            name,
            tags_of(item.get("Tags")),
            arn=item["StackId"],
            unique_id=item["StackId"],
            created=item.get("CreationTime"),
            status=status,
            leaving=status == "DELETE_IN_PROGRESS",
            note=item.get("StackStatusReason"),
            part_of=ref_if(STACK, parent[1] if len(parent) > 1 else None),
            protected="termination protection, and lift_termination_protection is not set" if blocked else "",
            spared="" if config.delete_stacks else "stacks go only with delete_stacks = true",
            holds_name=True,
            facts={"protected": protected},
            remedy=" && ".join(commands),
        )


def _with_members(stack: Resource, reader: Reader) -> Resource:
    listed = reader.aws.items(
        "cloudformation", "list_stack_resources", "StackResourceSummaries", StackName=stack.arn
    )
    members = [m for m in listed if m.get("PhysicalResourceId") and m["ResourceStatus"] != "DELETE_COMPLETE"]
    data = next(
        (m for m in members if m["ResourceType"].startswith(_DATA) and "Group" not in m["ResourceType"]), None
    )
    spared = f"it holds data: {data['ResourceType']} {data['PhysicalResourceId']}" if data else ""
    touched = {part: m["LastUpdatedTimestamp"] for m in members if (part := _member_ref(m, reader.cluster))}
    # eksctl's other stacks import from the cluster's, which CloudFormation therefore deletes last.
    main = f"eksctl-{reader.cluster}-cluster"
    uses = (ref(STACK, main),) if stack.claim and stack.id != main else ()
    facts = {**stack.facts, "touched": touched}
    return replace(stack, parts=tuple(touched), uses=uses, spared=stack.spared or spared, facts=facts)


def _member_ref(member: Item, cluster: str) -> Ref:
    kind, identifier = _MEMBERS.get(member["ResourceType"]), member["PhysicalResourceId"]
    if kind in (NODEGROUP, names.FARGATE_PROFILE):
        identifier = identifier.removeprefix(f"{cluster}/").removeprefix(f"{cluster}|")
    return ref(kind, identifier) if kind else ""
