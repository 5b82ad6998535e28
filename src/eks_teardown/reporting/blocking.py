"""What blocks what, as a graph small enough to take in at a glance."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from eks_teardown.documents.report import Report, Row
from eks_teardown.model import Ref, split_ref
from eks_teardown.reporting.sections import section_key
from eks_teardown.reporting.standing import noun_of
from eks_teardown.reporting.text import printable

MOST_STOPS = 12
HOLDER = "holder"  # it keeps a row, and is none itself

Blockers = dict[Ref, list[Ref]]


@dataclass(eq=False)
class Stop:
    """Resources that share their depth, and so never block each other."""

    state: str  # a section's key, or HOLDER
    labels: Counter[str] = field(default_factory=Counter)
    ids: list[str] = field(default_factory=list)
    blockers: list["Stop"] = field(default_factory=list, repr=False)

    @property
    def name(self) -> str:
        return ", ".join(
            f"{label} \N{MULTIPLICATION SIGN}{count:,}" if count > 1 else label
            for label, count in self.labels.most_common()
        )


def stops_of(report: Report) -> list[Stop]:
    """Each comes after its blockers. There is one for each kind if they fit, else for each depth."""
    rows = {row.ref: row for row in report.resources}
    blockers = _blockers(rows)
    depths = _depths(blockers)
    about = {ref: _described(ref, rows.get(ref)) for ref in blockers}

    def grouped(key: Callable[[Ref], Hashable]) -> dict[Ref, Stop]:
        stops: dict[Hashable, Stop] = {}
        for ref, (label, state) in about.items():
            stop = stops.setdefault(key(ref), Stop(state))
            stop.labels[label] += 1
            stop.ids.append(printable(split_ref(ref)[1]))
        return {ref: stops[key(ref)] for ref in sorted(about, key=depths.__getitem__)}

    stop_of = grouped(lambda ref: (depths[ref], about[ref]))
    if len(set(stop_of.values())) > MOST_STOPS:
        stop_of = grouped(lambda ref: (depths[ref], about[ref][1]))
    kept = list(dict.fromkeys(stop_of.values()))[:MOST_STOPS]
    for ref, stop in stop_of.items():
        above = (stop_of[other] for other in blockers[ref] if depths[other] < depths[ref])
        stop.blockers += [one for one in dict.fromkeys(above) if one in kept and one not in stop.blockers]
    return _in_order(kept)


def _blockers(rows: dict[Ref, Row]) -> Blockers:
    """Only what has a line counts. While something of the run's is held up, that alone is drawn."""

    def above(row: Row) -> list[Ref]:
        holder = rows.get(row.held_by)
        is_held = row.held_by and not (holder and row.ref in holder.after)  # a dependent still goes first
        others = [*(r for r in row.after if r in rows), *([row.held_by] if is_held else [])]
        return [r for r in dict.fromkeys(others) if r != row.ref]

    lines = {ref: above(row) for ref, row in rows.items()}
    lines = {ref: others for ref, others in lines.items() if others}
    lines = {ref: others for ref, others in lines.items() if rows[ref].blocks_clean} or lines
    linked = {r for ref, others in lines.items() for r in (ref, *others)}
    return {r: lines.get(r, []) for r in (*sorted(linked - rows.keys()), *rows) if r in linked}


def _described(ref: Ref, row: Row | None) -> tuple[str, str]:
    if row is None:
        return printable(split_ref(ref)[0].rpartition(":")[2].replace("-", " ")), HOLDER
    return printable(noun_of(row)), section_key(row)


def _depths(blockers: Blockers) -> dict[Ref, int]:
    """The longest chain above each. A circle is cut where it is first met."""
    waiters: Blockers = defaultdict(list)
    for ref, others in blockers.items():
        for other in others:
            waiters[other].append(ref)
    waiting = {ref: len(others) for ref, others in blockers.items()}
    depths, settled = dict.fromkeys(blockers, 0), set[Ref]()
    for start in sorted(blockers, key=lambda ref: bool(blockers[ref])):
        ready = [] if start in settled else [start]
        while ready:
            settled.add(ref := ready.pop())
            for waiter in (w for w in waiters[ref] if w not in settled):
                depths[waiter] = max(depths[waiter], depths[ref] + 1)
                waiting[waiter] -= 1
                ready += [] if waiting[waiter] else [waiter]
    return depths


def _in_order(stops: list[Stop]) -> list[Stop]:
    """Each comes close behind its blockers. A line that a longer path implies is left out."""
    above: dict[Stop, set[Stop]] = {}

    def visit(stop: Stop) -> None:
        if stop not in above:
            for blocker in stop.blockers:
                visit(blocker)
            implied = {far for blocker in stop.blockers for far in above[blocker]}
            above[stop] = implied | set(stop.blockers)
            stop.blockers = [blocker for blocker in stop.blockers if blocker not in implied]

    blocking = {blocker for stop in stops for blocker in stop.blockers}
    for stop in stops:
        if stop not in blocking:
            visit(stop)
    return list(above)
