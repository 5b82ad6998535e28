"""Routes to the run's peering in the other VPC's tables. They outlive it, and hold their destination."""

from collections.abc import Iterable

from eks_teardown.model import Resource, ref
from eks_teardown.resources.ec2.peering import Peering
from eks_teardown.resources.ec2.route_table import RouteTable
from eks_teardown.resources.ec2.vpc_attachments import own_vpcs
from eks_teardown.resources.kind import Item, Kind, Unique, aws_command
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import VPC

_DESTINATIONS = {
    "DestinationCidrBlock": "--destination-cidr-block",
    "DestinationIpv6CidrBlock": "--destination-ipv6-cidr-block",
    "DestinationPrefixListId": "--destination-prefix-list-id",
}


class PeerRoute(Kind):
    name = "ec2:route"
    label = "route"
    proof = "never deleted"
    in_tag_index = False
    unique = Unique.ID
    reads = ("ec2:DescribeRouteTables", "tag:GetResources")

    def find(self, reader: Lookup) -> Iterable[Resource]:
        links = _the_runs_peerings(reader)
        for table in RouteTable.listing.everything(reader) if links else ():
            routes = [
                route for route in table.get("Routes", ()) if route.get("VpcPeeringConnectionId") in links
            ]
            if routes and not own_vpcs(reader, [ref(VPC, table["VpcId"])]):
                yield from (self._describe(reader, table["RouteTableId"], route) for route in routes)

    def _describe(self, reader: Lookup, table: str, route: Item) -> Resource:
        flag, destination = next((flag, route[key]) for key, flag in _DESTINATIONS.items() if key in route)
        command = aws_command(reader, "ec2", "delete-route", "--route-table-id", table, flag, destination)
        link = route["VpcPeeringConnectionId"]
        return self.resource(
            reader,
            f"{table}/{destination}",
            {},
            suspected=f"it leads to the run's {link}, so the root may make it again",
            spared=f"its table is not the run's, so it stays. `{command}` deletes it",
            delete_command=command,
        )


def _the_runs_peerings(reader: Lookup) -> set[str]:
    """Those that have gone count too, for as long as the tag index or the inventory knows of them."""
    in_state = reader.in_state(Peering.name)
    return {*filter(None, map(Peering().id_in, reader.hints())), *reader.to_go(Peering.name), *in_state}
