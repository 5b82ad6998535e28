"""Sets of DHCP options, which several VPCs may share."""

from typing import Any

from ...cloud import ACCOUNT, Json, Region, Thing
from ...deleting import removes
from ..registry import answers
from .kinds import VPC, Kind, in_use

ec2 = answers("ec2")
DHCP_OPTIONS = Kind(
    "dhcp-options",
    "dopt",
    "DhcpOptionsId",
    ("InvalidDhcpOptionID.NotFound", "InvalidDhcpOptionsID.NotFound"),
)
DHCP_OPTIONS.described_by("describe_dhcp_options", "DhcpOptions")
NO_OPTIONS = "default"


@ec2
def create_dhcp_options(aws: Region, params: Json) -> Json:
    settings = [
        {"Key": setting["Key"], "Values": [{"Value": value} for value in setting["Values"]]}
        for setting in params["DhcpConfigurations"]
    ]
    options = DHCP_OPTIONS.create(aws, params, {"DhcpConfigurations": settings, "OwnerId": ACCOUNT})
    return {"DhcpOptions": DHCP_OPTIONS.show(options)}


@ec2
def associate_dhcp_options(aws: Region, params: Json) -> None:
    id = params["DhcpOptionsId"]
    VPC.get(aws, params["VpcId"]).data["DhcpOptionsId"] = (
        id if id == NO_OPTIONS else DHCP_OPTIONS.get(aws, id).id
    )


@ec2
def delete_dhcp_options(aws: Region, params: Json) -> None:
    options = DHCP_OPTIONS.get(aws, params["DhcpOptionsId"])
    if VPC.all(aws, DhcpOptionsId=options.id):
        raise in_use("dhcpOptions", options.id)
    aws.remove(options)


@removes(DHCP_OPTIONS.name)
def _remove(client: Any, options: Thing) -> None:
    for vpc in client.describe_vpcs(Filters=[{"Name": "dhcp-options-id", "Values": [options.id]}])["Vpcs"]:
        client.associate_dhcp_options(DhcpOptionsId=NO_OPTIONS, VpcId=vpc["VpcId"])
    client.delete_dhcp_options(DhcpOptionsId=options.id)
