"""A stack goes whole or not at all, and knows some members only by name."""

from dataclasses import replace

from eks_teardown.model import STACK, DataClass
from tests.policy.scenes import (
    AFTER_CLUSTER,
    BEFORE_CLUSTER,
    BLOCKS,
    GOES,
    blind_to,
    given,
    held,
    marked,
    on,
    table,
    thing,
)

PART = thing("member").ref
IT = thing("it", kind=STACK, parts=(PART,), facts={"touched": {PART: BEFORE_CLUSTER}})
MEMBER = thing("member", part_of=IT.ref, holds_name=True)
BUCKET = replace(MEMBER, data_class=DataClass.BUCKETS)


@table(
    "scene, fate",
    {
        "its member is the run's": (given(IT, MEMBER), GOES),
        "its member has no tags, and is as old as the stack says": (
            given(IT, replace(MEMBER, tags={})),
            GOES,
        ),
        "its member has gone": (given(IT), GOES),
        "its member cannot be seen": (given(IT, blind=blind_to(MEMBER.kind)), BLOCKS),
        "a newer thing has the member's name": (
            given(IT, replace(MEMBER, tags={}, created=AFTER_CLUSTER)),
            BLOCKS,
        ),
        "another run's thing has the member's name": (
            given(IT, replace(MEMBER, tags=marked("101")), trigger=on("run-over", "100")),
            BLOCKS,
        ),
        "its member is held": (given(IT, held(MEMBER)), BLOCKS),
        "its member is in use": (given(IT, MEMBER, thing("user", {}, uses=(PART,))), BLOCKS),
        "its member holds data": (given(IT, BUCKET), BLOCKS),
        "that data is opted in": (given(IT, BUCKET, config={"delete_data": (DataClass.BUCKETS,)}), GOES),
    },
)
def test_a_stack_goes_only_if_every_member_may(scene, fate):
    assert scene.fate_of(IT) == fate


def test_a_member_is_left_to_its_stack():
    assert {step.resource.id: step.automatic for step in given(IT, MEMBER).plan().steps} == {
        "it": False,
        "member": True,
    }


def test_a_stack_that_stays_is_not_hollowed_out():
    assert given(replace(IT, spared="stacks go only with delete_stacks"), MEMBER).plan().steps == []
