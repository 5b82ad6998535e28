"""The report of a decision: what went and on what proof, what stayed and why."""

from dataclasses import replace
from datetime import datetime

from eks_teardown.documents.record import Entry, Record
from eks_teardown.documents.report import Action, Cause, Report, Row, Subject
from eks_teardown.model import OTHER_REGIONS, Outcome, Ref, called, split_ref
from eks_teardown.policy.facts.neighbours import neighbour_in_words, sharing_the_mark_here
from eks_teardown.policy.names.collisions import Names, names_barred, names_in
from eks_teardown.policy.order import Step, blockers_among
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.rules.data import why_data_stays
from eks_teardown.policy.rules.in_use import Stay
from eks_teardown.policy.verdict.dns_records import way_past_records
from eks_teardown.policy.verdict.outcome import Verdict, blind_spots_of, unchecked_in, verdict_of
from eks_teardown.policy.verdict.remarks import decided_without, remarks_in, reminders_in
from eks_teardown.policy.verdict.way_past import after_a_plan
from eks_teardown.reporting.cost import cost_of_plan, cost_of_record
from eks_teardown.reporting.links import console_url
from eks_teardown.reporting.names import names_checked, warnings_about
from eks_teardown.reporting.parents import after_rows, held_by_rows, wholes_in_plan, wholes_in_record
from eks_teardown.reporting.text import counted
from eks_teardown.values.times import format_time

BARRED = "AWS bars the name of"
INCOMPLETE = "This is a plan, and it is incomplete. Of what was read,"


def report_of(plan: Plan, interruption: str = "") -> Report:
    """The end of an execution. With an `interruption`, the plan's steps are what was left undone."""
    undone = [_undone(step, plan) for step in _told(plan)]
    rows = [*_done(plan.case.record), *undone, *_staying(plan)]
    return _with_look(plan, verdict_of(plan, interruption), rows)


def report_of_plan(plan: Plan) -> Report:
    """The end of a dry run."""
    report = preview_of(plan)
    if report.outcome is not Outcome.PLANNED and report.would_end is not Outcome.BLOCKED:
        return report
    return replace(report, reason=f"{report.reason} No write was made.")


def preview_of(plan: Plan) -> Report:
    """What would be done. A plan that could not see everything is not to be relied on, and says so."""
    if plan.refusal:
        return report_of(plan)
    ending = verdict_of(plan)
    rows = [
        *(_row(s.resource.ref, plan, Action.WOULD_DELETE, s.proof, s) for s in _told(plan)),
        *_staying(plan),
    ]
    count = len(_told(plan))
    reason = f"{counted(count, 'resource')} would be deleted."
    if blind_spots_of(plan):
        reason = f"{ending.reason} {INCOMPLETE} {reason}"
        return replace(_with_look(plan, replace(ending, reason=reason), rows), would_end=ending.outcome)
    if ending.outcome is Outcome.NOT_FOUND:
        return _with_look(plan, ending, rows)
    if ending.outcome is not Outcome.CLEAN:
        reason += f" It would end {ending.outcome}: {ending.reason}"
    # A plan that meets another run's cluster, and has nothing of its own to clear, is refused as it stands.
    refused = ending.outcome is Outcome.REFUSED and not count
    verdict = ending if refused else Verdict(Outcome.PLANNED, reason, *after_a_plan(plan, count > 0))
    return replace(_with_look(plan, verdict, rows), would_end=ending.outcome)


def report_without_read(record: Record, verdict: Verdict, now: datetime) -> Report:
    """After a refusal by name, a crash or an interruption, the record is all that we have."""
    unsure = "its state was not read again"
    pending = [e for e in record.entries.values() if e.proof and not (e.gone or e.automatic)]
    rows = [
        _entry_row(e, Action.UNKNOWN, f"{'deletion was requested' if e.requested else e.proof}; {unsure}")
        for e in pending
    ]
    rows = [*_done(record), *(replace(row, blocks_clean=True) for row in rows)]
    report = _report(record, verdict, after_rows(rows, wholes_in_record(record)), now)
    return replace(report, cost=cost_of_record(record, now))


def _report(record: Record, verdict: Verdict, rows: list[Row], now: datetime) -> Report:
    place, cluster, state = record.place, record.cluster, record.request.state
    addresses = state.addresses if state else {}
    subject = Subject(
        record.request.cluster,
        place.region,
        place.account,
        created=cluster.created if cluster else None,
        partition=place.partition,
    )
    return Report(
        outcome=verdict.outcome,
        reason=verdict.reason,
        next_command=verdict.next_command,
        next_once=verdict.next_once,
        is_cleared=verdict.is_cleared,
        nodegroup_issues=list(record.issues),
        cluster=subject,
        resources=[replace(r, address=addresses[r.ref]) if r.ref in addresses else r for r in rows],
        triggers=[Cause(t.source, t.at, t.run, t.detail) for t in record.triggers],
        execution=record.execution,
        console_url=console_url(subject, record.execution),
        started=record.started,
        ended=now,
        timeline=list(record.timeline),
    )


def _with_look(plan: Plan, verdict: Verdict, rows: list[Row]) -> Report:
    case = plan.case
    blind = [
        Row(kind=spot.kind, id="*", action=Action.UNKNOWN, reason=spot.error, blocks_clean=True)
        for spot in blind_spots_of(plan)
    ]
    unasked = "the state lists it, but we neither delete it nor read it"
    unchecked = [
        Row(kind=kind, id=identifier, action=Action.UNKNOWN, reason=unasked, blocks_clean=True)
        for kind, identifier in map(split_ref, unchecked_in(plan))
    ]
    rows = held_by_rows(after_rows(rows, wholes_in_plan(plan)), plan)
    report = _report(case.record, verdict, [*rows, *unchecked, *blind], case.now)
    names = names_in(case)
    if verdict.outcome in (Outcome.CLEAN, Outcome.NOT_FOUND) and not verdict.next_command:
        command, once = way_past_records(names)
        report = replace(report, next_command=command, next_once=once)
    return replace(
        report,
        cluster=replace(report.cluster, run=case.run_of(case.pinned) if case.pinned else None),
        cost=cost_of_plan(plan),
        next_run_can_start=names.next_run_can_start,
        names=names_checked(names),
        warnings=[
            *remarks_in(case, plan.proofs),
            *(_warnings(plan, names) if verdict.outcome is not Outcome.REFUSED else []),
        ],
        reminders=reminders_in(case, plan.proofs),
    )


def _warnings(plan: Plan, names: Names) -> list[str]:
    case = plan.case
    if case.live and not plan.run.cluster_is_due:
        return []
    told = {step.resource.ref for step in plan.steps} | {
        r for r, stay in plan.stays.items() if stay.blocks_clean
    }
    quiet = [holder.resource for holder in names.holders if holder.resource.ref not in told]
    warnings = [
        f"The {resource} stays, so a run that creates that name will collide." for resource in quiet[:5]
    ]
    warnings += warnings_about(names, told)
    known_as = {e.ref: called(e.kind, e.id, e.label) for e in case.record.entries.values()}
    warnings += (
        f"{BARRED} the {known_as[r]} until {format_time(end)}." for r, end in names_barred(case).items()
    )
    untold = [e for e in case.record.entries.values() if e.requested and e.gone and e.free_after is None]
    warnings += (
        f"AWS may take a while to free the name of the {called(e.kind, e.id, e.label)}." for e in untold[:5]
    )
    unread = (
        spot
        for spot in case.survey.blind_spots
        if spot not in blind_spots_of(plan) and spot.kind == OTHER_REGIONS
    )
    warnings += (f"Another region could not be read, which kept nothing: {spot.error}" for spot in unread)
    warnings += decided_without(case)
    sharing = (neighbour_in_words(other, case) for other in sharing_the_mark_here(case))
    warnings += (f"Only what is surely this cluster's goes, beside {other}." for other in sharing)
    return warnings


def _told(plan: Plan) -> list[Step]:
    """What AWS removes by itself is no item of ours."""
    return [step for step in plan.steps if not step.automatic and not step.resource.lingers]


def _done(record: Record) -> list[Row]:
    entries = [e for e in record.entries.values() if e.proof and e.gone and not e.automatic]
    rows: dict[Ref, Row] = {}
    for entry in sorted(entries, key=lambda entry: (entry.requested or entry.gone, entry.turn)):
        if entry.spent:
            rows[entry.ref] = replace(_entry_row(entry, Action.SCHEDULED, entry.proof), command=entry.remedy)
        elif entry.requested:
            came_back = entry.ref in rows and rows[entry.ref].action is Action.DELETED
            reason = f"{entry.proof}; it came back, and was deleted again" if came_back else entry.proof
            rows[entry.ref] = _entry_row(entry, Action.DELETED, reason)
        else:
            rows.setdefault(entry.ref, _entry_row(entry, Action.ALREADY_GONE, entry.proof))
    return list(rows.values())


def _entry_row(entry: Entry, action: Action, reason: str) -> Row:
    return Row(
        kind=entry.kind,
        id=entry.id,
        action=action,
        reason=reason,
        label=entry.label,
        arn=entry.arn,
        after=entry.after,
        hourly_cost=entry.hourly_cost,
        created=entry.created,
        requested=entry.requested,
        gone=entry.gone,
        data=entry.data,
        name_tag=entry.name_tag,
        part_of=entry.link_of,
    )


def _undone(step: Step, plan: Plan) -> Row:
    entry = plan.case.entry_of(step.resource)
    if step.resource.leaving:
        action, reason = Action.UNKNOWN, "AWS has accepted the delete, and carries on with it"
    elif entry and entry.error:
        action, reason = Action.FAILED, entry.error
    elif entry and entry.requested:
        action, reason = (
            Action.FAILED if step.resource.failed else Action.UNKNOWN,
            "its deletion had not ended",
        )
    else:
        action, reason = Action.KEPT, "its turn had not come"
    return replace(
        _row(step.resource.ref, plan, action, reason, step), blocks_clean=True, deleting=step.resource.leaving
    )


def _staying(plan: Plan) -> list[Row]:
    ordered = sorted(plan.stays.items(), key=lambda item: (not item[1].blocks_clean, item[0]))
    remaining = {r: plan.case.survey.resources[r] for r, stay in ordered if stay.blocks_clean}
    blockers = blockers_among(remaining, plan.case.cluster_ref, ())
    return [replace(_stay_row(r, stay, plan), after=tuple(blockers.get(r, ()))) for r, stay in ordered]


def _stay_row(reference: Ref, stay: Stay, plan: Plan) -> Row:
    resource = plan.case.survey.resources[reference]
    entry = plan.case.entry_of(resource)
    failed = entry is not None and bool(entry.failure)
    action = Action.UNKNOWN if resource.unreadable else Action.FAILED if failed else Action.KEPT
    row = _row(reference, plan, action, stay.reason)
    holder = plan.case.survey.resources.get(stay.held_by)
    remedy = holder.remedy if holder and holder.only_a_link else resource.remedy
    remedy = resource.way_out if resource.way_out and stay.reason == resource.spared else remedy
    of_its_kind = (resource.spared, resource.unreadable, why_data_stays(resource, plan.case.config))
    may_be_deleted = stay.reason in of_its_kind and not resource.spared_by_choice
    command = (resource.delete_command if may_be_deleted else "") or (remedy if stay.blocks_clean else "")
    if reference in plan.case.record.request.adoptable:
        command = ""  # `adopt` is the way on for them all
    return replace(row, blocks_clean=stay.blocks_clean, held_by=stay.held_by, command=command)


def _row(reference: Ref, plan: Plan, action: Action, reason: str, step: Step | None = None) -> Row:
    resource = plan.case.survey.resources[reference]
    entry = plan.case.entry_of(resource)
    return Row(
        kind=resource.kind,
        id=resource.id,
        action=action,
        reason=reason,
        label=resource.label,
        arn=resource.arn,
        after=tuple(sorted(step.after)) if step else (),
        hourly_cost=resource.hourly_cost,
        created=resource.created,
        requested=entry.requested if entry else None,
        data=resource.data,
        name_tag=resource.tags.get("Name", ""),
        part_of=resource.link_of,
    )
