"""What the leak cost. It counts what AWS removes by itself too: a node group's nodes are no rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from eks_teardown.model import Ref
from eks_teardown.policy.decision import Plan
from eks_teardown.record import Record
from eks_teardown.report import Charge, Cost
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
    case, things = plan.case, plan.case.survey.resources
    leaked = {step.thing.ref for step in plan.steps} | {r for r, stay in plan.stays.items() if stay.spoils}
    meters = [meter for meter in _remembered(case.record) if meter.stop]
    for thing in things.values():
        if thing.hourly_cost and leaked.intersection(with_wholes(thing.ref, things)):
            entry = case.entry_of(thing)
            start = thing.created or (entry.first_seen if entry else case.now)
            meters.append(_Meter(thing.ref, thing.label or thing.kind, thing.hourly_cost, start, None))
    return _summed(meters, case.now)


def _remembered(record: Record) -> list[_Meter]:
    return [
        _Meter(e.ref, e.label or e.kind, e.hourly_cost, e.created or e.first_seen, e.gone)
        for e in record.entries.values()
        if e.proof and e.hourly_cost
    ]


def _summed(meters: list[_Meter], now: datetime) -> Cost | None:
    if not meters:
        return None
    by_label: dict[str, list[_Meter]] = {}
    for meter in meters:
        by_label.setdefault(meter.label, []).append(meter)
    charges = [
        Charge(label, len({m.ref for m in group}), _hourly(group), _total(group, now))
        for label, group in by_label.items()
    ]
    return Cost(
        hourly=_hourly(meters),
        hourly_remaining=_hourly(meter for meter in meters if meter.stop is None),
        total=_total(meters, now),
        since=min(meter.start for meter in meters),
        charges=tuple(sorted(charges, key=lambda charge: (-charge.hourly, charge.label))),
        prices_basis=prices.BASIS,
        prices_date=prices.PRICES_DATE,
        prices=prices.hourly_prices(),
    )


def _hourly(meters: Iterable[_Meter]) -> float:
    """A name that came back was never billed twice at once."""
    return round(sum({meter.ref: meter.hourly for meter in meters}.values(), 0.0), 6)


def _total(meters: list[_Meter], now: datetime) -> float:
    return round(
        sum(m.hourly * max(((m.stop or now) - m.start).total_seconds(), 0) for m in meters) / 3600, 6
    )
