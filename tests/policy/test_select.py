"""The two powers, and what follows a thing that goes."""

from dataclasses import replace

from eks_teardown.model import Power
from tests.policy.scenes import (
    BLOCKS,
    GOES,
    IGNORED,
    MARK,
    NAME,
    NOW,
    cluster,
    given,
    held,
    marked,
    nodegroup,
    on,
    table,
    thing,
)

IT = thing("it")
BROKEN = nodegroup("broken", failed=True, status="CREATE_FAILED")
HEALTHY = nodegroup("healthy")
ALL = (cluster(), BROKEN, HEALTHY, IT)
IN_GRACE = on("refused-delete", at=NOW)
UNBLOCK = on("operator", at=None, power=Power.UNBLOCK)
LEADER = thing("leader")
FOLLOWER = thing("it", {}, follows=(LEADER.ref,))


@table(
    "scene, going",
    {
        "finish takes all that is the run's": (given(*ALL), {NAME, "broken", "healthy", "it"}),
        "unblock takes failed node groups, and spares healthy ones": (
            given(*ALL, trigger=UNBLOCK),
            {"broken"},
        ),
        "every trigger earns unblock": (given(*ALL, trigger=on("schedule")), {"broken"}),
        "even another run's failure": (given(*ALL, trigger=on("ci-failure", "101")), {"broken"}),
        "but a person who names a run means that run alone": (
            given(*ALL, trigger=on("person", "101")),
            set(),
        ),
        "a node group that the state does not know": (
            given(cluster(), HEALTHY, trigger=UNBLOCK, stray_nodegroups=("healthy",)),
            {"healthy"},
        ),
        "a refused delete is tried again once nothing is attached": (
            given(cluster(), BROKEN, IT, trigger=IN_GRACE),
            {NAME, "broken"},
        ),
        "but not past a healthy node group": (given(*ALL, trigger=IN_GRACE), {"broken"}),
        "a delete that nobody asked for is not tried": (
            given(cluster(), BROKEN, trigger=UNBLOCK),
            {"broken"},
        ),
        "a deployment's mode is the ceiling": (
            given(*ALL, unattended=True, config={"mode": Power.UNBLOCK}),
            {"broken"},
        ),
        "the command line has no such ceiling": (given(IT, config={"mode": Power.UNBLOCK}), {"it"}),
    },
)
def test_each_power_deletes_what_it_earns(scene, going):
    assert {step.resource.id for step in scene.plan().steps} == going


@table(
    "scene, fate",
    {
        "its leader goes": (given(LEADER, FOLLOWER), GOES),
        "its leader is not ours": (given(thing("leader", {}), FOLLOWER), IGNORED),
        "its tags name another cluster": (given(LEADER, replace(FOLLOWER, tags={MARK: "other"})), IGNORED),
        "its leader went and left it behind": (given(LEADER, FOLLOWER).then(FOLLOWER), GOES),
        "we never saw its leader": (given(cluster(), FOLLOWER), IGNORED),
        "a marked one may be taken from a shared leader": (
            given(thing("leader", {}), replace(FOLLOWER, tags=marked())),
            GOES,
        ),
        "but not from a held one": (
            given(held(thing("leader", {})), replace(FOLLOWER, tags=marked())),
            BLOCKS,
        ),
    },
)
def test_a_dependent_follows_its_leader(scene, fate):
    assert scene.fate_of(IT) == fate


def test_a_held_leader_keeps_its_dependent():
    assert given(held(LEADER), FOLLOWER).plan().steps == []
