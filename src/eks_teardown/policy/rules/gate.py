"""The one gate that every trigger passes, at every stage. An event is never permission."""

from dataclasses import dataclass

from eks_teardown.config import Config
from eks_teardown.documents.request import Request
from eks_teardown.model import Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.triggers import created_after
from eks_teardown.policy.rules.table import Table
from eks_teardown.tags.marks import Marks, Tags
from eks_teardown.values.names import Place
from eks_teardown.values.times import format_time


@dataclass(frozen=True)
class Refusal:
    reason: str
    successor: bool = False  # the name is the next run's now
    is_for_a_hold: bool = False  # which covers the cluster's own run, and not another that has ended


def another_place(request: Request, place: Place, config: Config, unattended: bool) -> Refusal | None:
    """The request is for another account or region."""
    for asked, ours in ((request.account, place.account), (request.region, place.region)):
        if asked and asked != ours:
            return Refusal(f"The request is for {asked}, but this is {place}.")
    return None


def out_of_scope(request: Request, place: Place, config: Config, unattended: bool) -> Refusal | None:
    """Nobody confirms, and the setting `clusters` does not list the name."""
    if not unattended or config.in_scope(request.cluster):
        return None
    return Refusal(f"{request.cluster} is out of scope: clusters = {', '.join(config.clusters)}.")


def next_runs_cluster(cluster: Resource, case: Case) -> Refusal | None:
    """The cluster is newer than the trigger, or than the one that was first identified."""
    is_late = all(created_after(cluster, trigger) for trigger in case.record.triggers)
    if not is_late and case.pinned and case.pinned.pin == cluster.pin:
        return None
    when = f" at {format_time(cluster.created)}" if cluster.created else ""
    return Refusal(f"{case.name} was created{when}, after the trigger. It is the next run's.", successor=True)


def retagged_cluster(cluster: Resource, case: Case) -> Refusal | None:
    """The cluster's run or expiry tag has changed since it was first identified."""
    if case.is_pinned(cluster) or not (case.pinned and case.pinned.pin == cluster.pin):
        return None
    return Refusal(f"The run or expiry tag of {case.name} changed: another run has taken it over.")


def stale_state(cluster: Resource, case: Case) -> Refusal | None:
    """A given state recorded an earlier cluster of that name, or nothing shows that this one is its own."""
    # A run that is named, and is not this cluster's, leaves the cluster alone anyway and goes by its tag.
    is_asked_for = case.record.request.trigger.run in (None, case.run_of(cluster))
    return Refusal(case.state.staleness) if case.state.staleness and is_asked_for else None


def unmarked_cluster(cluster: Resource, case: Case) -> Refusal | None:
    """Nobody confirms, and the cluster has no mark."""
    reason = why_unmarked(case.marks, cluster.tags) if case.unattended else ""
    return Refusal(reason) if reason else None


def held_cluster(cluster: Resource, case: Case) -> Refusal | None:
    """The cluster is held, and no other run's leftovers are due."""
    hold = case.hold_on(cluster)
    return Refusal(why_held(case.name, hold), is_for_a_hold=True) if hold else None


def protected_cluster(cluster: Resource, case: Case) -> Refusal | None:
    """The cluster has deletion protection, or the root beside `check --clear` or `reap` protects it."""
    if block := case.record.request.keeping.protecting(cluster):
        return Refusal(f"{case.name} stays, as {block} has prevent_destroy.")
    return Refusal(f"{case.name} has {cluster.protected}.") if cluster.protected else None


def unmarked_leftovers(case: Case, found: bool) -> Refusal | None:
    """Nobody confirms, the cluster has gone, no mark was ever seen, and no ownerless log group is left."""
    if case.live or case.record.vouched or case.survey.blind_spots or not (case.unattended and found):
        return None
    return Refusal(f"Nothing that is left of {case.name} is tagged with the mark {_mark(case.marks)}.")


BY_NAME = Table(another_place, out_of_scope)  # these need no call to AWS
OF_THE_CLUSTER = Table(
    next_runs_cluster, retagged_cluster, stale_state, unmarked_cluster, held_cluster, protected_cluster
)
OF_LEFTOVERS = Table(unmarked_leftovers)


def refusal_by_name(request: Request, place: Place, config: Config, unattended: bool) -> Refusal | None:
    return BY_NAME.first(request, place, config, unattended)


def refusal_in(case: Case, found: bool, another_run_ends: bool) -> Refusal | None:
    """`found` is whether something is left that needs a mark to go."""
    return (
        refusal_by_name(case.record.request, case.record.place, case.config, case.unattended)
        or (refusal_of_cluster(case.live, case, another_run_ends) if case.live else None)
        or OF_LEFTOVERS.first(case, found)
    )


def refusal_of_cluster(cluster: Resource, case: Case, another_run_ends: bool = False) -> Refusal | None:
    refusals = OF_THE_CLUSTER.all(cluster, case)
    return next((one for one in refusals if not (one.is_for_a_hold and another_run_ends)), None)


def why_unmarked(marks: Marks, tags: Tags) -> str:
    """Only an operator's confirmation can stand in for a cluster's mark."""
    return "" if marks.borne_by(tags) else f"{marks.cluster} is not tagged with the mark {_mark(marks)}."


def why_held(cluster: str, hold: str) -> str:
    return f"{cluster} is {hold}, and its whole run with it."


def _mark(marks: Marks) -> str:
    return f"{marks.keys.mark}={marks.cluster}"
