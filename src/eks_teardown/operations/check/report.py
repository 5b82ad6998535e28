"""What `check` reports."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from eks_teardown.documents.report import Action, Report, Row
from eks_teardown.model import Outcome, Resource, split_ref
from eks_teardown.operations.unasked import NOT_SHOWN, Unasked
from eks_teardown.policy.adoption.unmarked import is_an_unmarked_run, may_be_adopted_now
from eks_teardown.policy.names.collisions import Holder, Names, of_the_leading_run
from eks_teardown.policy.verdict.by_hand import commands_to_delete
from eks_teardown.policy.verdict.dns_records import way_past_records, zones_for
from eks_teardown.policy.verdict.next_command import adopt_command, next_command
from eks_teardown.policy.verdict.outcome import Verdict, blind_spots_of
from eks_teardown.policy.verdict.precondition import MAY_GO, READ_WORKS, RUN_IS_OVER, precondition_for
from eks_teardown.policy.verdict.way_past import after_its_way_out
from eks_teardown.reporting.build import report_without_read
from eks_teardown.reporting.names import names_checked, warnings_about
from eks_teardown.values.times import format_duration, format_time


def report_of_names(names: Names, unasked: Unasked) -> Report:
    case, spots = names.case, names.blind_spots
    state = case.record.request.state
    unchecked = [split_ref(named) for named in state.unchecked] if state else []
    not_read = "the state lists it, but we do not read it"
    lesser = [] if names.holders else [*names.doubtful, *names.harmless]
    rows = [
        *(_row(h.resource, f"{h.why}{_whose(h)}{_since(h.resource, case.now)}", True) for h in names.holders),
        *(_row(h.resource, h.why, False) for h in lesser),
        *(Row(kind=s.kind, id="*", action=Action.UNKNOWN, reason=s.error, blocks_clean=True) for s in spots),
        *(Row(kind=kind, id=name, action=Action.KEPT, reason=not_read) for kind, name in unchecked),
    ]
    report = report_without_read(case.record, _verdict(names, unasked), case.now)
    live = case.live
    return replace(
        report,
        cluster=replace(report.cluster, created=live.created, run=case.run_of(live))
        if live
        else report.cluster,
        resources=rows,
        is_check=True,
        warnings=list(names.gaps) if names.holders else warnings_about(names),
        next_run_can_start=names.next_run_can_start,
        names=names_checked(names),
    )


def _verdict(names: Names, unasked: Unasked) -> Verdict:
    case, count, spots = names.case, len(names.holders), names.blind_spots
    if names.next_run_can_start:
        return Verdict(Outcome.NOT_FOUND, f"The names of {case.name} are free in {case.record.place}.")
    if names.are_free:
        return Verdict(
            Outcome.NOT_FOUND,
            f"No name of {case.name} is known to be taken in {case.record.place}.",
            *way_past_records(names),
        )
    if not count:
        return Verdict(Outcome.BLOCKED, f"Could not read {spots[0].kind}: {spots[0].error.rstrip('.')}.")
    first, resources = of_the_leading_run(names.holders, case)[0], names.of_the_leading_run
    taken = f"{count} of the run's names {'is' if count == 1 else 'are'} taken."
    who = f"The {first.resource} exists{_whose(first)}{_since(first.resource, case.now)}."
    hold = case.hold_on(first.resource)
    is_over = not hold and unasked.is_over(resources)
    if hold:
        told = f"It is {hold}: lift that first."
    elif is_over:
        told = f"That run is over: {unasked.why.removeprefix(f'run {first.run} is over, as ')}."
    else:
        told = f"{NOT_SHOWN}: make sure before you clear it.{unasked.nearly(resources)}"
    runs = {holder.run for holder in names.holders if holder.run}
    run = runs.pop() if len(runs) == 1 else None  # so that pasting the command tomorrow costs nothing
    is_safe = is_over and not any(run in (None, its) for its in unasked.of_open_runs.values())
    # While a run can free some name, it gets further. Its own report then says what is in the way.
    obstacles = [precondition_for(holder.resource, case) for holder in (first, *names.holders)]
    is_stuck = all(obstacles) or (obstacles[0] and first.resource is case.live)
    by_hand = commands_to_delete(resources, case) if all(obstacles) else ""
    conditions = [MAY_GO if by_hand else obstacles[0]] if is_stuck else []
    conditions += [READ_WORKS] if unasked.plan and blind_spots_of(unasked.plan) else []
    conditions += [] if is_safe else [RUN_IS_OVER]
    way_on = by_hand or _command(names, run), ", and ".join(conditions)
    in_a_state = next((one for one in resources if one.way_out and not case.hold_on(one)), None)
    if in_a_state and not (by_hand or case.live):  # it may be all that is left for a run to do
        way_on = after_its_way_out(in_a_state, *way_on)
    return Verdict(Outcome.BLOCKED, f"{taken} {who} {told}", *way_on)


def _command(names: Names, run: str | None) -> str:
    request, place = names.case.record.request, names.case.record.place
    if not run and is_an_unmarked_run(names.case) and may_be_adopted_now(names.case):
        return adopt_command(request.cluster, place)
    classes = sorted({holder.resource.data_class for holder in names.holders if holder.resource.data_class})
    # It shows the plan, and asks.
    command = partial(
        next_command, "run", request, place, delete_data=classes, dns_zones=zones_for(names.case)
    )
    if run:
        return command(run=run)
    is_fresh = request.state and not names.case.state.staleness
    return command(state=request.state.source if request.state and is_fresh else "")


def _whose(holder: Holder) -> str:
    return f", made by run {holder.run}" if holder.run else ""


def _since(resource: Resource, now: datetime) -> str:
    if resource.created is None:
        return ""
    return f", since {format_time(resource.created)} ({format_duration(now - resource.created)} ago)"


def _row(resource: Resource, reason: str, blocks: bool) -> Row:
    return Row(
        kind=resource.kind,
        id=resource.id,
        action=Action.UNKNOWN if resource.unreadable else Action.KEPT,
        reason=f"{reason}; {resource.unreadable}" if resource.unreadable else reason,
        label=resource.label,
        arn=resource.arn,
        name_tag=resource.tags.get("Name", ""),
        created=resource.created,
        blocks_clean=blocks,
    )
