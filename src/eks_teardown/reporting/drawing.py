"""Laying out the stops like a line map: one to a row, so that their names fit a phone."""

from dataclasses import dataclass

from eks_teardown.reporting.blocking import Stop

ROW = 46  # pixels, as in the style sheet. A row whose text needs more is stretched below that
_TRACK, _WIDEST, _MARGIN, _BEND = 20, 120, 10, 18


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    dots: list[tuple[int, int, Stop]]
    lines: list[tuple[str, str]]  # an SVG path, and the state of what it leads to


def drawing_of(stops: list[Stop]) -> Drawing | None:
    if not any(stop.blockers for stop in stops):
        return None
    tracks = _tracks(stops)
    last = max(tracks.values())
    gap = min(_TRACK, _WIDEST // max(last, 1))
    at = {stop: (_MARGIN + gap * tracks[stop], ROW * row + ROW // 2) for row, stop in enumerate(stops)}
    lines = [(_path(*at[blocker], *at[stop]), stop.state) for stop in stops for blocker in stop.blockers]
    return Drawing(2 * _MARGIN + gap * last, ROW * len(stops), [(*at[s], s) for s in stops], lines)


def _tracks(stops: list[Stop]) -> dict[Stop, int]:
    """A stop keeps its track down to the last one that it blocks, so no line runs through a dot."""
    last_row = {blocker: row for row, stop in enumerate(stops) for blocker in stop.blockers}
    tracks: dict[Stop, int] = {}
    for row, stop in enumerate(stops):
        taken = {track for other, track in tracks.items() if last_row.get(other, -1) > row}
        tracks[stop] = min(set(range(len(stops))) - taken)
    return tracks


def _path(x1: int, y1: int, x2: int, y2: int) -> str:
    """Down its own track, then round a corner into the dot."""
    return f"M{x1} {y1}V{y2 - _BEND}Q{x1} {y2} {x2} {y2}"
