"""Reading only the kinds that hold names."""

from datetime import datetime

from eks_teardown.model import CLUSTER, Survey
from eks_teardown.policy.case import Case
from eks_teardown.policy.collisions import Names, names_in
from eks_teardown.resources.eks.other_regions import ClustersElsewhere
from eks_teardown.resources.kind import Unique
from eks_teardown.resources.names import VPC
from eks_teardown.resources.reader import Reader


def look_at_names(reader: Reader, now: datetime) -> Names:
    for kind in (CLUSTER, *(kind.name for kind in reader.every_kind if kind.unique is not Unique.NOTHING)):
        reader.of(kind)
    names = _names_seen(reader, now)
    if any(holder.thing.holds_name_in_vpc for holder in names.holders):
        reader.of(VPC)
    if names.may_be_a_twins:
        reader.of(ClustersElsewhere.name)
    return _names_seen(reader, now)


def _names_seen(reader: Reader, now: datetime) -> Names:
    survey = Survey({thing.ref: thing for thing in reader.found}, tuple(reader.blind_spots))
    return names_in(Case(survey, reader.record, reader.config, now, deployed=False))
