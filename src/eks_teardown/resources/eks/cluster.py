from collections.abc import Iterable

from eks_teardown.model import CLUSTER, Deletion, Phase, Ref, Resource, ref
from eks_teardown.resources import names
from eks_teardown.resources.kind import (
    Grant,
    Item,
    Kind,
    TerraformType,
    Unique,
    addresses_in,
    aws_command,
    name_in,
    ref_if,
    refs,
)
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.states import States

_IN_STATE = (
    "name",
    "created_at",
    "role_arn",
    "enabled_cluster_log_types.*",
    "identity.*.oidc.*.issuer",
    "compute_config.*.node_role_arn",
    "encryption_config.*.provider.*.key_arn",
    "vpc_config.*.vpc_id",
    "vpc_config.*.cluster_security_group_id",
    "vpc_config.*.subnet_ids.*",
    "vpc_config.*.security_group_ids.*",
)
_INSIGHTS_LOGS = ("application", "dataplane", "host", "performance", "prometheus")
_CLUSTER = "EKS cluster"


class Cluster(Kind):
    name = CLUSTER
    label = "cluster"
    proof = "the mark, or the operator's confirmation"
    unique = Unique.ID
    deletion = Deletion.SLOW
    not_found = ("ResourceNotFoundException", "ClientException: No cluster found for name")
    prices = {_CLUSTER: 0.1}
    interface_description = r"Amazon EKS (\S+)"
    terraform = (
        TerraformType(
            "aws_eks_cluster",
            None,
            attributes=_IN_STATE,
            dns=("endpoint",),
            plan_name="name",
            protection="deletion_protection",
        ),
    )
    cloudformation = ("AWS::EKS::Cluster", "Custom::AWSCDK-EKS-Cluster")
    stack_actions = ("eks:DeleteCluster",)
    phases = (Phase.CLUSTER,)
    states = States(
        "eks:Cluster.status",
        delete=("ACTIVE",),
        wait=("CREATING", "UPDATING", "PENDING"),
        lasting=("FAILED",),
        leaving=("DELETING",),
    )
    reads = ("eks:DescribeCluster",)
    grants = (Grant(("eks:DeleteCluster",), ("eks:cluster/{cluster}",)),)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        return filter(None, [reader.read(ref(CLUSTER, reader.cluster))])

    def read(self, reader: Lookup, identifier: str) -> Resource:
        item = reader.aws.call("eks", "describe_cluster", name=identifier)["cluster"]
        network = item.get("resourcesVpcConfig", {})
        logging = item.get("logging", {}).get("clusterLogging", ())
        logged = {one for setup in logging if setup.get("enabled") for one in setup.get("types", ())}
        return self.resource(
            reader,
            identifier,
            item.get("tags") or {},
            arn=item.get("arn"),
            created=item.get("createdAt"),
            addresses=addresses_in(item, "endpoint"),
            status=item["status"],
            failed=item["status"] == "FAILED",
            protected=protection_of(item),
            vpc=ref_if(names.VPC, network.get("vpcId")),
            uses=(*regional_footing(item), *iam_footing(item)),
            tenant=True,
            named_after_cluster=True,
            hourly_cost=self.prices[_CLUSTER],
            facts={
                "issuer": issuer_of(item),
                "security_group": network.get("clusterSecurityGroupId"),
                "logs": bool(logged),
                "logs_sign_ins": "authenticator" in logged,
            },
            remedy=aws_command(reader, "eks", "describe-cluster", "--name", identifier),
        )

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("eks", "delete_cluster", name=resource.id)


def log_groups_of(cluster: str) -> tuple[str, ...]:
    """Returns the control plane's group, then those of Container Insights."""
    insights = (f"/aws/containerinsights/{cluster}/{suffix}" for suffix in _INSIGHTS_LOGS)
    return (f"/aws/eks/{cluster}/cluster", *insights)


def protection_of(item: Item) -> str:
    """AWS does not enforce it in every status, so the flag itself is what counts."""
    return "deletion protection" if item.get("deletionProtection") else ""


def issuer_of(item: Item) -> str:
    return str(item.get("identity", {}).get("oidc", {}).get("issuer", "")).removeprefix("https://")


def regional_footing(item: Item) -> tuple[Ref, ...]:
    network = item.get("resourcesVpcConfig", {})
    groups = (*network.get("securityGroupIds", ()), network.get("clusterSecurityGroupId"))
    keys = (setup.get("provider", {}).get("keyArn") for setup in item.get("encryptionConfig") or ())
    return (
        *refs(names.VPC, network.get("vpcId")),
        *refs(names.SUBNET, *network.get("subnetIds", ())),
        *refs(names.SECURITY_GROUP, *groups),
        *(reference for key in keys for reference in names.key_refs(key)),
        *refs(names.LOG_GROUP, *log_groups_of(item["name"])),
    )


def iam_footing(item: Item) -> tuple[Ref, ...]:
    roles = (item.get("roleArn"), item.get("computeConfig", {}).get("nodeRoleArn"))
    _, partition, _, _, account, _ = item["arn"].split(":", 5)
    issuer = issuer_of(item)
    provider = f"arn:{partition}:iam::{account}:oidc-provider/{issuer}" if issuer else None
    return (*refs(names.ROLE, *map(name_in, roles)), *refs(names.OIDC_PROVIDER, provider))
