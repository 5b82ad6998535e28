"""Any wish to keep wins, however it is spelled, and none is silent."""

from eks_teardown.documents.request import Recorded
from eks_teardown.model import STACK, ref
from eks_teardown.policy.verdict.remarks import remarks_on, reminders_in
from eks_teardown.tags.marks import Marks
from tests.policy.scenes import (
    BLOCKS,
    EXPIRES,
    GOES,
    HOLD,
    KEPT,
    NOW,
    PAST,
    ago,
    cluster,
    given,
    held,
    marked,
    on,
    table,
    thing,
)

IT = thing("it")


def tagged(more, **fields):
    return thing("it", marked(more=more), **fields)


@table(
    "things, fate",
    {
        "a stray space in the key": ([tagged({f"{HOLD} ": "x"})], BLOCKS),
        "another separator or case": ([tagged({"EKS_teardown/Hold": "x"})], BLOCKS),
        "another word is another key": ([tagged({f"{HOLD}er": "x"})], GOES),
        "false holds": ([held(IT, "false")], BLOCKS),
        "today's date lasts to its end": ([held(IT, "2030-01-01")], BLOCKS),
        "a time that has passed lapses": ([held(IT, PAST)], GOES),
        "in the compact form too": ([held(IT, "20300101T110000Z")], GOES),
        "a time before its creation is unreadable": ([held(IT, "1234567890")], BLOCKS),
        "with no creation time, before its run's first": (
            [tagged({HOLD: "2030-01-01T01:00:00Z"}, created=None), thing("first")],
            BLOCKS,
        ),
        "and not after": ([tagged({HOLD: PAST}, created=None), thing("first")], GOES),
        "of two holds, the one in force counts": ([tagged({HOLD: PAST, HOLD.upper(): "x"})], BLOCKS),
        "a stack that has gone retained it": ([thing("it", part_of=ref(STACK, "gone"))], KEPT),
        "which blocks_clean if it holds a name": (
            [thing("it", part_of=ref(STACK, "gone"), holds_name=True)],
            BLOCKS,
        ),
    },
)
def test_a_hold(things, fate):
    assert given(*things).fate_of(IT) == fate


def test_skip_destroy_is_a_hold():
    assert given(IT, state=Recorded(skipped=(IT.ref,))).fate_of(IT) == KEPT


@table(
    "more, fate",
    {
        "one that has passed": ({EXPIRES: PAST}, GOES),
        "another spelling": ({"EKS-Teardown:Expires": "2031-01-01"}, KEPT),
        "today's date": ({EXPIRES: "2030-01-01"}, KEPT),
        "a time before its creation": ({EXPIRES: "2029-01-01T00:00:00Z"}, KEPT),
        "of two, the later": ({EXPIRES: PAST, EXPIRES.upper(): "2031-01-01"}, KEPT),
        "milliseconds": ({EXPIRES: "1893495600000"}, KEPT),
    },
)
def test_an_expiry(more, fate):
    assert (
        given(tagged(more, created=ago(400)), trigger=on("schedule", at=NOW), unattended=True).fate_of(IT)
        == fate
    )


@table(
    "other, fate",
    {
        "another run's leftovers go": (thing("it", marked("101")), GOES),
        "its own stay": (thing("it"), KEPT),
        "and so do those with no run tag": (thing("it", marked(None)), KEPT),
    },
)
def test_a_hold_on_the_cluster_covers_its_own_run(other, fate):
    plan = given(held(cluster()), thing("second VPC", marked("101")), other)
    assert (plan.fate_of(other), plan.fate_of(cluster())) == (fate, KEPT)


@table(
    "more, age, is_told",
    {
        "an overdue hold": ({HOLD: "dana"}, 400, True),
        "an overdue unreadable expiry": ({EXPIRES: "4h"}, 400, True),
        "not before max_runtime": ({HOLD: "dana"}, 300, False),
        "not an expiry that will come": ({EXPIRES: "2031-01-01"}, 400, False),
    },
)
def test_a_reminder(more, age, is_told):
    plan = given(tagged(more, created=ago(age))).plan()
    assert bool(reminders_in(plan.case, plan.proofs)) == is_told


def test_only_a_hold_that_was_meant_as_a_time_is_called_a_bad_one():
    def remark(value):
        (only,) = remarks_on(Marks("any"), {HOLD: value}, ago(60), NOW)
        return only

    assert remark("until released") == f"is held until the tag {HOLD}=until released is removed"
    for value in ("2001-01-01", "31/12/2030"):
        assert remark(value).endswith("is removed, as that is no time after its creation")
