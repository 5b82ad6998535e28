from eks_teardown.model import Resource
from eks_teardown.resources.ec2.base import Ec2Kind, Listing
from eks_teardown.resources.kind import Grant, Item, refs
from eks_teardown.resources.kind_names import ADDRESS, INSTANCE, INTERFACE
from eks_teardown.resources.prices import HOURLY
from eks_teardown.resources.reader import Reader


class Address(Ec2Kind):
    name = ADDRESS
    label = "address"
    id_prefix = "eipalloc"
    listing = Listing("describe_addresses", "Addresses", "AllocationId", page_size=None)
    reads = ("ec2:DescribeAddresses",)
    grants = (Grant(("ec2:ReleaseAddress",), ("ec2:elastic-ip/*",)),)

    def describe(self, reader: Reader, item: Item) -> Resource | None:
        if not item.get("AllocationId"):
            return None
        users = (*refs(INTERFACE, item.get("NetworkInterfaceId")), *refs(INSTANCE, item.get("InstanceId")))
        cost = HOURLY["public IPv4 address"]
        return self.build(reader, item, used_by=users, note=item.get("PublicIp"), hourly_cost=cost)

    def delete(self, reader: Reader, thing: Resource) -> None:
        reader.aws.call("ec2", "release_address", AllocationId=thing.id)
