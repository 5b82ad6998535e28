"""After each verdict the next run's creates are tried, and each "Next" is pasted.

AWS fails no call in these nights. `lived(night)` replays the `Night(...)` that a failure prints.
"""

import pytest

from tests.proof.drawing import FIRST_SEED
from tests.proof.dropping import always, instead_of
from tests.proof.next_run.jobs import ENDINGS, LINES, Night, drawn, lived
from tests.proof.next_run.parts import PARTS

QUICK, IN_THE_SOAK, EACH = 6, 10, 25
SOAK = range(FIRST_SEED, FIRST_SEED + IN_THE_SOAK)


def nights_of(number):
    return [drawn(seed) for seed in range(number * EACH, (number + 1) * EACH)]


def holds(night):
    jobs = lived(night)
    assert jobs.wrongs == [], "\n".join([str(night), *jobs.log])


@pytest.mark.parametrize("seed", range(QUICK))
def test_a_few_nights_get_true_verdicts_and_a_next_that_works(seed):
    holds(drawn(seed * 37))


@pytest.mark.soak
@pytest.mark.parametrize("number", SOAK, ids=lambda number: f"seed-{number}-verdicts")
def test_every_night_gets_true_verdicts_and_a_next_that_works(number):
    for night in nights_of(number):
        holds(night)


ONCE_FAILED = {
    "a ghost keeps no key under clean": Night(parts=("mesh",), ending="failed"),
    "a zone goes after its VPC": Night(parts=("zone",), line="run"),
    "an opt-in alone does not start a database": Night(parts=("stopped aurora",), line="run"),
    "in a check's Next either": Night(parts=("stopped aurora",), ending="good", line="check", hours_later=7),
    "or a plan's": Night(parts=("stopped aurora",), ending="failed", line="plan", hours_later=7),
    "nor does it unlock a bucket": Night(parts=("locked bucket",), line="run"),
    "in a plan's Next either": Night(parts=("locked bucket",), ending="failed", line="plan", hours_later=7),
    "nor does it free a zone of a shared VPC": Night(parts=("zone",), line="run", shared_network=True),
}


@pytest.mark.soak
@pytest.mark.parametrize("name", ONCE_FAILED)
def test_a_night_that_once_failed_holds(name):
    holds(ONCE_FAILED[name])


def test_the_soak_leaks_every_part_and_runs_every_line_after_every_ending():
    nights = [night for number in range(1, 1 + IN_THE_SOAK) for night in nights_of(number)]

    assert {(night.ending, night.line) for night in nights} == {(e, line) for e in ENDINGS for line in LINES}
    for opts_in in (True, False):
        leaks = [night for night in nights if night.ending != "good" and bool(night.delete_data) is opts_in]
        assert {part for night in leaks for part in night.parts} == set(PARTS)


A_KEPT_DATABASE = Night(parts=("database",), line="run")
# For each complaint: a fault to put into the product, and a night that must then draw it.
FAULTS = {
    "false free": (always("policy.names.collisions:Names.next_run_can_start", True), A_KEPT_DATABASE),
    "false alarm": (always("policy.names.collisions:Names.next_run_can_start", False), Night(line="run")),
    "false clean": (always("policy.verdict.outcome:_blocked", None), Night(parts=("workspace",), line="run")),
    "the check passes": (
        always("resources.unsupported:OtherMarked.find", ()),
        Night(parts=("stream",)),
    ),
    "a Next changes nothing": (
        instead_of(
            "policy.verdict.next_command:next_command",
            lambda real, *args, **flags: real(*args, **flags | {"delete_data": ()}),
        ),
        A_KEPT_DATABASE,
    ),
}


@pytest.mark.parametrize("complaint", FAULTS)
def test_a_fault_in_the_product_draws_its_complaint(monkeypatch, complaint):
    fault, night = FAULTS[complaint]
    fault(monkeypatch)

    assert any(wrong.startswith(complaint) for wrong in lived(night).wrongs)
