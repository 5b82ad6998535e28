"""Access entries and their policies. A cluster that reads only its ConfigMap refuses every call here."""

from ...cloud import ACCOUNT, Json, Region, Thing, role_arn
from ...errors import AwsError
from ..iam.entities import ROLE, USER
from ..registry import answers, pick
from . import family
from .family import ACCESS_ENTRY, get_cluster, in_use, show

eks = answers("eks")
ADMIN_POLICY = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"


def _takes_entries(cluster: Thing) -> bool:
    return bool(cluster.data["accessConfig"]["authenticationMode"] != "CONFIG_MAP")


def _cluster(aws: Region, params: Json) -> Thing:
    cluster = get_cluster(aws, params["clusterName"])
    if not _takes_entries(cluster):
        raise AwsError(
            "InvalidRequestException",
            "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] "
            "to perform this operation.",
        )
    return cluster


def _entry(aws: Region, params: Json) -> Thing:
    if entry := aws.find(ACCESS_ENTRY, f"{_cluster(aws, params).id}/{params['principalArn']}"):
        return entry
    raise AwsError("ResourceNotFoundException", "The specified principalArn could not be found.", 404)


def _add(aws: Region, cluster: Thing, params: Json) -> Thing:
    principal, type = params["principalArn"], params.get("type", "STANDARD")
    _, _, _, _, account, resource = principal.split(":", 5)
    noun, name = resource.partition("/")[0], resource.rpartition("/")[2]
    arn = aws.arn("eks", f"access-entry/{cluster.id}/{noun}/{account}/{name}/{aws.cloud.uuid()}")
    data: Json = {"accessEntryArn": arn, "clusterName": cluster.id, "principalArn": principal, "type": type}
    data |= {"createdAt": aws.now(), "modifiedAt": aws.now()}
    if type == "STANDARD":
        session = f"arn:aws:sts::{account}:assumed-role/{name}/{{{{SessionName}}}}"
        data |= {"username": session if noun == "role" else principal, "kubernetesGroups": []}
    else:
        data |= {"username": "system:node:{{EC2PrivateDNSName}}", "kubernetesGroups": ["system:nodes"]}
    data |= pick(params, "username", "kubernetesGroups")
    return aws.add(ACCESS_ENTRY, f"{cluster.id}/{principal}", arn, data, params.get("tags", {}), policies={})


def _associate(aws: Region, entry: Thing, policy_arn: str, scope: Json) -> Json:
    policy = {"policyArn": policy_arn, "accessScope": {"namespaces": [], **scope}}
    entry.notes["policies"][policy_arn] = policy | {"associatedAt": aws.now(), "modifiedAt": aws.now()}
    return dict(entry.notes["policies"][policy_arn])


def admit_creator(aws: Region, cluster: Thing) -> None:
    if _takes_entries(cluster):
        entry = _add(aws, cluster, {"principalArn": role_arn(aws.cloud.caller)})
        _associate(aws, entry, ADMIN_POLICY, {"type": "cluster"})


def admit_nodes(aws: Region, cluster: Thing, node_role_arn: str) -> None:
    """EKS makes the entry for a managed group's role itself."""
    if _takes_entries(cluster) and not aws.find(ACCESS_ENTRY, f"{cluster.id}/{node_role_arn}"):
        _add(aws, cluster, {"principalArn": node_role_arn, "type": "EC2_LINUX"})


def _is_principal(aws: Region, arn: str) -> bool:
    if not arn.startswith(f"arn:aws:iam::{ACCOUNT}:"):
        return arn.startswith("arn:aws:iam::") and arn.count(":") == 5  # other accounts are not simulated
    known = [thing.arn for entity in (ROLE, USER) for thing in aws.iam.all(entity.kind)]
    return arn in (*known, role_arn(aws.cloud.caller))


@eks
def create_access_entry(aws: Region, params: Json) -> Json:
    cluster = _cluster(aws, params)
    family.refuse_unless_active(cluster)
    if not _is_principal(aws, params["principalArn"]):
        raise AwsError(
            "InvalidParameterException", "The specified principalArn is invalid: invalid principal."
        )
    if aws.find(ACCESS_ENTRY, f"{cluster.id}/{params['principalArn']}"):
        raise in_use("The specified access entry resource is already in use on this cluster.")
    return {"accessEntry": show(_add(aws, cluster, params))}


@eks
def list_access_entries(aws: Region, params: Json) -> Json:
    entries, policy = (
        aws.all(ACCESS_ENTRY, clusterName=_cluster(aws, params).id),
        params.get("associatedPolicyArn"),
    )
    return {
        "accessEntries": [e.data["principalArn"] for e in entries if policy in (None, *e.notes["policies"])]
    }


@eks
def describe_access_entry(aws: Region, params: Json) -> Json:
    return {"accessEntry": show(_entry(aws, params))}


@eks
def delete_access_entry(aws: Region, params: Json) -> None:
    aws.remove(_entry(aws, params))


@eks
def associate_access_policy(aws: Region, params: Json) -> Json:
    entry = _entry(aws, params)
    if entry.data["type"] in ("EC2_LINUX", "EC2_WINDOWS"):
        raise AwsError("InvalidParameterException", f"An entry of type {entry.data['type']} takes no policy.")
    policy = _associate(aws, entry, params["policyArn"], params["accessScope"])
    return {**pick(params, "clusterName", "principalArn"), "associatedAccessPolicy": policy}


@eks
def list_associated_access_policies(aws: Region, params: Json) -> Json:
    policies = list(_entry(aws, params).notes["policies"].values())
    return {**pick(params, "clusterName", "principalArn"), "associatedAccessPolicies": policies}


@eks
def disassociate_access_policy(aws: Region, params: Json) -> None:
    if not _entry(aws, params).notes["policies"].pop(params["policyArn"], None):
        raise AwsError("ResourceNotFoundException", "The specified policyArn could not be found.", 404)
