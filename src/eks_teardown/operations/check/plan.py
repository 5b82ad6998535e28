"""`check --plan`: the answer about the names that a saved plan will create."""

from dataclasses import replace
from datetime import datetime

from eks_teardown.documents.report import Name, Report
from eks_teardown.model import BlindSpot, Resource, Survey
from eks_teardown.operations.check.advice import advice_on
from eks_teardown.operations.check.lookup import Finding, look_up
from eks_teardown.operations.check.read import Reading
from eks_teardown.operations.check.report import report_of_names
from eks_teardown.operations.unasked import Unasked
from eks_teardown.policy.case import Case
from eks_teardown.policy.names.collisions import Holder, Names
from eks_teardown.policy.names.planned import Answer
from eks_teardown.policy.verdict.by_hand import goes_by_hand
from eks_teardown.policy.verdict.next_command import next_command
from eks_teardown.policy.verdict.precondition import MAY_GO, RUN_IS_OVER
from eks_teardown.reporting.names import warnings_about
from eks_teardown.reporting.text import counted
from eks_teardown.resources.reader import Reader
from eks_teardown.terraform.plan import SavedPlan
from eks_teardown.values.names import CLUSTER_NAME

_COLLIDES = {Answer.FREE: False, Answer.REUSED: False, Answer.TAKEN: True}
_SHOWS = {"region": "aws_region", "account": "aws_caller_identity"}


def read_planned_names(plan: SavedPlan, reader: Reader, now: datetime) -> Reading:
    findings = look_up(plan, reader)
    taken = [finding for finding in findings if finding.answer is Answer.TAKEN]
    here = [_shown(one) for one in taken if one.holder and one.region == reader.aws.place.region]
    spots = (BlindSpot(one.planned.kind.name, one.why) for one in findings if one.answer is Answer.UNREAD)
    survey = Survey({resource.ref: resource for resource in here}, tuple(dict.fromkeys(spots)))
    case = Case(survey, reader.record, reader.config, now, unattended=False)

    def holders(answer: Answer) -> list[Holder]:
        resources = (
            (_ours_to_delete(one, case), _why(one, case)) for one in findings if one.answer is answer
        )
        return [Holder(resource, why, case.run_of(resource)) for resource, why in resources]

    names = Names(case, holders(Answer.TAKEN), holders(Answer.UNSURE), holders(Answer.REUSED), _gaps(plan))
    is_of_our_run = any(case.marks.borne_by(resource.tags) or resource is case.live for resource in here)

    def judge(unasked: Unasked) -> tuple[Names, Report]:
        report = _report(plan, findings, names, unasked if is_of_our_run else Unasked())
        return names, _about_a_stranger(report, taken, case) if taken and not is_of_our_run else report

    return Reading(reader, names, is_of_our_run, judge)


def _report(plan: SavedPlan, findings: list[Finding], names: Names, unasked: Unasked) -> Report:
    case, report = names.case, report_of_names(names, unasked)
    advice = advice_on(plan.creations, case.record.request, case.config, case.record.place)
    report = replace(
        report,
        is_of_a_plan=True,
        warnings=[*advice, *warnings_about(names)],
        names=[
            *(Name(f.planned.kind.name, _name(f), _COLLIDES.get(f.answer), _why(f, case)) for f in findings),
            *(Name(one.type, one.address, None, one.why) for one in plan.unchecked),
        ],
    )
    if names.are_free:
        count = counted(sum(one.answer is not Answer.UNSURE for one in findings), "name")
        report = replace(report, reason=f"Checked {count} that the plan creates, and none collides.")
    return report


def _name(finding: Finding) -> str:
    planned = finding.planned
    return f"(the sensitive name of {planned.address})" if planned.is_sensitive else planned.name


def _shown(finding: Finding) -> Resource:
    holder, kind = finding.holder, finding.planned.kind
    if holder and not finding.planned.is_sensitive:
        return holder
    tags, created = (holder.tags, holder.created) if holder else ({}, None)
    return Resource(kind=kind.name, id=_name(finding), label=kind.label, tags=tags, created=created)


def _ours_to_delete(finding: Finding, case: Case) -> Resource:
    """That a plan asks for a name does not make its holder the run's, so a stranger gets no command."""
    resource = _shown(finding)
    is_the_runs = (
        case.marks.borne_by(resource.tags) or resource.claim or resource.left_by or resource.came_back
    )
    return resource if is_the_runs else replace(resource, delete_command="")


def _why(finding: Finding, case: Case) -> str:
    is_away = finding.region not in ("", case.record.place.region)
    asks = f"{finding.planned.address} asks for {_name(finding)}{f' in {finding.region}' if is_away else ''}"
    note = _shown(finding).note
    return "; ".join(filter(None, (asks, finding.why, note if note != finding.planned.name else "")))


def _gaps(plan: SavedPlan) -> list[str]:
    types: dict[str, set[str]] = {}
    for one in plan.unchecked:
        types.setdefault(one.why, set()).add(one.type)
    gaps = [f"Not checked, as {why}: {', '.join(sorted(names))}." for why, names in types.items()]
    return gaps + [
        f"The plan does not show its provider's {what}, so we looked in ours. "
        f'With `data "{_SHOWS[what]}"` in the root, it would.'
        for what in sorted({one.unshown for one in plan.names} - {""})
    ]


def _about_a_stranger(report: Report, taken: list[Finding], case: Case) -> Report:
    """Clearing our own cluster's run would free none of these names."""
    first, resource = taken[0], _shown(taken[0])
    count = f"{len(taken)} of the plan's names {'is' if len(taken) == 1 else 'are'} taken"
    mark = resource.tags.get(case.config.tags.mark, "")
    if CLUSTER_NAME.fullmatch(mark):
        request, place = replace(case.record.request, cluster=mark, tags={}), case.record.place
        command = next_command(
            "run",
            request,
            replace(place, region=first.region),
            run=case.run_of(resource),
            delete_data=filter(None, [resource.data_class]),
        )
        advice = f"The {resource} is tagged for {mark}: clear that run if it is over, or use another name."
    else:
        command, advice = "", "Use another name, import what has it, or delete that yourself."
    reason, once = f"{count}: {_why(first, case)}. {advice}", RUN_IS_OVER if command else ""
    if command and goes_by_hand(resource, case):
        command, once = resource.delete_command, f"{MAY_GO}, and {RUN_IS_OVER}"
    return replace(report, reason=reason, next_command=command, next_once=once)
