"""DB subnet groups. One holds nothing: its subnets can be deleted under it."""

from ...cloud import Json, Region
from ...deleting import removed_by
from ...errors import AwsError
from ..ec2.kinds import SUBNET
from ..registry import answers, pick, tag_dict
from .family import CLUSTER, INSTANCE, Kind

rds = answers("rds")
SUBNET_GROUP = Kind(
    "subgrp", "DBSubnetGroup", "DBSubnetGroupName", "DBSubnetGroupNotFoundFault", "DBSubnetGroupAlreadyExists"
)
SUBNET_GROUP.described_by("describe_db_subnet_groups")
removed_by(SUBNET_GROUP.name, "delete_db_subnet_group", "DBSubnetGroupName")


def _placement(aws: Region, ids: list[str]) -> Json:
    try:
        subnets = [SUBNET.get(aws, id) for id in ids]
    except AwsError as error:
        raise AwsError("InvalidSubnet", error.message) from None
    rows = [
        {
            "SubnetIdentifier": subnet.id,
            "SubnetAvailabilityZone": {"Name": subnet.data["AvailabilityZone"]},
            "SubnetStatus": "Active",
        }
        for subnet in subnets
    ]
    return {"VpcId": subnets[0].data["VpcId"], "Subnets": rows}


@rds
def create_db_subnet_group(aws: Region, params: Json) -> Json:
    data = {"SubnetGroupStatus": "Complete", "SupportedNetworkTypes": ["IPV4"]}
    data |= pick(params, "DBSubnetGroupDescription") | _placement(aws, params["SubnetIds"])
    group = SUBNET_GROUP.create(aws, params["DBSubnetGroupName"], data, tag_dict(params.get("Tags")))
    return {"DBSubnetGroup": group.data}


@rds
def modify_db_subnet_group(aws: Region, params: Json) -> Json:
    group, placement = SUBNET_GROUP.named_in(aws, params), _placement(aws, params["SubnetIds"])
    if placement["VpcId"] != group.data["VpcId"]:
        raise AwsError(
            "InvalidParameterValue", "The new Subnets are not in the same Vpc as the existing ones"
        )
    group.data |= pick(params, "DBSubnetGroupDescription") | placement
    return {"DBSubnetGroup": group.data}


@rds
def delete_db_subnet_group(aws: Region, params: Json) -> None:
    group = SUBNET_GROUP.named_in(aws, params)
    users = CLUSTER.all(aws, DBSubnetGroup=group.id)
    users += [
        db
        for db in INSTANCE.all(aws)
        if db.data.get("DBSubnetGroup", {}).get("DBSubnetGroupName") == group.id
    ]
    if users:
        message = f"Cannot delete the subnet group '{group.id}' because {users[0].id} is still using it."
        raise AwsError("InvalidDBSubnetGroupStateFault", message)
    aws.remove(group)
