"""Data stays, unless its class is opted in."""

from dataclasses import replace

from eks_teardown.model import DataClass
from tests.policy.scenes import BLOCKS, GOES, IGNORED, KEPT, cluster, given, held, on, table, thing

IT = thing("it", data_class=DataClass.DATABASES, size="20 GB")
VOLUME = thing("it", data_class=DataClass.VOLUMES)
KEY = thing("key")
DATABASES = {"delete_data": (DataClass.DATABASES,)}


@table(
    "scene, fate",
    {
        "by default it stays": (given(IT), BLOCKS),
        "its class is opted in": (given(IT, config=DATABASES), GOES),
        "another class is opted in": (given(IT, config={"delete_data": (DataClass.BUCKETS,)}), BLOCKS),
        "delete_volumes means volumes": (given(VOLUME, config={"delete_volumes": True}), GOES),
        "and nothing more": (given(IT, config={"delete_volumes": True}), BLOCKS),
        "volumes are a class too": (given(VOLUME, config={"delete_data": (DataClass.VOLUMES,)}), GOES),
        "a state is proof": (given(replace(IT, tags={}), managed={IT.ref: ""}, config=DATABASES), GOES),
        "but no opt-in": (given(replace(IT, tags={}), managed={IT.ref: ""}), BLOCKS),
        "an opt-in is no proof": (given(cluster(), replace(IT, tags={}), config=DATABASES), IGNORED),
        "it does not end a run": (given(IT, trigger=on("schedule"), config=DATABASES), KEPT),
        "it does not lift protection": (
            given(replace(IT, protected="Object Lock"), config=DATABASES),
            BLOCKS,
        ),
        "it does not lift a hold": (given(held(IT), config=DATABASES), BLOCKS),
        "it does not take an unconfirmed hint": (
            given(replace(IT, unreadable="AccessDenied"), config=DATABASES),
            BLOCKS,
        ),
    },
)
def test_a_store_goes_only_on_its_own_opt_in(scene, fate):
    assert scene.fate_of(IT) == fate


@table(
    "scene, fate",
    {
        "the store stays": (given(KEY, replace(IT, uses=(KEY.ref,))), BLOCKS),
        "the store goes": (given(KEY, replace(IT, uses=(KEY.ref,)), config=DATABASES), GOES),
        "the store goes, and leaves a final snapshot": (
            given(KEY, replace(IT, uses=(KEY.ref,), leaves_needing=(KEY.ref,)), config=DATABASES),
            KEPT,
        ),
    },
)
def test_a_key_stays_for_as_long_as_data_needs_it(scene, fate):
    assert scene.fate_of(KEY) == fate


def test_the_reason_gives_the_size_the_class_and_the_flag():
    reason = given(IT).plan().stays[IT.ref].reason
    assert all(words in reason for words in ("20 GB", "databases", "--delete-data"))
