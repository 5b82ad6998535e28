"""Which triggers prove that a run is over, for what, and from when."""

from eks_teardown.model import Power
from tests.policy.scenes import (
    AFTER_TRIGGER,
    BLOCKS,
    GOES,
    KEPT,
    NOW,
    ago,
    claimed,
    cluster,
    fate_in,
    given,
    marked,
    nodegroup,
    on,
    table,
    thing,
)

IT = thing("it")
THEIRS = thing("it", marked("101"))
RECENTLY = ago(19)  # grace is 20 minutes


@table(
    "scene, fate",
    {
        "a CI failure covers what bears its run tag": (given(IT, trigger=on("ci-failure", "100")), GOES),
        "but not another run's": (given(THEIRS, trigger=on("ci-failure", "100")), KEPT),
        "nor what bears no run tag": (
            given(thing("it", marked(None)), trigger=on("ci-failure", "100")),
            BLOCKS,
        ),
        "run-over covers what bears its run tag": (given(IT, trigger=on("run-over", "100")), GOES),
        "run-over spares another run's": (given(THEIRS, trigger=on("run-over", "100")), KEPT),
        "a person who names no run covers every run": (given(THEIRS, trigger=on("person")), GOES),
        "a person who names a run means that one": (given(THEIRS, trigger=on("person", "100")), KEPT),
        "a person covers nothing that was made later": (
            given(thing("it", created=AFTER_TRIGGER), trigger=on("person")),
            KEPT,
        ),
        "nor an undated thing that a later look finds": (
            given(cluster()).then(thing("it", created=None)),
            KEPT,
        ),
        "but an old thing that was listed late": (given(cluster()).then(IT), GOES),
        "the schedule proves nothing by itself": (given(IT, trigger=on("schedule")), KEPT),
        "a request to unblock finishes nothing": (given(IT, trigger=on("person", power=Power.UNBLOCK)), KEPT),
        "something new under a failed run's id voids the failure": (
            given(IT, thing("new", created=AFTER_TRIGGER), trigger=on("ci-failure", "100")),
            KEPT,
        ),
        "something new under another id does not": (
            given(IT, thing("new", marked("101"), created=AFTER_TRIGGER), trigger=on("ci-failure", "100")),
            GOES,
        ),
        "nor does what a controller made": (
            given(IT, claimed("new", tags=marked(), created=AFTER_TRIGGER), trigger=on("ci-failure", "100")),
            GOES,
        ),
    },
)
def test_a_trigger_covers_only_its_own_run(scene, fate):
    assert scene.fate_of(IT) == fate


@table(
    "scene, fate, grace_ends",
    {
        "a CI failure waits for grace": (given(IT, trigger=on("ci-failure", "100", RECENTLY)), KEPT, ago(-1)),
        "and no longer": (given(IT, trigger=on("ci-failure", "100", ago(20))), GOES, None),
        "a refused delete waits for grace": (
            given(cluster(), nodegroup(), IT, trigger=on("refused-delete", at=RECENTLY)),
            KEPT,
            ago(-1),
        ),
        "which starts again when the cluster goes": (
            given(cluster(), nodegroup(), IT, trigger=on("refused-delete", at=RECENTLY)).then(IT, minutes=5),
            KEPT,
            ago(-25),
        ),
        "unless our finish had begun": (
            given(cluster(), IT, trigger=on("refused-delete")).then(IT),
            GOES,
            None,
        ),
        "run-over does not wait": (given(IT, trigger=on("run-over", "100", NOW)), GOES, None),
        "a person does not wait": (given(IT, trigger=on("person", at=NOW)), GOES, None),
        "a plan shows what follows grace": (
            given(IT, trigger=on("ci-failure", "100", NOW), dry_run=True),
            GOES,
            None,
        ),
    },
)
def test_finish_starts_after_grace_or_at_once(scene, fate, grace_ends):
    plan = scene.plan()
    assert (fate_in(plan, IT), plan.run.ready_at) == (fate, grace_ends)
