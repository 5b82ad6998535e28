"""When a run is over by the clock alone. By default max_runtime is six hours."""

from dataclasses import replace
from datetime import timedelta

from eks_teardown.config import Pipeline
from tests.policy.scenes import (
    EXPIRES,
    FUTURE,
    GOES,
    KEPT,
    NAME,
    NOW,
    PAST,
    ago,
    cluster,
    given,
    marked,
    on,
    table,
    thing,
)

IT = thing("it")
OLD = ago(361)
UNDATED = thing("it", created=None)
LONG = Pipeline("github", "nightly", (NAME,), timedelta(hours=12))


def scheduled(*things, **config):
    return given(*things, trigger=on("schedule", at=NOW), unattended=True, config=config, dry_run=True)


def expiring(when, **fields):
    return thing("it", marked(more={EXPIRES: when}), **fields)


@table(
    "scene, fate",
    {
        "its expiry has passed": (scheduled(expiring(PAST)), GOES),
        "in Unix seconds too": (scheduled(expiring(str(int(ago(1).timestamp())))), GOES),
        "its expiry has not come": (scheduled(expiring(FUTURE)), KEPT),
        "an expiry outweighs max_runtime": (scheduled(expiring(FUTURE, created=OLD)), KEPT),
        "an expiry that cannot be read never comes": (scheduled(expiring("soon", created=OLD)), KEPT),
        "older than max_runtime": (scheduled(thing("it", created=OLD)), GOES),
        "younger than max_runtime": (scheduled(thing("it", created=ago(359))), KEPT),
        "its pipeline allows it longer": (scheduled(thing("it", created=OLD), pipelines=(LONG,)), KEPT),
        "undated, and first seen lately": (scheduled(UNDATED).then(UNDATED, minutes=359), KEPT),
        "undated, and first seen long ago": (scheduled(UNDATED).then(UNDATED, minutes=361), GOES),
        "an expired cluster takes what is tied to it": (
            scheduled(cluster(created=OLD), replace(IT, created=OLD)),
            GOES,
        ),
        "but not what has a later expiry of its own": (
            scheduled(cluster(created=OLD), expiring(FUTURE)),
            KEPT,
        ),
        "a living cluster keeps its expired things": (scheduled(cluster(), expiring(PAST)), KEPT),
        "another run's failure collects it": (given(expiring(PAST), trigger=on("ci-failure", "101")), GOES),
        "a person who names another run does not": (given(expiring(PAST), trigger=on("person", "101")), KEPT),
    },
)
def test_a_thing_goes_once_it_has_expired(scene, fate):
    assert scene.fate_of(IT) == fate
