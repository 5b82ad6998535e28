"""A state can be stale."""

from dataclasses import replace

from eks_teardown.documents.request import Recorded
from tests.policy.scenes import (
    AFTER_CLUSTER,
    AFTER_TRIGGER,
    BEFORE_CLUSTER,
    BLOCKS,
    BORN,
    GOES,
    IGNORED,
    KEPT,
    RUN,
    blind_to,
    cluster,
    given,
    table,
    thing,
)

IT = thing("it", {}, reusable_id=True)
LISTED = {IT.ref: ""}
ROLE = thing("role", {}, kind="test:role", unique_id="first", reusable_id=True)
WITH_ROLE = {**LISTED, ROLE.ref: "first"}
OURS = Recorded(cluster=cluster({}), newest=BORN)
KILLED_EARLY = Recorded(newest=BEFORE_CLUSTER)


@table(
    "scene, fate",
    {
        "its cluster is the live one": (given(cluster({}), IT, managed=LISTED, state=OURS), GOES),
        "its cluster has gone": (given(IT, managed=LISTED, state=OURS), GOES),
        "the apply was killed, but the live cluster stands on what it recorded": (
            given(cluster({}, uses=(ROLE.ref,)), ROLE, IT, managed=WITH_ROLE, state=KILLED_EARLY),
            GOES,
        ),
        "the name, under the recorded unique id": (
            given(replace(IT, unique_id="a"), managed={IT.ref: "a"}, state=OURS),
            GOES,
        ),
        "the name, under another unique id": (
            given(replace(IT, unique_id="b"), managed={IT.ref: "a"}, state=OURS),
            IGNORED,
        ),
        "the name, made within the same apply": (
            given(replace(IT, created=AFTER_CLUSTER), managed=LISTED, state=OURS),
            GOES,
        ),
        "the name, made much later": (
            given(replace(IT, created=AFTER_TRIGGER), managed=LISTED, state=OURS),
            KEPT,
        ),
        "the name, with the state's run tag": (
            given(replace(IT, tags={RUN: "100"}), managed=LISTED, state=replace(OURS, runs=("100",))),
            GOES,
        ),
        "the name, with another run's tag": (
            given(replace(IT, tags={RUN: "101"}), managed=LISTED, state=replace(OURS, runs=("100",))),
            KEPT,
        ),
        "an undated name, beside the recorded role": (
            given(replace(IT, created=None), ROLE, managed=WITH_ROLE, state=OURS),
            GOES,
        ),
        "an undated name, beside a role that was made again": (
            given(
                replace(IT, created=None), replace(ROLE, unique_id="second"), managed=WITH_ROLE, state=OURS
            ),
            KEPT,
        ),
        "a name, while roles cannot be read": (
            given(IT, managed=WITH_ROLE, state=OURS, blind=blind_to(ROLE.kind)),
            BLOCKS,
        ),
    },
)
def test_a_state_proves_only_its_own_runs_things(scene, fate):
    assert scene.fate_of(IT) == fate


@table(
    "live, state",
    {
        "created at another time": (cluster({}, created=AFTER_CLUSTER), OURS),
        "with another issuer": (
            cluster({}, facts={"issuer": "b"}),
            Recorded(cluster=cluster({}, facts={"issuer": "a"})),
        ),
        "with nothing to show that it is the state's": (cluster({}), KILLED_EARLY),
    },
)
def test_a_state_proves_nothing_once_its_cluster_has_a_successor(live, state):
    plan = given(live, IT, managed=LISTED, state=state).plan()
    assert plan.steps == []
    assert "stale" in plan.refusal.reason
