"""Whether a resource was born with an anchor's run."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from eks_teardown.evidence import Event
from eks_teardown.model import Ref, Resource, Takeover
from eks_teardown.policy.adoption.lead import Anchor, Births, Fit
from eks_teardown.policy.case import Case
from eks_teardown.values.times import format_duration

# A root that borrows a VPC adds groups, subnets and endpoints to it, but hardly these.
_COME_WITH_A_VPC = ("ec2:natgateway", "ec2:internet-gateway", "ec2:vpc-flow-log")
_SAME_CALL = timedelta(minutes=5)
UNDATED = "nothing dates it"


@dataclass(frozen=True)
class Doubt:
    fit: Fit
    words: str


class Dates:
    def __init__(self, case: Case, births: Births) -> None:
        self._births, self._limit = births, case.max_runtime
        self._contents: dict[Ref, list[Resource]] = defaultdict(list)
        for one in case.survey.resources.values():
            if one.vpc and one.ref != one.vpc and not one.neighbour_in:
                self._contents[one.vpc].append(one)

    def create_of(self, resource: Resource) -> Event | None:
        """Returns the call that made this very resource, and not an earlier one of its name."""
        created = None if resource.redated_by else resource.created
        creates = self._births.made.get(resource.ref, ())
        return next((one for one in creates if not created or abs(one.time - created) <= _SAME_CALL), None)

    def born(self, resource: Resource) -> datetime | None:
        if resource.created and not resource.redated_by:
            return resource.created
        if create := self.create_of(resource):
            return create.time
        inside = self._contents[resource.ref]
        dates = (self.born(one) for one in inside if one.kind in _COME_WITH_A_VPC)
        return min(filter(None, dates), default=None)

    def doubt_about(self, resource: Resource, anchor: Anchor) -> Doubt | None:
        born, whose = self.born(resource), f"the {anchor.resource.label}"
        if anchor.born is None:
            return Doubt(Fit.UNSURE, f"nothing dates {whose}")
        earliest = self._known_since(resource)
        if earliest and anchor.born - earliest > self._limit:
            return Doubt(
                Fit.LEFT_OUT, f"it was there {format_duration(anchor.born - earliest)} before {whose}"
            )
        if born is None:
            return Doubt(Fit.UNSURE, UNDATED)
        if anchor.ended and born > anchor.ended:
            return Doubt(Fit.LEFT_OUT, f"it came after {whose} was deleted")
        if born - anchor.born > self._limit:
            return Doubt(Fit.UNSURE, f"it came {format_duration(born - anchor.born)} after {whose}")
        if self._may_have_been_there(resource, anchor.born):
            return Doubt(Fit.UNSURE, "an earlier call created this name too, and it may have stood since")
        return None

    def _known_since(self, resource: Resource) -> datetime | None:
        """A VPC is at least as old as anything in it."""
        those = (resource, *self._contents[resource.ref])
        mentions = (self._births.mentioned.get(one.ref) for one in those)
        times = (*map(self.born, those), resource.there_by, *(one.time for one in mentions if one))
        return min(filter(None, times), default=None)

    def _may_have_been_there(self, resource: Resource, began: datetime) -> bool:
        """A create succeeds on a topic, rule or alarm that exists, and AWS does not date those."""
        if resource.takeover is Takeover.NONE or (resource.created and not resource.redated_by):
            return False
        return any(began - one.time > self._limit for one in self._births.made.get(resource.ref, ()))
