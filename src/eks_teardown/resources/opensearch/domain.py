"""OpenSearch and Elasticsearch domains. One takes about half an hour to go, and its interfaces longer."""

from collections.abc import Iterable

from eks_teardown.model import DataClass, Deletion, Resource
from eks_teardown.resources import names
from eks_teardown.resources.ec2.network_interface import owners_in_our_subnets
from eks_teardown.resources.grants import opted_in
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import (
    Grant,
    Item,
    TerraformType,
    Unique,
    addresses_in,
    aws_command,
    ref_if,
    refs,
    split_arn,
    tags_of,
)
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.states import States

_BURSTABLE = "burstable search node, priced as t3.small.search"
_STANDARD = "other search node, priced as m6g.large.search"
_EACH_GB = "search storage, each GB, priced as gp3"


class SearchDomain(Indexed):
    name = "es:domain"
    label = "OpenSearch domain"
    proof = "the mark, and only with `search`"
    group = names.NETWORK  # it stays whenever its network must
    prices = {_BURSTABLE: 0.036, _STANDARD: 0.128, _EACH_GB: 0.000167}
    terraform = tuple(
        TerraformType(f"aws_{engine}_domain", "arn", dns=("endpoint",), plan_name="domain_name")
        for engine in ("opensearch", "elasticsearch")
    )
    cloudformation = ("AWS::OpenSearchService::Domain", "AWS::Elasticsearch::Domain")
    interface_description = r"ES ([a-z][a-z0-9-]+)"
    unique = Unique.ID
    data_class = DataClass.SEARCH
    deletion = Deletion.SLOW
    beside_cluster = True
    not_found = ("ResourceNotFoundException",)
    may_use = (names.KEY,)  # its interfaces show what it needs of the network
    states = States(
        "opensearch:DomainStatus.DomainProcessingStatus",
        delete=("Active",),
        wait=("Creating", "Modifying", "UpgradingEngineVersion", "UpdatingServiceSoftware"),
        lasting=("Isolated",),
        leaving=("Deleting",),
    )
    reads = ("es:DescribeDomain", "es:DescribeDomainConfig", "es:ListTags", "tag:GetResources")
    grants = (Grant(("es:DeleteDomain",), ("es:domain/*",), when=opted_in(DataClass.SEARCH)),)

    def named_by_others(self, reader: Lookup) -> Iterable[str]:
        return owners_in_our_subnets(reader, self.name)

    def read(self, reader: Lookup, identifier: str) -> Resource:
        item = reader.aws.call("opensearch", "describe_domain", DomainName=identifier)["DomainStatus"]
        config = reader.aws.call("opensearch", "describe_domain_config", DomainName=identifier)[
            "DomainConfig"
        ]
        network, nodes = item.get("VPCOptions", {}), item.get("ClusterConfig", {})
        storage = nodes.get("InstanceCount", 1) * item.get("EBSOptions", {}).get("VolumeSize", 0)
        logs = (
            one.get("CloudWatchLogsLogGroupArn", "") for one in item.get("LogPublishingOptions", {}).values()
        )
        return self.resource(
            reader,
            identifier,
            tags_of(reader.aws.items("opensearch", "list_tags", "TagList", ARN=item["ARN"])),
            arn=item["ARN"],
            addresses=addresses_in(item, "Endpoint", "EndpointV2", "vpc", "vpcv2"),
            created=config.get("ClusterConfig", {}).get("Status", {}).get("CreationDate"),
            status="Deleting" if item.get("Deleted") else item.get("DomainProcessingStatus"),
            vpc=ref_if(names.VPC, network.get("VPCId")),
            tenant=bool(network),
            uses=(
                *refs(names.SUBNET, *network.get("SubnetIds", ())),
                *refs(names.SECURITY_GROUP, *network.get("SecurityGroupIds", ())),
                *names.key_refs(item.get("EncryptionAtRestOptions", {}).get("KmsKeyId")),
                *refs(names.LOG_GROUP, *(split_arn(arn)[1].removesuffix(":*") for arn in logs)),
            ),
            size=f"{storage} GB" if storage else "",
            hourly_cost=self._compute(nodes) + storage * self.prices[_EACH_GB],
            remedy=aws_command(reader, "opensearch", "delete-domain", "--domain-name", identifier),
        )

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("opensearch", "delete_domain", DomainName=resource.id)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("es", f"domain/{identifier}")

    def _compute(self, nodes: Item) -> float:
        pools = [(nodes.get("InstanceType", ""), nodes.get("InstanceCount", 1))]
        if nodes.get("DedicatedMasterEnabled"):
            pools.append((nodes.get("DedicatedMasterType", ""), nodes.get("DedicatedMasterCount", 0)))
        return float(
            sum(n * self.prices[_BURSTABLE if size.startswith("t") else _STANDARD] for size, n in pools)
        )
