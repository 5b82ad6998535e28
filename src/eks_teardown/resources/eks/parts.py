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


def pod_identities(reader: Lookup, region: str = "", cluster: str = "") -> list[Item]:
    """Returns those of our own cluster, unless another is named."""
    listed = _listed(reader, "pod_identity_associations", "associations", region, cluster)
    ids = (one["associationId"] for one in listed)
    return _described(
        reader, "pod_identity_association", "association", "associationId", ids, region, cluster
    )


def identity_providers(reader: Lookup) -> list[Item]:
    noun, key = "identity_provider_config", "identityProviderConfig"
    return [one["oidc"] for one in _described(reader, noun, key, key, _listed(reader, f"{noun}s", f"{key}s"))]


def _listed(reader: Lookup, nouns: str, key: str, region: str = "", cluster: str = "") -> list[Any]:
    where = {"region": region or reader.aws.place.region, "clusterName": cluster or reader.cluster}
    return reader.items("eks", f"list_{nouns}", key, **where)


def _described(
    reader: Lookup,
    noun: str,
    key: str,
    parameter: str,
    parts: Iterable[Any],
    region: str = "",
    cluster: str = "",
) -> list[Item]:
    where = {"region": region or reader.aws.place.region, "clusterName": cluster or reader.cluster}

    def describe(part: Any) -> Any:
        with unless_gone():
            return reader.aws.call("eks", f"describe_{noun}", **where, **{parameter: part})[key]

    return reader.once(f"each {noun} of {where}", lambda: list(filter(None, map(describe, parts))))
