"""A scan reads too little to see every sign of life, so a whole read confirms what it would call over."""

from collections.abc import Callable
from dataclasses import dataclass, field

from eks_teardown.aws.calls import Aws
from eks_teardown.operations.unasked import Unasked, decide_unasked
from eks_teardown.scan.reads import Terms
from eks_teardown.scan.refusals import Refusals
from eks_teardown.scan.result import Unread
from eks_teardown.stages.context import Context

EVERY_NAME = "*"  # the scope where no configuration sets one


@dataclass
class Confirmer:
    terms: Terms
    context_for: Callable[[Aws], Context]
    refusals: dict[str, Refusals]  # by region
    unread: list[Unread] = field(default_factory=list)

    def decide_unasked(self, name: str, aws: Aws) -> Unasked:
        unasked = decide_unasked(self.context_for(aws), name, scope=EVERY_NAME, tags=self.terms.tags)
        spots = (*unasked.unread, *(unasked.plan.case.survey.blind_spots if unasked.plan else ()))
        self.unread.extend(Unread(aws.place.region, spot.kind, spot.error) for spot in spots)
        return unasked
