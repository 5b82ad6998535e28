"""Add-ons, capabilities, pod identity associations and identity providers."""

from ...cloud import Json, Region, Thing
from ...errors import AwsError
from ..registry import answers, pick
from . import family
from .clusters import start_update
from .family import ADDON, CAPABILITY, IDENTITY_PROVIDER, POD_IDENTITY, add_child, children, get_child, show

eks = answers("eks")
ADDON_VERSION = "v1.0.0-eksbuild.1"
ADDON_NAMES = ("aws-ebs-csi-driver", "coredns", "eks-pod-identity-agent", "kube-proxy", "vpc-cni")


def _delete(aws: Region, kind: str, cluster: str, name: str, seconds: float) -> Thing:
    child = family.child_to_delete(aws, kind, cluster, name)
    child.data["status"] = "DELETING"
    aws.later(seconds, lambda: aws.remove(child))
    return child


@eks
def describe_addon_versions(aws: Region, params: Json) -> Json:
    fits = {"clusterVersion": params.get("kubernetesVersion", "1.33"), "defaultVersion": True}
    versions = [{"addonVersion": ADDON_VERSION, "compatibilities": [fits]}]
    names = [name for name in ADDON_NAMES if params.get("addonName") in (None, name)]
    return {"addons": [{"addonName": name, "addonVersions": versions} for name in names]}


@eks
def create_addon(aws: Region, params: Json) -> Json:
    data = {"status": "ACTIVE", "addonVersion": ADDON_VERSION, "modifiedAt": aws.now()}
    data |= pick(params, "addonName", "addonVersion", "serviceAccountRoleArn", "configurationValues")
    return {"addon": show(add_child(aws, ADDON, params["addonName"], "addonArn", params, data))}


@eks
def list_addons(aws: Region, params: Json) -> Json:
    return {"addons": family.names(children(aws, ADDON, params["clusterName"]))}


@eks
def describe_addon(aws: Region, params: Json) -> Json:
    return {"addon": show(get_child(aws, ADDON, params["clusterName"], params["addonName"]))}


@eks
def update_addon(aws: Region, params: Json) -> Json:
    addon = get_child(aws, ADDON, params["clusterName"], params["addonName"])
    addon.data |= pick(params, "addonVersion", "serviceAccountRoleArn", "configurationValues")
    addon.data["modifiedAt"] = aws.now()
    return {"update": start_update(aws, addon, aws.durations.addon_update, "AddonUpdate")}


@eks
def delete_addon(aws: Region, params: Json) -> Json:
    return {
        "addon": show(
            _delete(aws, ADDON, params["clusterName"], params["addonName"], aws.durations.addon_delete)
        )
    }


@eks
def create_capability(aws: Region, params: Json) -> Json:
    data = {
        "status": "ACTIVE",
        **pick(params, "capabilityName", "type", "roleArn", "deletePropagationPolicy"),
    }
    return {"capability": show(add_child(aws, CAPABILITY, params["capabilityName"], "arn", params, data))}


@eks
def list_capabilities(aws: Region, params: Json) -> Json:
    if not aws.switches.capabilities_offered:
        raise AwsError(
            "AccessDeniedException", "Unable to determine service/operation name to be authorized", 403
        )
    found = children(aws, CAPABILITY, params["clusterName"])
    return {
        "capabilities": [
            pick(one.data, "capabilityName", "arn", "type", "status", "createdAt") for one in found
        ]
    }


@eks
def describe_capability(aws: Region, params: Json) -> Json:
    return {"capability": show(get_child(aws, CAPABILITY, params["clusterName"], params["capabilityName"]))}


@eks
def delete_capability(aws: Region, params: Json) -> Json:
    seconds = aws.durations.capability_delete
    return {
        "capability": show(_delete(aws, CAPABILITY, params["clusterName"], params["capabilityName"], seconds))
    }


@eks
def create_pod_identity_association(aws: Region, params: Json) -> Json:
    id = f"a-{aws.cloud.hex(17)}"
    data = {"associationId": id, "disableSessionTags": False, "modifiedAt": aws.now()}
    data |= pick(params, "namespace", "serviceAccount", "roleArn", "disableSessionTags")
    return {"association": show(add_child(aws, POD_IDENTITY, id, "associationArn", params, data))}


@eks
def list_pod_identity_associations(aws: Region, params: Json) -> Json:
    summary = ("clusterName", "namespace", "serviceAccount", "associationArn", "associationId")
    return {
        "associations": [
            pick(one.data, *summary) for one in children(aws, POD_IDENTITY, params["clusterName"])
        ]
    }


@eks
def describe_pod_identity_association(aws: Region, params: Json) -> Json:
    return {"association": show(get_child(aws, POD_IDENTITY, params["clusterName"], params["associationId"]))}


@eks
def delete_pod_identity_association(aws: Region, params: Json) -> Json:
    association = family.child_to_delete(aws, POD_IDENTITY, params["clusterName"], params["associationId"])
    aws.remove(association)
    return {"association": show(association)}


@eks
def associate_identity_provider_config(aws: Region, params: Json) -> Json:
    data, given = {**params["oidc"], "status": "ACTIVE"}, {**params, "type": "oidc"}
    name = data["identityProviderConfigName"]
    provider = add_child(aws, IDENTITY_PROVIDER, name, "identityProviderConfigArn", given, data)
    del provider.data["createdAt"]
    cluster = family.get_cluster(aws, params["clusterName"])
    update = start_update(aws, cluster, aws.durations.addon_update, "AssociateIdentityProviderConfig")
    return {"update": update, "tags": provider.tags}


@eks
def list_identity_provider_configs(aws: Region, params: Json) -> Json:
    names = family.names(children(aws, IDENTITY_PROVIDER, params["clusterName"]))
    return {"identityProviderConfigs": [{"type": "oidc", "name": name} for name in names]}


@eks
def describe_identity_provider_config(aws: Region, params: Json) -> Json:
    name = params["identityProviderConfig"]["name"]
    provider = get_child(aws, IDENTITY_PROVIDER, params["clusterName"], name)
    return {"identityProviderConfig": {"oidc": show(provider)}}
