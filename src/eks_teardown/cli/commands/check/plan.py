"""`check --plan`: the request that a saved plan makes, and the answer about its names."""

from dataclasses import replace
from datetime import datetime

from eks_teardown.cli.commands.check.plan_lookup import Answer, Finding, look_up
from eks_teardown.cli.commands.check.report import report_of_names
from eks_teardown.cli.inputs import read_tags
from eks_teardown.cli.outside import Outside
from eks_teardown.cli.selection import Selection
from eks_teardown.cli.state_source import fetch_state
from eks_teardown.config import Config
from eks_teardown.documents.report import Name, Report
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.errors import BadInput
from eks_teardown.model import BlindSpot, Resource, Survey
from eks_teardown.policy.case import Case
from eks_teardown.policy.names.collisions import Holder, Names
from eks_teardown.policy.verdict.next_command import next_command
from eks_teardown.reporting.names import warnings_about
from eks_teardown.reporting.text import counted
from eks_teardown.resources.reader import Reader
from eks_teardown.terraform.plan import SavedPlan, read_plan
from eks_teardown.values.names import CLUSTER_NAME

_COLLIDES = {Answer.FREE: False, Answer.REUSED: False, Answer.TAKEN: True}


def plan_and_request(
    source: str, asked: Selection, state: str | None, config: Config, outside: Outside, profile: str | None
) -> tuple[SavedPlan, Request]:
    if state is not None:
        raise BadInput("--state: a plan already says which names the apply asks for. Give only one of them.")
    plan = read_plan(fetch_state(source, outside, profile, asked.region, "--plan"), config.tags)
    return plan, _request_for(plan, asked)


def _request_for(plan: SavedPlan, asked: Selection) -> Request:
    """The cluster only says whose run may be cleared. A plan that names none is checked all the same."""
    if asked.cluster is None and not plan.clusters:
        return Request(
            cluster="", trigger=Trigger(Source.OPERATOR), dry_run=True, tags=read_tags(asked.tags or [])
        )
    request = asked.request_for(plan.clusters[0].name if asked.cluster is None else asked.cluster)
    regions = [one.region for one in plan.clusters if one.name == request.cluster and one.region]
    is_open = not request.region and regions and asked.region not in regions
    return replace(request, region=regions[0]) if is_open else request


def check_plan(plan: SavedPlan, reader: Reader, now: datetime) -> tuple[Names, Report]:
    findings = [_unless_accepted(finding, reader) for finding in look_up(plan, reader)]
    taken = [finding for finding in findings if finding.answer is Answer.TAKEN]
    here = [_shown(one) for one in taken if one.holder and one.region == reader.aws.place.region]
    spots = (BlindSpot(one.planned.kind.name, one.why) for one in findings if one.answer is Answer.UNREAD)
    survey = Survey({resource.ref: resource for resource in here}, tuple(dict.fromkeys(spots)))
    case = Case(survey, reader.record, reader.config, now, unattended=False)

    def holders(answer: Answer) -> list[Holder]:
        resources = ((_shown(one), _why(one, case)) for one in findings if one.answer is answer)
        return [Holder(resource, why, case.run_of(resource)) for resource, why in resources]

    names = Names(case, holders(Answer.TAKEN), holders(Answer.UNSURE), holders(Answer.REUSED), _gaps(plan))
    report = report_of_names(names)
    report = replace(
        report,
        warnings=warnings_about(names),
        names=[
            *(Name(f.planned.kind.name, _name(f), _COLLIDES.get(f.answer), _why(f, case)) for f in findings),
            *(Name(one.type, one.address, None, one.why) for one in plan.unchecked),
        ],
    )
    if names.are_free:
        count = counted(sum(one.answer is not Answer.UNSURE for one in findings), "name")
        return names, replace(report, reason=f"Checked {count} that the plan creates, and none collides.")
    is_of_our_run = any(case.marks.borne_by(resource.tags) or resource is case.live for resource in here)
    return names, report if is_of_our_run or not taken else _about_a_stranger(report, taken, case)


def _unless_accepted(finding: Finding, reader: Reader) -> Finding:
    if finding.answer is Answer.TAKEN and finding.holder and reader.config.accepts(finding.holder):
        return replace(finding, answer=Answer.UNSURE, why="its name is taken, but it is listed in accept")
    return finding


def _name(finding: Finding) -> str:
    planned = finding.planned
    return f"(the sensitive name of {planned.address})" if planned.is_sensitive else planned.name


def _shown(finding: Finding) -> Resource:
    holder, kind = finding.holder, finding.planned.kind
    if holder and not finding.planned.is_sensitive:
        return holder
    tags, created = (holder.tags, holder.created) if holder else ({}, None)
    return Resource(kind=kind.name, id=_name(finding), label=kind.label, tags=tags, created=created)


def _why(finding: Finding, case: Case) -> str:
    is_away = finding.region not in ("", case.record.place.region)
    asks = f"{finding.planned.address} asks for {_name(finding)}{f' in {finding.region}' if is_away else ''}"
    note = _shown(finding).note
    return "; ".join(filter(None, (asks, finding.why, note if note != finding.planned.name else "")))


def _gaps(plan: SavedPlan) -> list[str]:
    types: dict[str, set[str]] = {}
    for one in plan.unchecked:
        types.setdefault(one.why, set()).add(one.type)
    return [f"Not checked, as {why}: {', '.join(sorted(names))}." for why, names in types.items()]


def _about_a_stranger(report: Report, taken: list[Finding], case: Case) -> Report:
    """Clearing our own cluster's run would free none of these names."""
    first, resource = taken[0], _shown(taken[0])
    count = f"{len(taken)} of the plan's names {'is' if len(taken) == 1 else 'are'} taken"
    mark = resource.tags.get(case.config.tags.mark, "")
    if CLUSTER_NAME.fullmatch(mark):
        request, place = replace(case.record.request, cluster=mark, tags={}), case.record.place
        command = next_command(
            "plan", request, replace(place, region=first.region), run=case.run_of(resource)
        )
        advice = f"The {resource} is tagged for {mark}: clear that run if it is over, or use another name."
    else:
        command, advice = "", "Use another name, import what has it, or delete that yourself."
    return replace(
        report, reason=f"{count}: {_why(first, case)}. {advice}", next_command=command, next_once=""
    )
