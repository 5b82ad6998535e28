from dataclasses import replace

from eks_teardown.model import Resource
from eks_teardown.resources.ec2.base import Ec2Kind, Listing, raise_unsuccessful
from eks_teardown.resources.grants import on_any
from eks_teardown.resources.kind import IN_VPC, Item, TerraformType, name_in, ref_if, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import BUCKET, FLOW_LOG, INTERFACE, LOG_GROUP, ROLE, SUBNET, VPC
from eks_teardown.resources.states import States

_WATCHED = {"vpc": VPC, "subnet": SUBNET, "eni": INTERFACE}


class FlowLog(Ec2Kind):
    name = FLOW_LOG
    label = "flow log"
    proof = "the mark; or what it watched was the run's and is gone"
    terraform = (TerraformType("aws_flow_log", plan_scope=IN_VPC),)
    cloudformation = ("AWS::EC2::FlowLog",)
    id_prefix = "fl"
    goes_with = "aws_vpc"
    listing = Listing("describe_flow_logs", "FlowLogs", "FlowLogId")
    may_use = (LOG_GROUP, ROLE, BUCKET)
    taken_by = (VPC,)
    states = States("ec2:FlowLog.FlowLogStatus", delete=("ACTIVE",))
    reads = ("ec2:DescribeFlowLogs",)
    grants = (on_any(("ec2:DeleteFlowLogs",), ("ec2:vpc-flow-log/*",)),)

    def describe(self, reader: Lookup, item: Item) -> Resource:
        watched_id = item.get("ResourceId", "")
        kind = _WATCHED.get(watched_id.partition("-")[0])
        watched = refs(kind, watched_id) if kind else ()
        destination = item.get("LogDestination", "").partition(":log-group:")[2].removesuffix(":*")
        resource = self.build(
            reader,
            item,
            created=item.get("CreationTime"),
            writes_logs=bool(item.get("LogGroupName") or destination),
            vpc=ref_if(VPC, watched_id if kind == VPC else None),
            uses=(
                *refs(LOG_GROUP, item.get("LogGroupName") or destination),
                *refs(BUCKET, item.get("LogDestination", "").partition(":s3:::")[2].partition("/")[0]),
                *refs(ROLE, name_in(item.get("DeliverLogsPermissionArn"))),
            ),
        )
        if reader.may_be_ours(resource):
            return replace(resource, uses=(*resource.uses, *watched))
        # Someone else's, such as a security team's: it records to the very end, and never blocks a delete.
        return replace(resource, follows=watched, after=watched)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        raise_unsuccessful(
            reader.aws.call("ec2", "delete_flow_logs", FlowLogIds=[resource.id]), "DeleteFlowLogs"
        )
