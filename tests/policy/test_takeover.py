"""A later run can take over a thing that still bears the dead run's tags."""

from dataclasses import replace

from eks_teardown.model import Takeover
from tests.policy.scenes import (
    AFTER_CLUSTER,
    AFTER_TRIGGER,
    BLOCKS,
    GOES,
    KEPT,
    ago,
    blind_to,
    cluster,
    given,
    marked,
    on,
    table,
    thing,
)

IT = thing("it", takeover=Takeover.OVERWRITES, created=None)
ADOPTED = thing("it", takeover=Takeover.ADOPTS)
QUEUE = thing("queue", kind="test:queue")
FEEDING = replace(IT, feeds=(QUEUE.ref,))
LATER = thing("later", marked("101"), created=AFTER_CLUSTER)


def failed(*things, **options):
    return given(thing("key"), *things, trigger=on("ci-failure", "100"), **options)


@table(
    "scene, fate",
    {
        "no other run is there": (failed(IT), GOES),
        "a later run is not known to be over": (failed(IT, LATER), KEPT),
        "the next run's cluster lives": (failed(IT, cluster(marked("101"))), KEPT),
        "the later run is over too": (given(IT, LATER), GOES),
        "the other run made all its things before ours began": (
            failed(IT, replace(LATER, created=ago(200))),
            GOES,
        ),
        "what cannot be taken over goes beside a later run": (failed(thing("it"), LATER), GOES),
        "a run with other tags cannot adopt it": (failed(ADOPTED, LATER), GOES),
        "a run with the same tags can": (
            given(
                replace(ADOPTED, tags=marked(None)),
                thing("later", marked(None), created=AFTER_TRIGGER),
                trigger=on("person"),
            ),
            KEPT,
        ),
        "it feeds a queue that goes": (failed(FEEDING, QUEUE), GOES),
        "it feeds a queue that has gone": (failed(FEEDING), GOES),
        "it feeds another run's queue": (failed(FEEDING, replace(QUEUE, tags=marked("101"))), KEPT),
        "it feeds a queue that cannot be seen": (failed(FEEDING, blind=blind_to(QUEUE.kind)), BLOCKS),
    },
)
def test_it_goes_only_if_no_successor_lives(scene, fate):
    assert scene.fate_of(IT) == fate
