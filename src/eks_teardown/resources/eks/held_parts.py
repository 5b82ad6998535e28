"""Add-ons, access entries and the like go with their cluster, so a hold on one keeps the cluster."""

import re
from collections.abc import Iterable

from eks_teardown.aws.calls import AWS_ERRORS, explain, is_denied, is_passing
from eks_teardown.model import CLUSTER, Resource, ref
from eks_teardown.resources.eks import parts
from eks_teardown.resources.kind import Kind, aws_command
from eks_teardown.resources.lookup import Lookup
from eks_teardown.tags.marks import Tags

_LABELS = {
    "addon": "add-on",
    "access-entry": "access entry",
    "podidentityassociation": "pod identity association",
    "identityproviderconfig": "identity provider configuration",
}
_ID = re.compile(rf"(?P<type>{'|'.join(_LABELS)})/(?P<cluster>[^/]+)/.+")
_DESCRIBED = (
    (parts.addons, "addonArn"),
    (parts.access_entries, "accessEntryArn"),
    (parts.pod_identities, "associationArn"),
    (parts.identity_providers, "identityProviderConfigArn"),
)


class HeldPart(Kind):
    """The id is the ARN's tail, which no later cluster of the name repeats."""

    name = "eks:held-part"
    label = "part of the cluster"
    proof = "never deleted"
    not_found = ("NotFoundException", "ResourceNotFoundException")
    taken_by = (CLUSTER,)
    reads = ("tag:GetResources", "eks:ListTagsForResource")

    def find(self, reader: Lookup) -> Iterable[Resource]:
        if not any(not cluster.leaving for cluster in reader.of(CLUSTER)):
            return
        refusals = []
        for described, arn in _DESCRIBED:
            try:
                held = [one for one in described(reader) if reader.marks.holds_in(one.get("tags") or {})]
            except AWS_ERRORS as error:
                if is_passing(error):
                    raise
                refusals.append(error)
            else:
                yield from (self._describe(reader, one[arn].split(":", 5)[5], one["tags"]) for one in held)
        if denied := "; ".join(explain(one).partition(":")[0] for one in refusals if is_denied(one)):
            reader.unasked.append(
                f"Only the tag index, which lags, showed holds on the cluster's parts: {denied}."
            )
        if refusals:
            yield from self._in_the_index(reader)

    def _in_the_index(self, reader: Lookup) -> Iterable[Resource]:
        """The tag index lags, but serves a role that may not read the parts."""
        errors = []
        for arn, tags in reader.held("eks").items():
            _, _, service, _, _, tail = arn.split(":", 5)
            named = _ID.fullmatch(tail) if service == "eks" else None
            if not (named and named["cluster"] == reader.cluster):
                continue
            try:
                resource = reader.read(ref(self.name, tail))
            except AWS_ERRORS as error:
                resource = self._describe(reader, tail, tags)  # trust the index unless EKS says otherwise
                errors.append(error)
            if resource:
                yield resource
        if errors:
            raise errors[0]

    def read(self, reader: Lookup, identifier: str) -> Resource:
        arn = reader.aws.place.arn("eks", identifier)
        tags = reader.aws.call("eks", "list_tags_for_resource", resourceArn=arn).get("tags", {})
        return self._describe(reader, identifier, tags)

    def _describe(self, reader: Lookup, identifier: str, tags: Tags) -> Resource:
        arn = reader.aws.place.arn("eks", identifier)
        return self.resource(
            reader,
            identifier,
            tags,
            label=_LABELS[identifier.partition("/")[0]],
            arn=arn,
            part_of=ref(CLUSTER, reader.cluster),
            remedy=aws_command(reader, "eks", "list-tags-for-resource", "--resource-arn", arn),
        )
