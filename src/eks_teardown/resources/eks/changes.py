"""What has been done to a standing cluster, by EKS's own dates.

AWS itself moves the `modifiedAt` of a node group or an add-on, so for those we go by their updates.
"""

from collections.abc import Iterator
from datetime import datetime

from eks_teardown.aws.calls import Aws, unless_gone
from eks_teardown.evidence import Actor, Change

READS = (
    "eks:ListUpdates",
    "eks:DescribeUpdate",
    "eks:ListAddons",
    "eks:DescribeAddon",
    "eks:DescribeAccessEntry",
)
ARNS = ("cluster/{cluster}", *(f"{part}/{{cluster}}/*" for part in ("nodegroup", "addon", "access-entry")))
# These also tell which roles other clusters use.
READS_OF_ANY = (
    "eks:ListAccessEntries",
    "eks:ListPodIdentityAssociations",
    "eks:DescribePodIdentityAssociation",
)
_AWS_ITSELF = Actor()
_UPDATES_BY_AWS = ("PlatformVersionUpdate",)
_ADDONS_BY_AWS = ("aws-guardduty-agent",)
_STEPS_OF_A_DESTROY = ("DisassociateIdentityProviderConfig", "DeletionProtectionUpdate")
_WITHOUT_ENTRIES = ("InvalidRequestException",)  # a cluster that reads only its ConfigMap
_SIDE_BY_SIDE = 4


def updates_of_cluster(aws: Aws, cluster: str) -> Iterator[Change]:
    return _updates(aws, cluster, "the cluster", "UpdateClusterVersion", "UpdateClusterConfig")


def updates_of_nodegroup(aws: Aws, cluster: str, name: str) -> Iterator[Change]:
    calls = ("UpdateNodegroupVersion", "UpdateNodegroupConfig")
    return _updates(aws, cluster, f"the node group {name}", *calls, nodegroupName=name)


def changes_of_addons(aws: Aws, cluster: str, since: datetime) -> Iterator[Change]:
    for name in aws.items("eks", "list_addons", "addons", clusterName=cluster):
        if name in _ADDONS_BY_AWS:
            continue
        with unless_gone():
            addon = aws.call("eks", "describe_addon", clusterName=cluster, addonName=name)["addon"]
            what = f"the add-on {name}"
            yield Change(addon["createdAt"], "CreateAddon", what)
            if addon.get("status") == "UPDATING" or addon.get("modifiedAt", since) > since:
                yield from _updates(aws, cluster, what, "UpdateAddon", "UpdateAddon", addonName=name)


def changes_of_access(aws: Aws, cluster: str) -> Iterator[Change]:
    principals = []
    with unless_gone(_WITHOUT_ENTRIES):
        principals = aws.items("eks", "list_access_entries", "accessEntries", clusterName=cluster)
    for principal in (actor for actor in map(Actor, principals) if not actor.is_aws):
        with unless_gone():
            reply = aws.call("eks", "describe_access_entry", clusterName=cluster, principalArn=principal.arn)
            if reply["accessEntry"].get("type", "STANDARD") == "STANDARD":  # the rest are for nodes
                yield _last_of(reply["accessEntry"], "AccessEntry", f"the access entry of {principal}")


def changes_of_pod_identities(aws: Aws, cluster: str) -> Iterator[Change]:
    for listed in aws.items("eks", "list_pod_identity_associations", "associations", clusterName=cluster):
        if listed.get("ownerArn"):  # an add-on's own
            continue
        with unless_gone():
            ids = {"clusterName": cluster, "associationId": listed["associationId"]}
            item = aws.call("eks", "describe_pod_identity_association", **ids)["association"]
            yield _last_of(item, "PodIdentityAssociation", f"the pod identity of {item['serviceAccount']}")


def _last_of(item: dict[str, datetime], noun: str, what: str) -> Change:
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
