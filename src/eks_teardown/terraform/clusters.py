"""The clusters in a state: where each is, and what it refers to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from eks_teardown.config import TagKeys
from eks_teardown.errors import BadInput, quoted
from eks_teardown.model import CLUSTER, Phase, Ref, Resource
from eks_teardown.resources import names
from eks_teardown.resources.eks.cluster import log_groups_of
from eks_teardown.resources.kind import name_in, ref_if, refs
from eks_teardown.terraform.state_resource import StateResource
from eks_teardown.values.names import ClusterName, parse_cluster

_FIELD = "state: an aws_eks_cluster"


@dataclass(frozen=True)
class StateCluster:
    named: ClusterName
    instance: StateResource

    def as_resource(self, keys: TagKeys) -> Resource:
        """As a read would have described it while it lived."""
        one = self.instance
        return Resource(
            kind=CLUSTER,
            id=self.named.name,
            label="cluster",
            arn=one.get("arn"),
            tags={key: one.tag(key) for key in (keys.mark, keys.run) if one.tag(key)},
            created=one.created,
            phase=Phase.CLUSTER,
            vpc=ref_if(names.VPC, one.get("vpc_config.0.vpc_id")),
            uses=tuple(self._footing()),
            facts={
                "issuer": self._issuer,
                "security_group": one.get("vpc_config.0.cluster_security_group_id"),
                "logs": bool(one.each("enabled_cluster_log_types.*")),
            },
        )

    def nodegroups(self, instances: Iterable[StateResource]) -> set[str]:
        """By id: the name of a group that failed may be null."""
        return {one.get("id").partition(":")[2] for one in self._own(instances, "aws_eks_node_group")}

    def refers_to(self, instances: list[StateResource]) -> set[Ref]:
        """Itself or through its node groups, its Fargate profiles and the policies on their roles."""
        found = set(self._footing())
        for one in self._own(instances, "aws_eks_node_group", "aws_eks_fargate_profile"):
            role = one.get("node_role_arn") or one.get("pod_execution_role_arn")
            found.update(refs(names.ROLE, name_in(role)), refs(names.SUBNET, *one.each("subnet_ids.*")))
            found.update(refs(names.LAUNCH_TEMPLATE, *one.each("launch_template.*.id")))
        for one in instances:
            if ref_if(names.ROLE, one.get("role")) in found:
                found.update(refs(names.POLICY, one.get("policy_arn")))
        return found

    def _own(self, instances: Iterable[StateResource], *types: str) -> Iterator[StateResource]:
        for one in instances:
            is_here = not (one.region and self.named.region) or one.region == self.named.region
            if one.type in types and is_here and one.get("id").startswith(f"{self.named.name}:"):
                yield one

    @property
    def _issuer(self) -> str:
        return self.instance.get("identity.0.oidc.0.issuer").removeprefix("https://")

    def _footing(self) -> Iterator[Ref]:
        one = self.instance
        yield from refs(names.VPC, one.get("vpc_config.0.vpc_id"))
        yield from refs(names.SUBNET, *one.each("vpc_config.*.subnet_ids.*"))
        yield from refs(names.SECURITY_GROUP, *one.each("vpc_config.*.security_group_ids.*"))
        yield from refs(names.SECURITY_GROUP, one.get("vpc_config.0.cluster_security_group_id"))
        yield from names.key_refs(one.get("encryption_config.0.provider.0.key_arn"))
        yield from refs(names.LOG_GROUP, *log_groups_of(self.named.name))
        roles = (one.get("role_arn"), one.get("compute_config.0.node_role_arn"))
        yield from refs(names.ROLE, *map(name_in, roles))
        if self._issuer and one.account:
            partition = one.get("arn").split(":")[1]
            yield from refs(
                names.OIDC_PROVIDER, f"arn:{partition}:iam::{one.account}:oidc-provider/{self._issuer}"
            )


def clusters_in(instances: Iterable[StateResource]) -> list[StateCluster]:
    """One for each name and place. Of a deposed one and its replacement, the later counts."""
    found = [_cluster(one) for one in instances if one.type == "aws_eks_cluster"]
    found.sort(key=lambda cluster: created.timestamp() if (created := cluster.instance.created) else 0)
    return sorted({cluster.named: cluster for cluster in found}.values(), key=lambda c: c.named.name)


def _cluster(one: StateResource) -> StateCluster:
    # A create that failed leaves the ARN null.
    name, arn = one.get("name") or one.get("id"), one.get("arn")
    if not (name or arn):
        raise BadInput(f"{_FIELD} has no name, id or ARN.")
    if name and arn and name != name_in(arn):
        raise BadInput(f"{_FIELD} is named {quoted(name)}, but its ARN says {quoted(name_in(arn))}.")
    return StateCluster(parse_cluster(arn or name, _FIELD), one)
