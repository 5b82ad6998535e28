"""Asking each service who has the names that a saved plan will create."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache

from eks_teardown.aws.calls import AWS_ERRORS, code_of, explain, unless_gone
from eks_teardown.model import Resource, Takeover
from eks_teardown.resources.reader import Reader
from eks_teardown.tags.marks import marks_for
from eks_teardown.terraform.plan import PlannedName, SavedPlan


class Answer(Enum):
    FREE = auto()
    TAKEN = auto()
    REUSED = auto()  # the create succeeds, and takes over what is there
    UNSURE = auto()
    UNREAD = auto()


@dataclass(frozen=True)
class Finding:
    planned: PlannedName
    answer: Answer
    why: str = ""
    holder: Resource | None = None
    region: str = ""


def look_up(plan: SavedPlan, reader: Reader) -> list[Finding]:
    """At least one finding for each name."""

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
        first = first_to_ask.setdefault((one.kind.name, region, one.within, one.comparable), one)
        if first is not one and one.kind.takeover is Takeover.NONE:
            findings.append(Finding(one, Answer.TAKEN, f"{first.address} asks for the same name"))
            continue
        findings += _findings_on(one, plan, reader_in(region, one.cluster or reader.cluster))
    return findings


def _findings_on(one: PlannedName, plan: SavedPlan, reader: Reader) -> list[Finding]:
    region = reader.aws.place.region
    try:
        found = [Finding(one, *_judge(one, held, plan), held, region) for held in _holders(one, reader)]
    except AWS_ERRORS as error:
        cannot_collide = one.kind.takeover is Takeover.OVERWRITES
        # AWS's message may repeat the name.
        why = (
            f"the read failed: {code_of(error) or type(error).__name__}"
            if one.is_sensitive
            else explain(error)
        )
        return [Finding(one, Answer.FREE if cannot_collide else Answer.UNREAD, why)]
    return found or [Finding(one, Answer.FREE)]


def _holders(one: PlannedName, reader: Reader) -> Iterator[Resource]:
    with unless_gone(one.kind.not_found):
        yield from one.kind.holders_of(reader, one.comparable, one.within)


def _judge(one: PlannedName, holder: Resource, plan: SavedPlan) -> tuple[Answer, str]:
    for old in plan.deleted:
        if old.kind is one.kind and old.is_the(holder):
            if old.address != one.address:
                return (
                    Answer.UNSURE,
                    f"the apply deletes {old.address}, which has the name, but maybe too late",
                )
            if old.goes_first:
                return Answer.FREE, ""
            if one.kind.takeover is Takeover.NONE:
                return Answer.TAKEN, "it is replaced with create_before_destroy, and keeps its name"
    if one.kind.takeover is Takeover.OVERWRITES:
        return Answer.REUSED, "the apply overwrites it, and its tags stay"
    if one.kind.takeover is Takeover.ADOPTS:
        return _judge_adoption(one, holder)
    return Answer.TAKEN, ""


def _judge_adoption(one: PlannedName, holder: Resource) -> tuple[Answer, str]:
    if one.tags and one.tags != holder.tags:
        return Answer.TAKEN, "its tags differ, so the apply cannot adopt it"
    if differing := [name for name, value in one.settings.items() if holder.facts["settings"][name] != value]:
        return Answer.TAKEN, f"its {differing[0]} differs, so the apply cannot adopt it"
    if one.tags is None:
        return Answer.UNSURE, "it exists, and the apply adopts it only if the tags turn out the same"
    return Answer.REUSED, "the apply adopts it"
