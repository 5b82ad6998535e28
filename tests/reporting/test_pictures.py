"""The timeline, and the drawing of what blocks what."""

from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eks_teardown.documents.report import Action, Moment, Row
from eks_teardown.reporting.blocking import MOST_STOPS, stops_of
from eks_teardown.reporting.drawing import drawing_of
from eks_teardown.reporting.timeline import timeline_of
from tests.reporting.samples import NOON, huge, real, with_a_database

pytestmark = pytest.mark.xdist_group("reports")


def lines(report):
    return {(blocker.name, stop.name) for stop in stops_of(report) for blocker in stop.blockers}


def ordered(after):
    """`after` gives each row's blockers, by number."""
    rows = [
        Row(
            kind="k",
            id=str(n),
            label=f"r{n}",
            action=Action.DELETED,
            reason="",
            after=tuple(f"k {b}" for b in bs),
        )
        for n, bs in enumerate(after)
    ]
    return replace(real()["clean"], resources=rows)


def test_a_blocked_report_draws_only_what_is_held_up_from_its_holder_down():
    report = real()["blocked"]

    assert {("instance", "NAT gateway"), ("NAT gateway", "address")} <= lines(report)
    assert [stop.state for stop in stops_of(report)][:2] == ["holder", "remains"]
    assert "deleted" not in {stop.state for stop in stops_of(report)}


def test_a_long_plan_is_drawn_to_its_end():
    stops = stops_of(real()["planned"])

    assert "node group" in stops[0].labels and any("VPC" in stop.labels for stop in stops)


def test_alike_things_are_one_stop():
    assert [stop.labels for stop in stops_of(huge())] == [{"interface": 4949}, {"subnet": 50}, {"vpc": 1}]


def test_a_line_that_a_longer_path_implies_is_left_out():
    assert lines(ordered([[], [0], [0, 1]])) == {("r0", "r1"), ("r1", "r2")}


def test_a_chain_of_thousands_is_cut():
    assert len(stops_of(ordered([[n - 1] for n in range(3000)]))) == MOST_STOPS


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.integers(0, 15), max_size=3), max_size=15))
def test_lines_run_down_and_through_no_dot_even_with_circles(after):
    drawing = drawing_of(stops_of(ordered(after)))

    at = {stop: (x, y) for x, y, stop in drawing.dots} if drawing else {}
    for stop, (_, bottom) in at.items():
        for x, top in map(at.get, stop.blockers):
            assert top < bottom
            assert not [dot for dot in at.values() if dot[0] == x and top < dot[1] < bottom]


def timeline(*stretches):
    moments, now = [], NOON
    for stage, text, minutes in stretches:
        moments.append(Moment(now, stage, text))
        now += timedelta(minutes=minutes)
    return timeline_of(replace(real()["clean"], timeline=moments, ended=now))


def test_the_timeline_adds_up_what_recurs_and_names_the_longest():
    shown = timeline(("sweep", "wait for x", 3), ("verify", "wait for grace", 4), ("sweep", "wait for x", 3))

    assert [(lane.kind, lane.took, lane.bars) for lane in shown.lanes] == [
        ("aws", "6m", [(0, 30), (70, 30)]),
        ("idle", "4m", [(30, 40)]),
    ]
    assert shown.headline == "60% of 10m: wait for x."


def test_short_waits_for_aws_are_not_shown_as_our_work():
    shown = timeline(
        *(("sweep", f"wait for {n}", n) for n in range(20)), ("sweep", "delete", 1), ("verify", "verify", 1)
    )

    assert [(lane.text, lane.took) for lane in shown.lanes if lane.kind == "work"] == [
        ("2 shorter steps", "2m")
    ]


def test_what_remains_is_drawn_in_the_order_in_which_it_must_go():
    labels = [label for stop in stops_of(with_a_database()) for label in stop.labels]

    assert labels.index("database") < labels.index("security group") < labels.index("VPC")


def test_many_steps_are_folded_and_no_time_is_lost():
    shown = timeline(*(("sweep", f"wait for {n}", n) for n in range(40)))

    assert len(shown.lanes) <= 9
    assert sum((lane.span for lane in shown.lanes), timedelta()) == shown.span
    assert timeline(("admit", "a", 0), ("verify", "b", 0)) is None
