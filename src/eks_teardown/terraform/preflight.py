"""Whether a run's names are free. It reads only the kinds that hold names, and guesses at none."""

import shlex
from dataclasses import dataclass, replace
from datetime import datetime

from eks_teardown.model import CLUSTER, BlindSpot, Outcome, Phase, Resource, Survey, ref, split_ref
from eks_teardown.policy.case import Case
from eks_teardown.policy.triggers import expiry_of
from eks_teardown.policy.verdict import Verdict
from eks_teardown.report import Action, Report, Row
from eks_teardown.reporting.build import report_without_look
from eks_teardown.resources.ec2.base import Ec2Kind
from eks_teardown.resources.eks.cluster import log_groups_of
from eks_teardown.resources.eks.neighbours import ClustersElsewhere, Neighbours
from eks_teardown.resources.kind import Kind
from eks_teardown.resources.kms.key import conventional_alias
from eks_teardown.resources.names import ALIAS, KEY, LAUNCH_TEMPLATE, LOG_GROUP, SECURITY_GROUP, VPC
from eks_teardown.resources.reader import Reader
from eks_teardown.times import format_duration, format_time

_NOT_CHECKED = "Some of the state's resources were not looked for, and may hold a name: {}."


@dataclass(frozen=True)
class Holder:
    thing: Resource
    why: str  # its name is one of the run's
    run: str | None


@dataclass(frozen=True)
class Names:
    case: Case
    holders: list[Holder]
    of_a_twin: list[Resource]

    @property
    def are_free(self) -> bool:
        return not (self.holders or self.case.survey.blind_spots)

    @property
    def expiry(self) -> str:
        """Why the run that holds them is certainly over, or nothing. A live cluster speaks for its run."""
        case = self.case
        things = [case.live] if case.live else [holder.thing for holder in self.holders]
        marked = (t for t in things if case.marks.borne_by(t.tags) and not case.hold_on(t))
        return next(filter(None, (expiry_of(thing, case) for thing in marked)), "")


def look_at_names(reader: Reader, now: datetime) -> Names:
    wanted = [kind.name for kind in reader.every_kind if _may_hold_a_name(kind)]
    things = {thing.ref: thing for name in (CLUSTER, *wanted) for thing in reader.of(name)}
    holders = [
        Holder(thing, why, reader.marks.run_of(thing.tags))
        for thing in things.values()
        if _holds_a_name(thing, reader) and (why := _why_the_runs(thing, reader))
    ]
    theirs = _of_a_twin(holders, reader, things)
    survey = Survey(things, tuple(reader.blind_spots))
    case = Case(survey, reader.record, reader.config, now, deployed=False)
    return Names(case, [holder for holder in holders if holder.thing not in theirs], theirs)


def _may_hold_a_name(kind: Kind) -> bool:
    if isinstance(kind, Ec2Kind):
        return kind.name in (LAUNCH_TEMPLATE, SECURITY_GROUP)
    return not isinstance(kind, Neighbours | ClustersElsewhere) and Phase.LEFTOVER in kind.phases


def _holds_a_name(thing: Resource, reader: Reader) -> bool:
    """A security group's name is unique in its VPC, so it collides where every run uses the same one."""
    if thing.kind != SECURITY_GROUP:
        return thing.holds_name
    if thing.controlled or thing.part_of or not reader.is_declared(thing.kind, thing.id, thing.tags):
        return False
    return not any(vpc.ref == thing.vpc and reader.may_be_ours(vpc) for vpc in reader.of(VPC))


def _why_the_runs(thing: Resource, reader: Reader) -> str:
    if thing.kind == CLUSTER:
        return "it has the cluster's name"
    if mark := reader.marks.borne_by(thing.tags):
        return f"it bears the mark {mark}"
    if thing.ref in reader.record.request.managed:
        return "the state has its name"
    if thing.ref in (
        ref(LOG_GROUP, log_groups_of(reader.cluster)[0]),
        ref(ALIAS, conventional_alias(reader.cluster)),
    ):
        return "it is named after the cluster"
    if thing.kind == ALIAS and any(k.ref in thing.follows and reader.may_be_ours(k) for k in reader.of(KEY)):
        return "it names a key of the run's"
    return ""


def _of_a_twin(holders: list[Holder], reader: Reader, things: dict[str, Resource]) -> list[Resource]:
    """IAM is global, so a namesake in another region has roles with this same mark."""
    doubtful = [h for h in holders if h.thing.is_global and h.thing.ref not in reader.record.request.managed]
    if not doubtful or reader.of(CLUSTER):
        return []
    twins = [cluster for cluster in reader.of(ClustersElsewhere.name) if cluster.facts.get("twin")]
    used = (things[reference] for twin in twins for reference in twin.relies_on if reference in things)
    runs = {reader.marks.run_of(thing.tags) for thing in used if reader.marks.borne_by(thing.tags)}
    return [holder.thing for holder in doubtful if holder.run in runs]


def report_of_names(names: Names) -> Report:
    case, spots = names.case, names.case.survey.blind_spots
    twins = "IAM is global, and it seems to belong to a cluster of this name in another region"
    state = case.record.request.state
    unchecked = [split_ref(named) for named in state.unchecked] if state else []
    unasked = "the state lists it, but we do not look for it"
    rows = [
        *(_row(h.thing, f"{h.why}{_whose(h)}{_since(h.thing, case.now)}", True) for h in names.holders),
        *(_row(thing, twins, False) for thing in names.of_a_twin),
        *(Row(kind=s.kind, id="*", action=Action.UNKNOWN, reason=s.error, blocks_clean=True) for s in spots),
        *(Row(kind=kind, id=name, action=Action.KEPT, reason=unasked) for kind, name in unchecked),
    ]
    report = report_without_look(case.record, _verdict(names, spots), case.now)
    live = case.live
    return replace(
        report,
        cluster=replace(report.cluster, created=live.created, run=case.run_of(live))
        if live
        else report.cluster,
        resources=rows,
        warnings=[_NOT_CHECKED.format(", ".join(sorted(dict(unchecked))))] if unchecked else [],
        next_run_can_start=False if names.holders else (None if spots else True),
    )


def _verdict(names: Names, spots: tuple[BlindSpot, ...]) -> Verdict:
    case, count = names.case, len(names.holders)
    if names.are_free:
        return Verdict(Outcome.NOT_FOUND, f"The names of {case.name} are free in {case.record.place}.")
    if not count:
        return Verdict(Outcome.BLOCKED, f"Could not look at {spots[0].kind}: {spots[0].error.rstrip('.')}.")
    first = next((h for h in names.holders if h.run and not case.live), names.holders[0])
    taken = f"{count} of the run's names {'is' if count == 1 else 'are'} taken."
    who = f"The {first.thing} exists{_whose(first)}{_since(first.thing, case.now)}."
    if hold := case.hold_on(first.thing):
        standing = f"It is {hold}: lift that first."
    elif names.expiry:
        standing = f"That run is over: {names.expiry}."
    else:
        standing = "Nothing shows that its run is over: make sure before you clear it."
    return Verdict(Outcome.BLOCKED, f"{taken} {who} {standing}", _command(names))


def _command(names: Names) -> str:
    record = names.case.record
    words = ["eks-teardown", "run", names.case.name, "--region", record.place.region]
    for key, value in record.request.tags.items():
        words += ["--tag", f"{key}={value}"]
    runs = {holder.run for holder in names.holders if holder.run}
    if len(runs) == 1:
        words += ["--run", *runs]  # so that pasting it tomorrow costs nothing
    elif record.request.state and record.request.state.source and not names.case.state.staleness:
        words += ["--state", record.request.state.source]
    return shlex.join(words)


def _whose(holder: Holder) -> str:
    return f", made by run {holder.run}" if holder.run else ""


def _since(thing: Resource, now: datetime) -> str:
    if thing.created is None:
        return ""
    return f", since {format_time(thing.created)} ({format_duration(now - thing.created)} ago)"


def _row(thing: Resource, reason: str, blocks: bool) -> Row:
    return Row(
        kind=thing.kind,
        id=thing.id,
        action=Action.UNKNOWN if thing.unreadable else Action.KEPT,
        reason=f"{reason}; {thing.unreadable}" if thing.unreadable else reason,
        label=thing.label,
        arn=thing.arn,
        created=thing.created,
        blocks_clean=blocks,
    )
