"""What the leak cost. It counts what AWS removes by itself too: a node group's nodes are no rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from eks_teardown.documents.record import Record
from eks_teardown.documents.report import Action, Charge, Cost, Report, Row
from eks_teardown.model import Ref
from eks_teardown.policy.plan import Plan
from eks_teardown.reporting.parents import with_wholes
from eks_teardown.resources import prices


@dataclass(frozen=True)
class _Meter:
    ref: Ref
    label: str
    hourly: float
    start: datetime
    stop: datetime | None


def cost_of_record(record: Record, now: datetime) -> Cost | None:
    return _summed(_remembered(record), now)


def cost_of_plan(plan: Plan) -> Cost | None:
    """What went, what is to go, and what should have gone. What is rightly left alone is no leak."""
    case, resources = plan.case, plan.case.survey.resources
    leaked = {step.resource.ref for step in plan.steps} | {
        r for r, stay in plan.stays.items() if stay.blocks_clean
    }
    meters = [meter for meter in _remembered(case.record) if meter.stop]
    for resource in resources.values():
        if resource.hourly_cost and leaked.intersection(with_wholes(resource.ref, resources)):
            entry = case.entry_of(resource)
            start = resource.created or (entry.first_seen if entry else case.now)
            meters.append(
                _Meter(resource.ref, resource.label or resource.kind, resource.hourly_cost, start, None)
            )
    return _summed(meters, case.now)


def joint_cost(reports: Sequence[Report], rows: Iterable[Row]) -> Cost | None:
    """What several clusters share is in each one's report, and must count once.

    So `rows`, which has each resource once, is priced afresh. What is no row, such as a node, is one
    cluster's alone, and comes from the last of that cluster's dearest reports.
    """
    priced = [(one, one.cost, one.ended) for one in reports if one.cost and one.ended]
    if not priced:
        return None
    now = max(ended for _, _, ended in priced)
    meters = _of_rows(rows, now)
    charges, remaining = _charges(meters, now), _running(meters)
    priced.sort(key=lambda each: each[1].hourly)
    for report, cost, ended in {(e[0].cluster.name, e[0].cluster.region): e for e in priced}.values():
        listed = _of_rows(report.resources, ended)
        net = _added([*cost.charges, *map(_negated, _charges(listed, ended))])
        charges += [charge for charge in net if charge.count > 0]
        remaining += max(cost.hourly_remaining - _running(listed), 0)
    charges = _added(charges)
    return replace(
        priced[0][1],
        hourly=round(sum(charge.hourly for charge in charges), 6),
        hourly_remaining=round(remaining, 6),
        total=round(sum(charge.total for charge in charges), 6),
        since=min(cost.since for _, cost, _ in priced),
        charges=_dearest_first(charges),
    )


def _of_rows(rows: Iterable[Row], now: datetime) -> list[_Meter]:
    return [
        _Meter(
            f"{row.ref} {row.arn}",
            row.label or row.kind,
            row.hourly_cost,
            row.created or row.requested or now,
            row.gone,
        )
        for row in rows
        if row.hourly_cost and (row.blocks_clean or row.gone or row.action is Action.WOULD_DELETE)
    ]


def _negated(charge: Charge) -> Charge:
    return Charge(charge.label, -charge.count, -charge.hourly, -charge.total)


def _added(charges: list[Charge]) -> list[Charge]:
    """One for each label."""
    return [
        Charge(
            label,
            sum(one.count for one in alike),
            round(sum(one.hourly for one in alike), 6),
            round(sum(one.total for one in alike), 6),
        )
        for label in dict.fromkeys(charge.label for charge in charges)
        for alike in [[charge for charge in charges if charge.label == label]]
    ]


def _remembered(record: Record) -> list[_Meter]:
    return [
        _Meter(e.ref, e.label or e.kind, e.hourly_cost, e.created or e.first_seen, e.gone)
        for e in record.entries.values()
        if e.proof and e.hourly_cost
    ]


def _summed(meters: list[_Meter], now: datetime) -> Cost | None:
    if not meters:
        return None
    return Cost(
        hourly=_hourly(meters),
        hourly_remaining=_running(meters),
        total=_total(meters, now),
        since=min(meter.start for meter in meters),
        charges=_dearest_first(_charges(meters, now)),
        prices_basis=prices.BASIS,
        prices_date=prices.PRICES_DATE,
        prices=prices.hourly_prices(),
    )


def _charges(meters: list[_Meter], now: datetime) -> list[Charge]:
    by_label: dict[str, list[_Meter]] = {}
    for meter in meters:
        by_label.setdefault(meter.label, []).append(meter)
    return [
        Charge(label, len({m.ref for m in group}), _hourly(group), _total(group, now))
        for label, group in by_label.items()
    ]


def _dearest_first(charges: list[Charge]) -> tuple[Charge, ...]:
    return tuple(sorted(charges, key=lambda charge: (-charge.hourly, charge.label)))


def _running(meters: list[_Meter]) -> float:
    return _hourly(meter for meter in meters if meter.stop is None)


def _hourly(meters: Iterable[_Meter]) -> float:
    """A name that came back was never billed twice at once."""
    return round(sum({meter.ref: meter.hourly for meter in meters}.values(), 0.0), 6)


def _total(meters: list[_Meter], now: datetime) -> float:
    return round(
        sum(m.hourly * max(((m.stop or now) - m.start).total_seconds(), 0) for m in meters) / 3600, 6
    )
