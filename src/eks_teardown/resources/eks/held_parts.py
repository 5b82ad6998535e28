"""Add-ons, access entries and the like go with their cluster, so a hold on one keeps the cluster."""

import re
from collections.abc import Iterable

from eks_teardown.aws.calls import AWS_ERRORS
from eks_teardown.model import CLUSTER, Resource, ref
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


class HeldPart(Kind):
    """The id is the ARN's tail, which no later cluster of the name repeats."""

    name = "eks:held-part"
    label = "part of the cluster"
    proof = "never deleted"
    not_found = ("NotFoundException", "ResourceNotFoundException")
    taken_by = (CLUSTER,)
    reads = ("tag:GetResources", "eks:ListTagsForResource")

    def find(self, reader: Lookup) -> Iterable[Resource]:
        # EKS would take three listings and a call for each part, at every read. The tag index takes one.
        if not reader.of(CLUSTER):
            return
        errors = []
        for arn, tags in reader.held("eks").items():
            _, _, service, _, _, tail = arn.split(":", 5)
            parts = _ID.fullmatch(tail) if service == "eks" else None
            if not (parts and parts["cluster"] == reader.cluster):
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
