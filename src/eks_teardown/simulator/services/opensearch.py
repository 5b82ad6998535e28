"""OpenSearch domains. They are slow to go, and their interfaces outlast them."""

from ..cloud import ACCOUNT, Json, Region, Thing
from ..deleting import removed_by
from ..errors import AwsError
from .ec2 import interfaces
from .ec2.kinds import SUBNET
from .registry import answers, drop_tags, pick, tag_dict, tag_list

opensearch = answers("opensearch")
DOMAIN = "opensearch:domain"
removed_by(DOMAIN, "delete_domain", "DomainName")
VERSIONS = ("OpenSearch_1.3", "OpenSearch_2.11", "OpenSearch_2.19")  # a few of AWS's, oldest first


def _get(aws: Region, params: Json) -> Thing:
    name = params.get("DomainName") or params["ARN"].rpartition("/")[2]
    if domain := aws.find(DOMAIN, name):
        return domain
    raise AwsError("ResourceNotFoundException", f"Domain not found: {name}", 409)


@opensearch
def create_domain(aws: Region, params: Json) -> Json:
    name, network = params["DomainName"], params.get("VPCOptions", {})
    if aws.find(DOMAIN, name):
        raise AwsError("ResourceAlreadyExistsException", f"The domain {name} already exists.", 409)
    arn, subnets = aws.arn("es", f"domain/{name}"), network.get("SubnetIds", [])
    data: Json = {"DomainId": f"{ACCOUNT}/{name}", "DomainName": name, "ARN": arn, "ClusterConfig": {}}
    data |= {"Created": True, "Deleted": False, "Processing": False}
    # AWS shows these even when they are off, and Terraform's provider crashes without them.
    data |= {"EBSOptions": {"EBSEnabled": False}, "CognitoOptions": {"Enabled": False}}
    data |= pick(params, "EngineVersion", "ClusterConfig", "EBSOptions", "EncryptionAtRestOptions")
    data |= pick(params, "LogPublishingOptions", "AccessPolicies")
    host = f"{name}.{aws.name}.es.invalid"
    data |= {"Endpoints": {"vpc": f"vpc-{host}"}} if subnets else {"Endpoint": f"search-{host}"}
    if subnets:
        data["VPCOptions"] = {**network, "VPCId": SUBNET.get(aws, subnets[0]).data["VpcId"]}
    domain = aws.add(DOMAIN, name, arn, data, tag_dict(params.get("TagList")))
    for subnet in subnets:
        _plug_in(aws, domain, subnet, network.get("SecurityGroupIds", []))
    return {"DomainStatus": domain.data}


def _plug_in(aws: Region, domain: Thing, subnet: str, groups: list[str]) -> None:
    interface = interfaces.service_interface(aws, subnet, groups, f"ES {domain.id}", "amazon-elasticsearch")

    def let_go() -> None:
        del interface.data["Attachment"]
        interface.data["Status"] = "available"
        aws.later(aws.durations.search_interface_lag, lambda: aws.remove(interface))

    domain.when_gone.append(let_go)


@opensearch
def describe_domain(aws: Region, params: Json) -> Json:
    return {"DomainStatus": _get(aws, params).data}


@opensearch
def describe_domain_config(aws: Region, params: Json) -> Json:
    domain = _get(aws, params)
    status = {"CreationDate": domain.made_at, "UpdateDate": domain.made_at, "State": "Active"}
    return {"DomainConfig": {"ClusterConfig": {"Options": domain.data["ClusterConfig"], "Status": status}}}


def _release(version: str) -> tuple[bool, list[int]]:
    engine, _, number = version.partition("_")
    return engine == "OpenSearch", [int(part) for part in number.split(".")]


@opensearch
def get_compatible_versions(aws: Region, params: Json) -> Json:
    """Any later version counts, where AWS would ask for some upgrades to be made in steps."""
    sources = (
        [_get(aws, params).data.get("EngineVersion", VERSIONS[-1])] if params.get("DomainName") else VERSIONS
    )
    later = {source: [one for one in VERSIONS if _release(one) > _release(source)] for source in sources}
    return {"CompatibleVersions": [{"SourceVersion": one, "TargetVersions": later[one]} for one in sources]}


@opensearch
def list_domain_names(aws: Region, _params: Json) -> Json:
    return {"DomainNames": [{"DomainName": domain.id} for domain in aws.all(DOMAIN)]}


@opensearch
def list_tags(aws: Region, params: Json) -> Json:
    return {"TagList": tag_list(_get(aws, params).tags)}


@answers("opensearch", "add_tags", "remove_tags")
def change_tags(aws: Region, params: Json) -> None:
    tags = _get(aws, params).tags
    tags.update(tag_dict(params.get("TagList")))
    drop_tags(tags, params.get("TagKeys", []))


@opensearch
def delete_domain(aws: Region, params: Json) -> Json:
    domain = _get(aws, params)
    if not domain.data["Deleted"]:
        domain.data |= {"Deleted": True, "Processing": True, "DomainProcessingStatus": "Deleting"}
        aws.later(aws.durations.search_delete, lambda: aws.remove(domain))
    return {"DomainStatus": domain.data}
