"""The one gate that every trigger passes, at every stage. An event is never permission."""

from dataclasses import dataclass

from eks_teardown.config import Config
from eks_teardown.documents.request import Request
from eks_teardown.model import CLUSTER, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.triggers import created_after
from eks_teardown.tags.marks import Marks, Tags
from eks_teardown.values.names import Place
from eks_teardown.values.times import format_time


@dataclass(frozen=True)
class Refusal:
    reason: str
    successor: bool = False  # the name is the next run's now


def refusal_by_name(request: Request, place: Place, config: Config, unattended: bool) -> Refusal | None:
    """What can be refused before any call to AWS."""
    for asked, ours in ((request.account, place.account), (request.region, place.region)):
        if asked and asked != ours:
            return Refusal(f"The request is for {asked}, but this is {place}.")
    if unattended and not config.in_scope(request.cluster):
        return Refusal(f"{request.cluster} is out of scope: clusters = {', '.join(config.clusters)}.")
    return None


def refusal_in(case: Case, found_anything: bool, another_run_ends: bool = False) -> Refusal | None:
    record = case.record
    if refusal := refusal_by_name(record.request, record.place, case.config, case.unattended):
        return refusal
    if case.live:
        return refusal_of_cluster(case.live, case, another_run_ends)
    if case.unattended and found_anything and not record.vouched and not case.survey.blind_spots:
        return Refusal(f"Nothing that is left of {case.name} is tagged with the mark {_mark(case.marks)}.")
    return None


def refusal_of_cluster(cluster: Resource, case: Case, another_run_ends: bool = False) -> Refusal | None:
    """A hold on it covers its own run, and not the leftovers of another that has ended."""
    late = all(created_after(cluster, trigger) for trigger in case.record.triggers)
    if late or not case.is_pinned(cluster):
        if not late and case.pinned and case.pinned.pin == cluster.pin:
            return Refusal(f"The run or expiry tag of {case.name} changed: another run has taken it over.")
        when = f" at {format_time(cluster.created)}" if cluster.created else ""
        reason = f"{case.name} was created{when}, after the trigger. It is the next run's."
        return Refusal(reason, successor=True)
    # A run that is named, and is not this cluster's, leaves the cluster alone anyway and goes by its tag.
    if case.state.staleness and case.record.request.trigger.run in (None, case.run_of(cluster)):
        return Refusal(case.state.staleness)
    unmarked = why_unmarked(case.marks, cluster.tags) if case.unattended else ""
    hold = "" if another_run_ends else case.hold_on(cluster)
    reason = unmarked or why_kept(case.name, hold, cluster.protected)
    return Refusal(reason) if reason else None


def why_unmarked(marks: Marks, tags: Tags) -> str:
    """Of a cluster. Only an operator's confirmation can stand in for its mark."""
    return "" if marks.borne_by(tags) else f"{marks.cluster} is not tagged with the mark {_mark(marks)}."


def why_kept(cluster: str, hold: str, protection: str) -> str:
    if hold:
        return f"{cluster} is {hold}, and its whole run with it."
    return f"{cluster} has {protection}." if protection else ""


def why_nothing_may_go(case: Case, refusal: Refusal | None, needs_mark: bool = True) -> str:
    if refusal:
        return "the request was refused"
    is_unread = case.survey.is_blind_to(CLUSTER) or (
        case.unattended and needs_mark and not case.record.vouched
    )
    return "the cluster or its mark could not be read" if is_unread and not case.live else ""


def _mark(marks: Marks) -> str:
    return f"{marks.keys.mark}={marks.cluster}"
