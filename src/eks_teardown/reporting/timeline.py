"""Where the time went: one lane for each step that the execution did or waited for."""

from dataclasses import dataclass
from datetime import timedelta

from eks_teardown.documents.report import Moment, Report
from eks_teardown.reporting.text import printable
from eks_teardown.values.times import format_duration

_MOST_LANES = 9
_THINNEST = 0.8  # percent: an instant still leaves a mark
_WORK = {
    "nodegroups": "Delete node groups",
    "cluster": "Delete the cluster",
    "sweep": "Sweep leftovers",
}
_BRIEF = {"work": "shorter steps", "aws": "shorter waits for AWS", "idle": "shorter waits to be safe"}


@dataclass(frozen=True)
class Lane:
    text: str
    kind: str  # "work" is ours, "aws" a wait for AWS, and "idle" a wait by choice
    span: timedelta
    bars: list[tuple[float, float]]  # start and width, in percent

    @property
    def took(self) -> str:
        return format_duration(self.span) if self.span >= timedelta(seconds=1) else "<1s"


@dataclass(frozen=True)
class Timeline:
    lanes: list[Lane]
    span: timedelta

    @property
    def took(self) -> str:
        return format_duration(self.span)

    @property
    def headline(self) -> str:
        longest = max(self.lanes, key=lambda lane: lane.span)
        return f"{longest.span / self.span:.0%} of {self.took}: {longest.text[:1].lower()}{longest.text[1:]}."


def timeline_of(report: Report) -> Timeline | None:
    moments = report.timeline
    if len(moments) < 2 or not report.ended or report.ended <= moments[0].at:
        return None
    start, span = moments[0].at, report.ended - moments[0].at
    stretches: dict[tuple[str, str], list[tuple[timedelta, timedelta]]] = {}
    for moment, end in zip(moments, [*(m.at for m in moments[1:]), report.ended], strict=True):
        stretches.setdefault(_named(moment), []).append(
            (moment.at - start, max(end - moment.at, timedelta()))
        )

    def total(key: tuple[str, str]) -> timedelta:
        return sum((length for _, length in stretches[key]), timedelta())

    longest_first = sorted(stretches, key=total, reverse=True)
    brief = longest_first[_MOST_LANES - len(_BRIEF) :] if len(stretches) > _MOST_LANES else []
    for kind, name in _BRIEF.items():  # each kind keeps its own colour
        if len(alike := [key for key in brief if key[1] == kind]) > 1:
            stretches[f"{len(alike)} {name}", kind] = [one for key in alike for one in stretches.pop(key)]
    lanes = [Lane(*key, total(key), [_bar(*one, span) for one in stretches[key]]) for key in stretches]
    return Timeline(lanes, span)


def _named(moment: Moment) -> tuple[str, str]:
    text = _WORK.get(moment.stage, "Delete") if moment.text == "delete" else printable(moment.text)
    is_for_aws = moment.stage in _WORK or text.endswith("that AWS manages")
    kind = "work" if not text.startswith("wait") else "aws" if is_for_aws else "idle"
    return text[:1].upper() + text[1:], kind


def _bar(offset: timedelta, length: timedelta, span: timedelta) -> tuple[float, float]:
    width = max(100 * (length / span), _THINNEST)
    return round(min(100 * (offset / span), 100 - width), 2), round(width, 2)
