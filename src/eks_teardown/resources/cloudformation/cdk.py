"""What CDK's EKS constructs put in a stack. Their custom resources leave no tag that names it."""

import re

from eks_teardown.model import CLUSTER, DataClass, Resource, ids_among
from eks_teardown.resources.kind import Item
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import INSTANCE, ROLE, VOLUME
from eks_teardown.tags import claims

_IN_THE_CLUSTER = re.compile(r"Custom::AWSCDK-EKS-(HelmChart|Kubernetes(Resource|Patch|ObjectValue))")
_BARRIER = re.compile(r".*KubectlReadyBarrier[0-9A-F]{8}")
_OF_A_DRIVER = ("CSIVolumeName", "kubernetes.io/created-for/pv/name")
_NAMED_BY_CLOUDFORMATION = re.compile(r".+-(?=.*[A-Z])[A-Za-z0-9]{12,13}")


def is_in_the_cluster(member: Item) -> bool:
    """Deleting it runs kubectl or Helm."""
    return bool(_IN_THE_CLUSTER.fullmatch(member["ResourceType"]))


def is_the_barrier(member: Item) -> bool:
    """The barrier is a parameter with a constant value, which only orders the other members."""
    is_a_parameter = member["ResourceType"] == "AWS::SSM::Parameter"
    return is_a_parameter and bool(_BARRIER.fullmatch(member["LogicalResourceId"]))


def is_a_cluster_provider(stack: Resource) -> bool:
    """Every stack with CDK's cluster resource has this one nested in it."""
    return stack.in_stack and "awscdkawseksCluster" in stack.id


def has_a_stacks_role(cluster: Resource) -> bool:
    return any(map(_NAMED_BY_CLOUDFORMATION.fullmatch, ids_among(ROLE, cluster.uses)))


def why_kubectl_may_not_run(reader: Lookup) -> str:
    """A manifest or a chart can take a volume claim with it, and the CSI driver then deletes the volume."""
    for volume in (one for one in reader.of(VOLUME) if _may_be_the_clusters(one, reader) and not one.part_of):
        if reader.marks.holds_in(volume.tags):
            return f"its manifests and charts may take the {volume} with them, which has a hold"
        if not reader.config.deletes(DataClass.VOLUMES):
            return f"it holds data: its manifests and charts may take the {volume}, of the class volumes"
    unread = reader.blind_spot_of(VOLUME)
    return f"could not check that its manifests and charts take no volume: {unread.error}" if unread else ""


def _may_be_the_clusters(volume: Resource, reader: Lookup) -> bool:
    """A driver that was not told its cluster's name writes none. Then only age or a node rules one out."""
    if reader.may_be_ours(volume):
        return True
    is_claimed = any(claim.cluster_in(*tag) for claim in claims.ALL for tag in volume.tags.items())
    if is_claimed or volume.tags.keys().isdisjoint(_OF_A_DRIVER):
        return False
    (cluster,) = reader.of(CLUSTER)
    is_older = volume.created and cluster.created and volume.created < cluster.created
    is_elsewhere = any(one.ref in volume.used_by and one.vpc != cluster.vpc for one in reader.of(INSTANCE))
    return not (is_older or is_elsewhere)
