"""What a root made in a second region, through another provider. One teardown clears one region."""

from collections.abc import Iterable, Iterator
from itertools import islice

from eks_teardown.aws.calls import AWS_ERRORS, explain, is_denied_by_scp
from eks_teardown.model import CLUSTER, Elsewhere, Resource, ref
from eks_teardown.resources import names
from eks_teardown.resources.kind import Kind, Unique, split_arn
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.reader import reader_in
from eks_teardown.resources.registry import kind_of
from eks_teardown.values.names import CLUSTER_NAME

_MOST_TO_CONFIRM = 10
_MOST_TO_NAME = 3


class MarkedElsewhere(Kind):
    name = "tag:marked-elsewhere"
    label = "what has the mark in another region"
    proof = "never deleted"
    in_tag_index = False
    unique = Unique.ID
    reads = ("tag:GetResources",)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        """It gives no resource, so that nothing there can be deleted from here."""
        place = reader.aws.place
        if not CLUSTER_NAME.fullmatch(reader.cluster) or reader.of(CLUSTER):
            return ()  # a scan's shared read is for no one name, and beside the cluster the answer is "no"
        home = place.home_region  # where CloudFront's certificates must be
        for region in sorted({home, *reader.config.regions, *reader.record.marked_regions} - {place.region}):
            try:
                reader.elsewhere += islice(_left_in(reader, region), _MOST_TO_NAME)
            except AWS_ERRORS as error:
                is_expected = region in (*reader.config.regions, *reader.record.marked_regions)
                if is_expected and not is_denied_by_scp(error):
                    reader.names_unread.append(f"Did not look for the mark in {region}: {explain(error)}")
        return ()


def _left_in(reader: Lookup, region: str) -> Iterator[Elsewhere]:
    arns = sorted(arn for arn in reader.hints(region) if f":{region}:" in arn)
    if any(split_arn(arn)[0] in (CLUSTER, names.VPC) for arn in arns):
        return  # the same root at work there, with names of its own
    there = reader_in(region, reader)
    # Each night leaves a key that waits for its deletion, so those come last.
    for arn in sorted(arns, key=lambda arn: split_arn(arn)[0] == names.KEY)[:_MOST_TO_CONFIRM]:
        kind, identifier = kind_of(arn.removesuffix(":*")) or (None, "")
        if kind is None:
            yield Elsewhere(region, arn)
        elif (one := there.read(ref(kind.name, identifier))) and _is_left(one, there):
            yield Elsewhere(region, str(one), reader.marks.run_of(one.tags))


def _is_left(resource: Resource, there: Lookup) -> bool:
    is_meant = resource.spent or resource.spared_by_choice or there.config.accepts(resource)
    return bool(there.marks.borne_by(resource.tags)) and not is_meant
