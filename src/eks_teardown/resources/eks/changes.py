"""What has been done to a standing cluster, by EKS's own dates.

AWS itself moves the `modifiedAt` of a node group or an add-on, so for those we go by their updates.
"""

from collections.abc import Iterator
from datetime import datetime

from eks_teardown.aws.calls import Aws, unless_gone
from eks_teardown.evidence import Actor, Change
from eks_teardown.resources.eks import parts
from eks_teardown.resources.kind import Item
from eks_teardown.resources.lookup import Lookup

READS = ("eks:ListUpdates", "eks:DescribeUpdate", *parts.READS)
ARNS = ("cluster/{cluster}", *(f"{part}/{{cluster}}/*" for part in ("nodegroup", *parts.TYPES_IN_ARNS)))
_AWS_ITSELF = Actor()
_UPDATES_BY_AWS = ("PlatformVersionUpdate",)
_ADDONS_BY_AWS = ("aws-guardduty-agent",)
_STEPS_OF_A_DESTROY = ("DisassociateIdentityProviderConfig", "DeletionProtectionUpdate")
_SIDE_BY_SIDE = 4


def updates_of_cluster(aws: Aws, cluster: str) -> Iterator[Change]:
    return _updates(aws, cluster, "the cluster", "UpdateClusterVersion", "UpdateClusterConfig")


def updates_of_nodegroup(aws: Aws, cluster: str, name: str) -> Iterator[Change]:
    calls = ("UpdateNodegroupVersion", "UpdateNodegroupConfig")
    return _updates(aws, cluster, f"the node group {name}", *calls, nodegroupName=name)


def changes_of_addons(reader: Lookup, since: datetime) -> Iterator[Change]:
    for addon in parts.addons(reader):
        if (name := addon["addonName"]) in _ADDONS_BY_AWS:
            continue
        what, call = f"the add-on {name}", "UpdateAddon"
        yield Change(addon["createdAt"], "CreateAddon", what)
        if addon.get("status") == "UPDATING" or addon.get("modifiedAt", since) > since:
            with unless_gone():
                yield from _updates(reader.aws, reader.cluster, what, call, call, addonName=name)


def changes_of_access(reader: Lookup) -> Iterator[Change]:
    for entry in parts.access_entries(reader):
        principal = Actor(entry["principalArn"])
        if entry.get("type", "STANDARD") == "STANDARD" and not principal.is_aws:  # the rest are for nodes
            yield _last_of(entry, "AccessEntry", f"the access entry of {principal}")


def changes_of_pod_identities(reader: Lookup) -> Iterator[Change]:
    for item in parts.pod_identities(reader):
        if not item.get("ownerArn"):  # else it is an add-on's own
            yield _last_of(item, "PodIdentityAssociation", f"the pod identity of {item['serviceAccount']}")


def _last_of(item: Item, noun: str, what: str) -> Change:
    last = item.get("modifiedAt", item["createdAt"])
    return Change(last, f"{'Update' if last > item['createdAt'] else 'Create'}{noun}", what)


def _updates(aws: Aws, cluster: str, what: str, upgrade: str, other: str, **part: str) -> Iterator[Change]:
    """`upgrade` and `other` are the calls that begin an update of each sort."""

    def describe(identifier: str) -> Change | None:
        with unless_gone():
            update = aws.call("eks", "describe_update", name=cluster, updateId=identifier, **part)["update"]
            its_type = update.get("type", "")
            call = its_type if its_type.startswith("Associate") else other
            return Change(
                update["createdAt"],
                upgrade if its_type.startswith("Version") else call,
                what,
                under_way=update.get("status") == "InProgress",
                actor=_AWS_ITSELF if its_type in _UPDATES_BY_AWS else None,
                is_undoing=its_type in _STEPS_OF_A_DESTROY,
            )
        return None

    listed = aws.items("eks", "list_updates", "updateIds", name=cluster, **part)
    yield from filter(None, aws.side_by_side(describe, listed, _SIDE_BY_SIDE))
