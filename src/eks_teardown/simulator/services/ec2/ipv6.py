"""The IPv6 blocks that Amazon gives a VPC, and its subnets' shares of them."""

from ipaddress import IPv6Network

from ...cloud import Json, Region, Thing
from ...errors import AwsError
from .kinds import SUBNET

FIELD = "Ipv6CidrBlockAssociationSet"


def blocks(thing: Thing) -> list[str]:
    return [association["Ipv6CidrBlock"] for association in thing.data.get(FIELD, [])]


def _associated(aws: Region, noun: str, block: str, **more: str) -> Json:
    association = {"AssociationId": f"{noun}-cidr-assoc-{aws.cloud.hex(17)}", "Ipv6CidrBlock": block}
    return {FIELD: [{**association, "Ipv6CidrBlockState": {"State": "associated"}, **more}]}


def amazons_block(aws: Region) -> Json:
    """The block is always a /56. Ours come from the range that is reserved for documentation."""
    block = IPv6Network(f"2001:db8:{aws.cloud.hex(4)}:{aws.cloud.hex(2)}00::/56")
    return _associated(aws, "vpc", str(block), Ipv6Pool="Amazon", NetworkBorderGroup=aws.name)


def share_of(aws: Region, vpc: Thing, block: str) -> Json:
    share = IPv6Network(block, strict=False)
    if not any(share.subnet_of(IPv6Network(whole)) for whole in blocks(vpc)):
        raise AwsError("InvalidSubnet.Range", f"The IPv6 CIDR '{block}' is invalid.")
    taken = (one for subnet in SUBNET.all(aws, VpcId=vpc.id) for one in blocks(subnet))
    if any(share.overlaps(IPv6Network(one)) for one in taken):
        raise AwsError("InvalidSubnet.Conflict", f"The IPv6 CIDR '{block}' conflicts with another subnet")
    return _associated(aws, "subnet", str(share))
