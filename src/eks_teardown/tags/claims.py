"""Tags by which EKS or a controller says, exactly, that a resource is one cluster's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from eks_teardown.tags.marks import Tags

# Written beside `kubernetes.io/cluster/NAME` by controllers, and not by people.
_CONTROLLER_TAGS = (
    "karpenter.sh/nodepool",
    "karpenter.sh/provisioner-name",
    "karpenter.k8s.aws/ec2nodeclass",
    "kubernetes.io/service-name",
    "ebs.csi.aws.com/cluster",
    "eks:eni:owner",
)


@dataclass(frozen=True)
class ClaimTag:
    by: str
    key: str
    value: str = "{cluster}"
    only_controllers_write_it: bool = True

    def pair(self, cluster: str) -> tuple[str, str]:
        return self.key.format(cluster=cluster), self.value.format(cluster=cluster)

    def is_on(self, tags: Tags, cluster: str) -> bool:
        key, value = self.pair(cluster)
        return tags.get(key) == value

    def cluster_in(self, key: str, value: str) -> str | None:
        """The cluster that one tag claims a resource for, if it is this sort of tag."""
        return next(
            (name for name in (value, key.rpartition("/")[2]) if self.pair(name) == (key, value)), None
        )

    def in_words(self, cluster: str) -> str:
        return f"claimed by {self.by} with the tag {'='.join(self.pair(cluster))}"

    def shows_a_controller(self, tags: Tags) -> bool:
        return self.only_controllers_write_it or any(key in tags for key in _CONTROLLER_TAGS)


EKS = ClaimTag("EKS", "aws:eks:cluster-name")
NODEGROUP_OF = ClaimTag("EKS", "eks:cluster-name")
COMPUTE = ClaimTag("Karpenter or Auto Mode", "eks:eks-cluster-name")
KARPENTER = ClaimTag("Karpenter", "karpenter.k8s.aws/cluster")
CNI = ClaimTag("the VPC CNI", "cluster.k8s.amazonaws.com/name")
LOAD_BALANCING = ClaimTag("the load balancer controller", "elbv2.k8s.aws/cluster")
EBS_CSI = ClaimTag("the EBS CSI driver", "ebs.csi.aws.com/cluster-name")
EKSCTL = ClaimTag("eksctl", "alpha.eksctl.io/cluster-name", only_controllers_write_it=False)
OWNED = ClaimTag("Kubernetes", "kubernetes.io/cluster/{cluster}", "owned", only_controllers_write_it=False)
LEGACY = ClaimTag("Kubernetes", "KubernetesCluster", only_controllers_write_it=False)

ALL = (EKS, NODEGROUP_OF, COMPUTE, KARPENTER, CNI, LOAD_BALANCING, EBS_CSI, EKSCTL, OWNED, LEGACY)

# A root puts these on a VPC or its subnets, so that a cluster can find them. They prove nothing.
_ON_NETWORKS = (OWNED, replace(OWNED, value="shared"), EKSCTL, LEGACY)
_DISCOVERY = (ClaimTag("Karpenter", "karpenter.sh/discovery", only_controllers_write_it=False),)


def networks_clusters(network: Sequence[Tags]) -> dict[str, str]:
    """Returns the clusters that a VPC and its subnets are tagged for, each with one such tag as KEY=VALUE.

    Karpenter's tag counts only where there is no other, as its value need not be a cluster's name.
    """
    pairs = sorted({pair for tags in network for pair in tags.items()})

    def named_by(family: Sequence[ClaimTag]) -> dict[str, str]:
        return {name: "=".join(pair) for pair in pairs for tag in family if (name := tag.cluster_in(*pair))}

    return named_by(_ON_NETWORKS) or named_by(_DISCOVERY)
