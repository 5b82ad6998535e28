"""Why a thing stays although its run is over."""

from dataclasses import replace

from tests.policy.scenes import (
    BLOCKS,
    FUTURE,
    GOES,
    HOLD,
    KEPT,
    NAME,
    PAST,
    blind_to,
    cluster,
    given,
    held,
    marked,
    nodegroup,
    other_cluster,
    table,
    thing,
    vpc,
)

IT = thing("it")
VPC = vpc()
GLOBAL = thing("it", is_global=True)
TWIN = other_cluster(marked(), f"{NAME} in eu-west-1", facts={"twin": True}, neighbour_in="eu-west-1")


@table(
    "scene, fate",
    {
        "a hold": (given(held(IT)), BLOCKS),
        "an empty hold": (given(held(IT, "")), BLOCKS),
        "a hold in capitals": (given(thing("it", marked(more={HOLD.upper(): "dana"}))), BLOCKS),
        "a hold until later": (given(held(IT, FUTURE)), BLOCKS),
        "a hold that has lapsed": (given(held(IT, PAST)), GOES),
        "a hold on one of its parts": (given(IT, held(thing("part", {}, part_of=IT.ref))), BLOCKS),
        "a hold on its VPC, if it is a piece of the network": (
            given(held(VPC), thing("it", vpc=VPC.ref, fixture=True)),
            BLOCKS,
        ),
        "a hold on a node group keeps all behind the cluster": (
            given(cluster(), held(nodegroup(uses=(cluster().ref,))), IT),
            BLOCKS,
        ),
        "a hold on something unrelated": (given(held(thing("other")), IT), GOES),
        "deletion protection": (given(thing("it", protected="deletion protection")), BLOCKS),
        "its kind spares it": (given(thing("it", spared="we do not delete this kind")), BLOCKS),
        "the user chose to keep it": (
            given(thing("it", spared="keep_logs is set", spared_by_choice=True)),
            KEPT,
        ),
    },
)
def test_holds_and_protection_win(scene, fate):
    assert scene.fate_of(IT) == fate


@table(
    "scene, fate",
    {
        "it cannot be read itself": (given(thing("it", unreadable="AccessDenied")), BLOCKS),
        "a kind that could use it cannot be listed": (
            given(IT, blind=blind_to("test:user", IT.kind)),
            BLOCKS,
        ),
        "a kind that could not use it cannot be listed": (
            given(IT, blind=blind_to("test:user", "test:key")),
            GOES,
        ),
        "an unreadable thing may need its kind": (
            given(IT, thing("store", kind="test:store", unreadable="denied", may_need=(IT.kind,))),
            BLOCKS,
        ),
        "a held one may need any role": (given(GLOBAL, held(thing("hook", unreadable="denied"))), BLOCKS),
        "one that is not held keeps none": (given(GLOBAL, thing("hook", unreadable="denied")), GOES),
        "an unreadable thing may need only other kinds": (
            given(IT, thing("store", {}, kind="test:store", may_need=("test:key",))),
            GOES,
        ),
    },
)
def test_what_an_unseen_thing_could_be_using_stays(scene, fate):
    assert scene.fate_of(IT) == fate


@table(
    "scene, fate",
    {
        "ours does not refer to it": (given(cluster(), TWIN, GLOBAL), KEPT),
        "only ours refers to it": (given(cluster(uses=(IT.ref,)), TWIN, GLOBAL), GOES),
        "both refer to it": (
            given(cluster(uses=(IT.ref,)), replace(TWIN, relies_on=(IT.ref,)), GLOBAL),
            KEPT,
        ),
        "it is regional": (given(cluster(), TWIN, IT), GOES),
        "there is no namesake": (given(cluster(), GLOBAL), GOES),
    },
)
def test_a_namesake_in_another_region_keeps_global_things(scene, fate):
    assert scene.fate_of(IT) == fate
