"""The pure rules of `destroy`, as tables."""

import pytest

from eks_teardown.policy.destroy.consent import Failure, How, why_no_consent
from eks_teardown.policy.destroy.holds import Hold, causes_of, stops_terraform, value_for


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
