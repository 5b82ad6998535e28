"""Network interfaces. One that is attached, or that a service manages, is waited for and never forced."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from eks_teardown.model import CLUSTER, NODEGROUP, Phase, Ref, Resource, ids_among, ref
from eks_teardown.resources import names
from eks_teardown.resources.ec2.base import WITH_MANAGED, Ec2Kind, Listing, footing
from eks_teardown.resources.ec2.nat_gateway import NatGateway
from eks_teardown.resources.grants import on_any
from eks_teardown.resources.kind import Item, TerraformType, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.states import States
from eks_teardown.tags import claims

_LAMBDA_LETS_GO, _OTHERS_LET_GO = 45 * 60, 20 * 60  # seconds, by public reports
_OF_A_FUNCTION = re.compile(r"AWS Lambda VPC ENI-(.+?)(?:-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})?")
# These only carry traffic. A function shows in its key's grants.
_WITHOUT_DATA = ("lambda", "nat_gateway", "natGateway", "transit_gateway", "trunk", "branch")
_OF_PODS = re.compile(r"aws-K8S-(i-\w+)|aws-k8s-(?:trunk|branch)-eni")


class NetworkInterface(Ec2Kind):
    name = names.INTERFACE
    label = "network interface"
    proof = (
        "the mark; a claim; the VPC CNI left it detached, in a security group or subnet that is going; "
        "Lambda left it detached, and all its groups are going; "
        "or detached and unmanaged, if its subnet and all its groups are going"
    )
    terraform = (TerraformType("aws_network_interface"),)
    claims = (claims.CNI, claims.COMPUTE, claims.OWNED)
    phases = (Phase.LEFTOVER, Phase.EARLY)
    id_prefix = "eni"
    listing = Listing(
        "describe_network_interfaces", "NetworkInterfaces", "NetworkInterfaceId", params=WITH_MANAGED
    )
    may_use = (names.NETWORK, names.ADDRESS)
    taken_by = (NODEGROUP, CLUSTER)
    states = States(
        "ec2:NetworkInterface.Status",
        delete=("available",),
        wait=("attaching", "detaching"),
        lasting=("associated", "in-use"),  # it goes with what holds it, or is left to AWS
    )
    reads = ("ec2:DescribeNetworkInterfaces",)
    # The CNI names its cluster in a tag only when it has been told the name.
    grants = (on_any(("ec2:DeleteNetworkInterface",), ("ec2:network-interface/*",)),)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        gateways = _nat_gateways_by_interface(reader)
        instances = {instance.ref for instance in reader.of(names.INSTANCE)}
        of_nodegroups = {part for nodegroup in reader.of(NODEGROUP) for part in nodegroup.parts}
        for resource in super().find(reader):
            if owner := gateways.get(resource.id):
                yield replace(resource, part_of=owner, follows=_subnet_of(resource), tenant=False)
            elif kind := resource.facts["of_kind"]:
                yield _of_an_unnamed_owner(resource, reader.of(kind), reader)
            elif resource.facts["abandoned"]:
                yield _as_abandoned(resource)
            elif resource.facts["of_pods"] and not resource.part_of:
                yield _as_orphan(resource, reader, instances)
            elif resource.facts["anonymous"] and (groups := of_nodegroups.intersection(resource.uses)):
                yield replace(resource, follows=tuple(groups), phase=Phase.EARLY)
            elif resource.facts["unmanaged"] and not (resource.part_of or reader.may_be_ours(resource)):
                yield _as_stray(resource)
            else:
                yield resource

    def describe(self, reader: Lookup, item: Item) -> Resource:
        description, attachment = item.get("Description") or "", item.get("Attachment") or {}
        instance = refs(names.INSTANCE, attachment.get("InstanceId"))
        goes_with_instance = attachment.get("DeleteOnTermination") or attachment.get("DeviceIndex") == 0
        service = _owner_in(description)
        # An instance of another account is in no listing of ours, which must not pass for "gone".
        ours_to_see = attachment.get("InstanceOwnerId") in (None, reader.aws.place.account)
        whole = instance[0] if instance and goes_with_instance and ours_to_see else service
        is_our_account = item.get("OwnerId") in (None, reader.aws.place.account)
        is_lambdas = item.get("InterfaceType") == "lambda" or description.startswith("AWS Lambda VPC ENI")
        is_detached = item["Status"] == "available"
        # Lambda detaches one that it cannot delete, as when the function's role went first.
        is_abandoned = is_lambdas and is_detached and is_our_account
        lingers = not is_abandoned and (is_lambdas or not is_detached or bool(item.get("RequesterManaged")))
        lets_go = _LAMBDA_LETS_GO if is_lambdas else _OTHERS_LET_GO if is_detached else 0
        of_pods = _OF_PODS.fullmatch(description)
        resource = self.build(
            reader,
            item,
            note=_whose(item),
            uses=footing(item),
            used_by=instance,
            part_of=whole,
            follows=refs(names.SUBNET, item.get("SubnetId")) if whole else (),
            lingers=lingers,
            lingers_for=lets_go if lingers else 0,
            may_need=(names.ROLE,) if is_lambdas and lingers else (),  # Lambda removes it as that role
            owner_may_need=(names.KEY,) if _is_of_an_unread_service(item, whole) else (),
            tenant=not service.startswith((names.NAT_GATEWAY, names.ENDPOINT)),
            facts={
                "public": bool(item.get("Association", {}).get("PublicIp")),
                "addresses": [
                    *(one.get("PrivateIpAddress") for one in (item, *item.get("PrivateIpAddresses", ()))),
                    *(one.get("Ipv6Address") for one in item.get("Ipv6Addresses", ())),
                    *(one.get("Ipv4Prefix") for one in item.get("Ipv4Prefixes", ())),
                    *(one.get("Ipv6Prefix") for one in item.get("Ipv6Prefixes", ())),
                ],
                "of_kind": _kind_in(description) if item.get("RequesterManaged") and is_our_account else "",
                "function": named[1] if (named := _OF_A_FUNCTION.fullmatch(description)) else "",
                "abandoned": is_abandoned,
                "of_pods": bool(of_pods),
                "node": of_pods and of_pods[1],
                "unmanaged": is_our_account
                and not (is_lambdas or item.get("RequesterManaged") or item.get("Association"))
                and (item["Status"] == "available" or bool(instance)),
                "anonymous": not (description or item.get("TagSet") or lingers),
            },
        )
        if service == ref(CLUSTER, reader.cluster):
            return replace(resource, claim=f"EKS made it for {reader.cluster}", controlled=True)
        return resource

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("ec2", "delete_network_interface", NetworkInterfaceId=resource.id)


def owners_in_our_subnets(reader: Lookup, kind: str) -> set[str]:
    """A kind that is never listed must read these, or a stranger's would pass for gone."""
    ours = {subnet.ref for subnet in reader.ours(names.SUBNET)}
    attached = (
        i for i in reader.of(names.INTERFACE) if i.status != "available" and ours.intersection(i.uses)
    )
    return set(ids_among(kind, (i.part_of for i in attached)))


@cache
def _descriptions() -> list[tuple[re.Pattern[str], str]]:
    return [
        (re.compile(k.interface_description), k.name) for k in kinds().values() if k.interface_description
    ]


def _owner_in(description: str) -> Ref:
    matches = ((pattern.fullmatch(description), kind) for pattern, kind in _descriptions())
    return next((ref(kind, match[1]) for match, kind in matches if match and match.lastindex), "")


def _kind_in(description: str) -> str:
    """Some services say only that it is one of theirs."""
    return next(
        (kind for form, kind in _descriptions() if not form.groups and form.fullmatch(description)), ""
    )


def _of_an_unnamed_owner(resource: Resource, candidates: list[Resource], reader: Lookup) -> Resource:
    """Its owner has the same security groups. Of several, a stranger's wins. With none, it is going."""
    groups = sorted(used for used in resource.uses if used.startswith(f"{names.SECURITY_GROUP} "))
    owners = sorted((c for c in candidates if c.facts["interface_groups"] == groups), key=reader.may_be_ours)
    return replace(resource, part_of=owners[0].ref if owners else "", follows=_subnet_of(resource))


def _is_of_an_unread_service(item: Item, owner: Ref) -> bool:
    """A service attached it for itself, or to an instance of its own account."""
    attached_by = (item.get("Attachment") or {}).get("InstanceOwnerId")
    is_a_services = item.get("RequesterManaged") or attached_by not in (None, item.get("OwnerId"))
    is_read = owner or _kind_in(item.get("Description") or "")
    is_idle = item["Status"] == "available" or item.get("InterfaceType") in _WITHOUT_DATA
    return bool(is_a_services and not (is_read or is_idle))


def _whose(item: Item) -> str:
    words = [item.get("Description"), f"in account {item.get('OwnerId')}"]
    if item.get("RequesterManaged") and item.get("RequesterId"):
        words.append(f"managed by {item['RequesterId']}")
    return ", ".join(filter(None, words))


def _nat_gateways_by_interface(reader: Lookup) -> dict[str, Ref]:
    """Deleted gateways count too: they stay listed for a while, and their interfaces may outlast them."""
    return {
        address["NetworkInterfaceId"]: ref(names.NAT_GATEWAY, gateway["NatGatewayId"])
        for gateway in NatGateway.listing.everything(reader)
        for address in gateway.get("NatGatewayAddresses", ())
        if address.get("NetworkInterfaceId")
    }


def _subnet_of(resource: Resource) -> tuple[Ref, ...]:
    return tuple(used for used in resource.uses if used.startswith(f"{names.SUBNET} "))


def _as_stray(resource: Resource) -> Resource:
    """A stray is another CNI's, such as Cilium's. One that is attached must wait for its instance to go."""
    leaders = (*(used for used in resource.uses if used != resource.vpc), *resource.used_by)
    phase = Phase.LEFTOVER if resource.used_by else Phase.EARLY
    return replace(resource, follows=leaders, follows_all=True, phase=phase)


def _as_abandoned(resource: Resource) -> Resource:
    """Only functions with these very groups could share it, so its subnet may be anyone's."""
    groups = tuple(used for used in resource.uses if used.startswith(f"{names.SECURITY_GROUP} "))
    return replace(resource, follows=groups, follows_all=True, phase=Phase.EARLY)


def _as_orphan(resource: Resource, reader: Lookup, instances: set[Ref]) -> Resource:
    """A pod interface belongs to its node while that lives, and then to what it stands in."""
    node = resource.facts["node"] or resource.tags.get("node.k8s.amazonaws.com/instance_id")
    if nodes := instances.intersection((*resource.used_by, *refs(names.INSTANCE, node))):
        return replace(resource, follows=tuple(nodes), used_by=tuple(nodes))
    leaders = [used for used in resource.uses if used != resource.vpc]
    cluster = reader.own_cluster
    if cluster and resource.vpc == cluster.vpc:
        its_group = refs(names.SECURITY_GROUP, cluster.security_group)
        if resource.claim or any(group in resource.uses for group in its_group):
            leaders.append(cluster.ref)
    return replace(resource, follows=tuple(leaders), phase=Phase.EARLY)
