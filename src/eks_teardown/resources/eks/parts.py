"""A cluster's add-ons, access entries and the like, as EKS describes them. Each costs a call."""

from collections.abc import Iterable
from typing import Any

from eks_teardown.aws.calls import unless_gone
from eks_teardown.resources.kind import Item
from eks_teardown.resources.lookup import Lookup

READS = (
    "eks:ListAddons",
    "eks:DescribeAddon",
    "eks:DescribeAccessEntry",
    "eks:ListIdentityProviderConfigs",
    "eks:DescribeIdentityProviderConfig",
)
# These also tell which roles other clusters use.
READS_OF_ANY = (
    "eks:ListAccessEntries",
    "eks:ListPodIdentityAssociations",
    "eks:DescribePodIdentityAssociation",
)
TYPES_IN_ARNS = ("addon", "access-entry", "identityproviderconfig")  # those that `READS` name
_WITHOUT_ENTRIES = ("InvalidRequestException",)  # a cluster that reads only its ConfigMap


def addons(reader: Lookup) -> list[Item]:
    return _described(reader, "addon", "addon", "addonName", _listed(reader, "addons", "addons"))


def access_entries(reader: Lookup) -> list[Item]:
    principals = []
    with unless_gone(_WITHOUT_ENTRIES):
        principals = _listed(reader, "access_entries", "accessEntries")
    return _described(reader, "access_entry", "accessEntry", "principalArn", principals)


def pod_identities(reader: Lookup) -> list[Item]:
    ids = (one["associationId"] for one in _listed(reader, "pod_identity_associations", "associations"))
    return _described(reader, "pod_identity_association", "association", "associationId", ids)


def identity_providers(reader: Lookup) -> list[Item]:
    noun, key = "identity_provider_config", "identityProviderConfig"
    return [one["oidc"] for one in _described(reader, noun, key, key, _listed(reader, f"{noun}s", f"{key}s"))]


def _listed(reader: Lookup, nouns: str, key: str) -> list[Any]:
    return reader.items("eks", f"list_{nouns}", key, clusterName=reader.cluster)


def _described(reader: Lookup, noun: str, key: str, parameter: str, parts: Iterable[Any]) -> list[Item]:
    def describe(part: Any) -> Any:
        with unless_gone():
            params = {"clusterName": reader.cluster, parameter: part}
            return reader.aws.call("eks", f"describe_{noun}", **params)[key]

    return reader.once(f"each {noun}", lambda: list(filter(None, map(describe, parts))))
