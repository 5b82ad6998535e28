"""The pure rules of `destroy`, as tables."""

from dataclasses import replace

import pytest

from eks_teardown.model import CLUSTER
from eks_teardown.policy.destroy.after_success import fails_a_good_destroy, has_only_stragglers
from eks_teardown.policy.destroy.consent import Failure, How, why_no_consent
from eks_teardown.policy.destroy.holds import Hold, causes_of, covers_this_root, stops_terraform, value_for
from tests.policy.scenes import blind_to, claimed, cluster, given, held, marked, on, table, thing


@pytest.mark.parametrize(
    ("attempts", "protection", "saved", "why"),
    [
        ("under_way", "", "", ""),
        ("under_way", "something may be protected", "", ""),
        ("under_way", "x is protected", "x is protected", "cannot succeed, as x is protected"),
        ("unreachable unreachable", "", "", ""),
        ("unreachable", "x is protected", "", "unreachable, and x is protected"),
        ("misconfigured", "", "", "misconfigured"),
        ("misconfigured", "x is protected", "x is protected", "misconfigured, and x is protected"),
        ("misconfigured unreachable", "", "", "misconfigured"),
        ("refused", "", "", "refused"),
        ("refused unreachable", "", "", "refused"),
        ("unreachable refused", "", "", "refused"),
        ("refused under_way", "", "", ""),
        ("under_way misconfigured", "", "", ""),
        ("under_way unreachable", "something may be protected", "", ""),
        ("under_way refused unreachable", "", "", "refused"),
        ("under_way stopped", "", "", "stopped"),
    ],
)
def test_consent(attempts, protection, saved, why):
    failures = [Failure(How[word.upper()], word) for word in attempts.split()]

    assert why_no_consent(failures, protection, saved) == why


@pytest.mark.parametrize(
    ("hold", "stops_a_narrowed_destroy"),
    [
        (Hold(), True),
        (Hold(is_protected=True), False),
        (Hold(is_protected=True, is_on_cluster=True), True),
        (Hold(cause_may_stand=True), True),
        (Hold(is_ours=True), True),
        (Hold(is_ours=True, cause_may_stand=True), False),
        (Hold(is_ours=True, cause_may_stand=True, is_on_cluster=True), False),
    ],
)
def test_what_a_hold_stops(hold, stops_a_narrowed_destroy):
    assert stops_terraform(hold, is_narrowed=False)
    assert stops_terraform(hold, is_narrowed=True) is stops_a_narrowed_destroy


@pytest.mark.parametrize(
    ("values", "causes"),
    [
        ([value_for("module.a.aws_vpc.b")], ["module.a.aws_vpc.b"]),
        ([value_for("")], [""]),
        (["alice on call"], None),
        ([value_for("aws_vpc.b"), "alice"], None),
    ],
)
def test_whose_hold_it_is(values, causes):
    assert causes_of({str(number): value for number, value in enumerate(values)}) == causes


NETWORK = thing("network")


@table(
    ("live", "run", "managed", "covers"),
    {
        "the held run": (cluster(), "100", {}, True),
        "a later run that collided with it": (cluster(), "101", {}, False),
        "a later run that it stands on": (cluster(uses=(NETWORK.ref,)), "101", {NETWORK.ref: ""}, True),
        "a root whose run is not known": (cluster(), None, {}, True),
        "any run, if the cluster has no run tag": (cluster(marked(None)), "101", {}, True),
    },
)
def test_which_root_a_clusters_hold_covers(live, run, managed, covers):
    case = given(held(live), trigger=on("operator", run, at=None), managed=managed).case()

    assert covers_this_root(case, case.live) is covers


NAMED = thing("fixed-name", holds_name=True)


@table(
    ("left", "blind", "is_cleared", "fails"),
    {
        "nothing": ([], (), False, False),
        "what the cluster made": ([claimed("disk", tags=marked())], (), True, False),
        "that, and what may be another root's": ([claimed("disk", tags=marked()), NETWORK], (), False, False),
        "a fixed name": ([NAMED], (), False, True),
        "a fixed name that cannot be read": ([replace(NAMED, unreadable="denied")], (), False, False),
        "the cluster itself": ([cluster(), claimed("disk")], (), False, True),
        "a failed read": ([], blind_to(CLUSTER), False, False),
    },
)
def test_what_is_left_after_a_good_destroy(left, blind, is_cleared, fails):
    plan = given(*left, blind=blind).plan()

    assert (has_only_stragglers(plan), fails_a_good_destroy(plan)) == (is_cleared, fails)
