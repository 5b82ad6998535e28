"""Reading only the kinds that hold names."""

from contextlib import suppress
from datetime import datetime

from eks_teardown.aws.calls import AWS_ERRORS
from eks_teardown.model import CLUSTER, OTHER_CLUSTERS, Survey
from eks_teardown.policy.case import Case
from eks_teardown.policy.names.collisions import Names, names_in
from eks_teardown.resources.eks.other_regions import ClustersElsewhere
from eks_teardown.resources.kind import Unique, split_arn
from eks_teardown.resources.names import VPC
from eks_teardown.resources.reader import Reader


def read_names(reader: Reader, now: datetime) -> Names:
    reader.read_kinds(kind.name for kind in reader.every_kind if kind.unique is not Unique.NOTHING)
    names = _names_seen(reader, now)
    if names.holders or names.doubtful:
        reader.of(VPC)
    if _another_cluster_is_marked(reader):
        reader.of(OTHER_CLUSTERS)
    if _names_seen(reader, now).may_be_a_twins:
        reader.of(ClustersElsewhere.name)
    return _names_seen(reader, now)


def has_a_marked_network(case: Case) -> bool:
    """What is unique in a VPC collides if that VPC is standing, which only a whole read can tell."""
    resources = case.survey.resources.values()
    return any(
        one.holds_name_in_vpc and not one.part_of and case.marks.borne_by(one.tags) for one in resources
    )


def _another_cluster_is_marked(reader: Reader) -> bool:
    with suppress(*AWS_ERRORS):  # each kind that needs the index has reported that
        return any(
            kind == CLUSTER and name != reader.cluster for kind, name in map(split_arn, reader.hints())
        )
    return False


def _names_seen(reader: Reader, now: datetime) -> Names:
    survey = Survey({resource.ref: resource for resource in reader.found}, tuple(reader.blind_spots))
    return names_in(Case(survey, reader.record, reader.config, now, unattended=False))
