"""Asking each service who has the names that a saved plan will create."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from eks_teardown.aws.calls import AWS_ERRORS, code_of, explain, is_passing, unless_gone
from eks_teardown.config import Config
from eks_teardown.model import Resource, Takeover
from eks_teardown.policy.names.planned import Answer, Create, Delete, judge_create
from eks_teardown.resources.reader import Reader
from eks_teardown.resources.undeleted.row_kind import RowKind
from eks_teardown.tags.marks import marks_for
from eks_teardown.terraform.plan import SavedPlan
from eks_teardown.terraform.plan_names import PlannedName


@dataclass(frozen=True)
class Finding:
    planned: PlannedName
    answer: Answer
    why: str = ""
    holder: Resource | None = None
    region: str = ""


def look_up(plan: SavedPlan, reader: Reader) -> list[Finding]:
    """Return at least one finding for each name."""

    @cache
    def reader_in(region: str, cluster: str) -> Reader:
        record = replace(reader.record, request=replace(reader.record.request, cluster=cluster))
        marks = marks_for(cluster, reader.config, {}, record.request.tags)
        return Reader(reader.aws.in_region(region), reader.config, record, marks)

    findings, place = [], reader.aws.place
    first_to_ask: dict[tuple[str, ...], PlannedName] = {}
    for one in plan.names:
        region = one.region or place.region
        if one.account not in ("", place.account):
            findings.append(Finding(one, Answer.UNSURE, f"it is created in account {one.account}"))
            continue
        first = first_to_ask.setdefault(
            (one.kind.name, region, one.within, one.comparable, repr(one.settings)), one
        )
        if first is not one and one.takeover is Takeover.NONE and not one.guesses:
            findings.append(Finding(one, Answer.TAKEN, f"{first.address} asks for the same name"))
            continue
        findings += _findings_on(one, plan, reader_in(region, one.cluster or reader.cluster))
    return findings


def _findings_on(one: PlannedName, plan: SavedPlan, reader: Reader) -> list[Finding]:
    region = reader.aws.place.region
    try:
        found = [
            Finding(one, *_judge(one, held, plan, reader.config), held, region)
            for held in _holders(one, reader)
        ]
    except AWS_ERRORS as error:
        cannot_collide = one.takeover is Takeover.OVERWRITES
        # AWS's message may repeat the name.
        why = (
            f"the read failed: {code_of(error) or type(error).__name__}"
            if one.is_sensitive
            else explain(error)
        )
        if cannot_collide:
            return [Finding(one, Answer.FREE, why)]
        # `ci-policy` leaves these rights to Terraform's own, so a role may well lack one.
        is_unconfirmed = (isinstance(one.kind, RowKind) or one.kind.is_harmless_unread) and not is_passing(
            error
        )
        return [Finding(one, Answer.UNSURE if is_unconfirmed else Answer.UNREAD, why)]
    return found or [Finding(one, Answer.FREE)]


def _holders(one: PlannedName, reader: Reader) -> Iterator[Resource]:
    for name, within in one.guesses or [(one.comparable, one.within)]:
        with unless_gone(one.kind.not_found):
            yield from one.kind.in_the_way(reader, name, within, one.settings)


def _judge(one: PlannedName, holder: Resource, plan: SavedPlan, config: Config) -> tuple[Answer, str]:
    if holder.facts.get("out_of_reach"):
        return Answer.UNSURE, holder.facts["out_of_reach"]
    takeover = Takeover.NONE if holder.facts.get("only_conflicts") else one.takeover
    create = Create(one.address, takeover, one.tags, one.settings)
    deleted = (old for old in plan.deleted if old.kind is one.kind and old.is_the(holder))
    return judge_create(create, holder, (Delete(old.address, old.goes_first) for old in deleted), config)
