import shlex
from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.model import Resource, ref
from eks_teardown.resources.iam.base import Candidate, IamKind
from eks_teardown.resources.iam.use import is_of_eks
from eks_teardown.resources.kind import Fence, Grant, TerraformType, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import OIDC_PROVIDER

_DELETE = ("iam:DeleteOpenIDConnectProvider",)


class OidcProvider(IamKind):
    name = OIDC_PROVIDER
    label = "OIDC provider"
    proof = "the mark, or the cluster's own issuer"
    terraform = (
        TerraformType("aws_iam_openid_connect_provider", plan_name="url", plan_name_from="aws_eks_cluster"),
    )
    ignores_case = False
    cloudformation = ("AWS::IAM::OIDCProvider", "Custom::AWSCDKOpenIdConnectProvider")
    goes_with = "aws_eks_cluster"
    reads = ("iam:ListOpenIDConnectProviders", "iam:GetOpenIDConnectProvider")
    grants = (
        Grant(_DELETE, ("iam:oidc-provider/*",)),
        Grant(_DELETE, ("iam:oidc-provider/oidc.eks.{region}.*",), Fence.CODE),
    )

    def find(self, reader: Lookup) -> Iterable[Resource]:
        items = reader.items("iam", "list_open_id_connect_providers", "OpenIDConnectProviderList")
        candidates = (Candidate(item["Arn"], item["Arn"], item["Arn"]) for item in items)
        issuer = cluster.issuer if (cluster := reader.own_cluster) else None
        for arn in sorted(self.worth_reading(reader, candidates)):
            if resource := reader.read(ref(self.name, arn)):
                is_its_own = _issuer_in(arn) == issuer
                claim = f"it is the issuer of this very {reader.cluster}"
                yield replace(resource, claim=claim, controlled=True) if is_its_own else resource

    def read(self, reader: Lookup, identifier: str) -> Resource:
        item = reader.aws.call("iam", "get_open_id_connect_provider", OpenIDConnectProviderArn=identifier)
        flag = "--open-id-connect-provider-arn"
        resource = self.resource(
            reader,
            identifier,
            tags_of(item.get("Tags")),
            arn=identifier,
            created=item.get("CreateDate"),
            remedy=shlex.join(["aws", "iam", "get-open-id-connect-provider", flag, identifier]),
        )
        # Each cluster gets a new issuer.
        return (
            replace(resource, holds_name=False, reusable_id=False)
            if is_of_eks(_issuer_in(identifier))
            else resource
        )

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        return [
            self.read(reader, reader.aws.place.arn("iam", f"oidc-provider/{name.removeprefix('https://')}"))
        ]

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("iam", "delete_open_id_connect_provider", OpenIDConnectProviderArn=resource.id)


def _issuer_in(arn: str) -> str:
    return arn.partition("oidc-provider/")[2]
