"""Which roles a cluster's pods assume through EKS Pod Identity."""

from collections.abc import Iterable

from eks_teardown.aws.calls import unless_gone
from eks_teardown.model import Ref, Resource
from eks_teardown.resources.kind import name_in, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import ROLE

POD_IDENTITY_READS = ("eks:ListPodIdentityAssociations", "eks:DescribePodIdentityAssociation")


def roles_of_pods(reader: Lookup, region: str, cluster: str, of_interest: Iterable[Resource]) -> set[Ref]:
    """Each association costs a call, so we ask only if a role of interest can be assumed that way."""
    roles: set[Ref] = set()
    if not any(role.facts["for_pods"] for role in of_interest):
        return roles
    eks = reader.aws.client("eks", region)
    with unless_gone():
        listing = "list_pod_identity_associations"
        for item in reader.aws.items("eks", listing, "associations", region=region, clusterName=cluster):
            with unless_gone():
                ids = {"clusterName": cluster, "associationId": item["associationId"]}
                association = eks.describe_pod_identity_association(**ids)["association"]
                roles.update(refs(ROLE, name_in(association.get("roleArn"))))
    return roles
