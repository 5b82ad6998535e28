"""Making `after` and `held_by` name rows. A part that AWS removes is no row, so its whole stands in."""

from collections.abc import Mapping
from dataclasses import replace

from eks_teardown.documents.record import Record
from eks_teardown.documents.report import Row
from eks_teardown.model import Ref, Resource
from eks_teardown.policy.plan import Plan

# For each resource that is no row, those whose going takes it away.
Wholes = Mapping[Ref, tuple[Ref, ...]]


def with_wholes(reference: Ref, resources: Mapping[Ref, Resource]) -> list[Ref]:
    """A resource, then all that it is a part of, from the inside out."""
    chain = [reference]
    while (resource := resources.get(chain[-1])) and resource.part_of and resource.part_of not in chain:
        chain.append(resource.part_of)
    return chain


def wholes_in_record(record: Record) -> dict[Ref, tuple[Ref, ...]]:
    return {e.ref: e.after or e.leaders for e in record.entries.values() if e.automatic}


def wholes_in_plan(plan: Plan) -> Wholes:
    hidden = (step for step in plan.steps if step.automatic or step.resource.lingers)
    planned = {step.resource.ref: tuple(step.after) or step.resource.follows for step in hidden}
    return wholes_in_record(plan.case.record) | planned


def after_rows(rows: list[Row], wholes: Wholes) -> list[Row]:
    told = {row.ref for row in rows}

    def resolved(row: Row) -> tuple[Ref, ...]:
        seen, queue = {row.ref}, list(row.after)
        while queue:
            if (reference := queue.pop()) not in seen:
                seen.add(reference)
                queue += () if reference in told else wholes.get(reference, ())
        return tuple(sorted((seen & told) - {row.ref}))

    return [replace(row, after=resolved(row)) if row.after else row for row in rows]


def held_by_rows(rows: list[Row], plan: Plan) -> list[Row]:
    """A holder that is no part of any row is foreign, and keeps its own name."""
    told, resources = {row.ref for row in rows}, plan.case.survey.resources

    def holder(row: Row) -> Ref:
        chain = with_wholes(row.held_by, resources)
        return next((r for r in chain if r in told and r != row.ref), row.held_by)

    return [replace(row, held_by=holder(row)) if row.held_by else row for row in rows]
