"""A living cluster protects all that shares its mark."""

from dataclasses import replace

from eks_teardown.model import OTHER_CLUSTERS, DataClass
from tests.policy.scenes import (
    BLOCKS,
    GOES,
    KEPT,
    blind_to,
    cluster,
    fate_in,
    given,
    marked,
    other_cluster,
    table,
    thing,
    vpc,
)

IT = thing("it")
VPC, THEIR_VPC = vpc(), vpc("theirs")
NEIGHBOUR = other_cluster(marked(), vpc=THEIR_VPC.ref)
DEV = {"Environment": "dev"}
UNSEEN = blind_to(OTHER_CLUSTERS)


@table(
    "scene, fate",
    {
        "age and a shared run tag tell nothing": (given(cluster(), NEIGHBOUR, IT), BLOCKS),
        "nor with our cluster gone": (given(NEIGHBOUR, IT), BLOCKS),
        "a given tag is shared as the mark is": (
            given(cluster(DEV), other_cluster(DEV), thing("it", DEV), tags=DEV),
            BLOCKS,
        ),
        "a neighbour without the mark changes nothing": (given(cluster(), other_cluster({}), IT), GOES),
        "our cluster refers to it": (given(cluster(uses=(IT.ref,)), NEIGHBOUR, IT), GOES),
        "but the neighbour does too": (
            given(cluster(uses=(IT.ref,)), replace(NEIGHBOUR, relies_on=(IT.ref,)), IT),
            BLOCKS,
        ),
        "it stands in our cluster's own VPC": (
            given(cluster(vpc=VPC.ref), VPC, NEIGHBOUR, thing("it", vpc=VPC.ref)),
            GOES,
        ),
        "still, once our cluster has gone": (
            given(cluster(vpc=VPC.ref), VPC, NEIGHBOUR, thing("it", vpc=VPC.ref)).then(
                NEIGHBOUR, thing("it", vpc=VPC.ref)
            ),
            GOES,
        ),
        "a VPC that both run in is not our own": (
            given(cluster(vpc=THEIR_VPC.ref), THEIR_VPC, NEIGHBOUR, thing("it", vpc=THEIR_VPC.ref)),
            BLOCKS,
        ),
        "it stands in the neighbour's VPC": (
            given(cluster(vpc=VPC.ref), VPC, NEIGHBOUR, thing("it", vpc=THEIR_VPC.ref)),
            KEPT,
        ),
        "a given state lists it": (given(cluster(), NEIGHBOUR, IT, managed={IT.ref: ""}), GOES),
        "its run tag differs from the neighbour's": (given(cluster(), other_cluster(marked("7")), IT), GOES),
        "its run tag is the neighbour's alone": (
            given(cluster(), other_cluster(marked("7")), thing("it", marked("7"))),
            KEPT,
        ),
        "it has no run tag to differ": (
            given(cluster(), other_cluster(marked("7")), thing("it", marked(None))),
            BLOCKS,
        ),
        "an opt-in does not reach a store that may be the neighbour's": (
            given(
                cluster(),
                NEIGHBOUR,
                thing("it", data_class=DataClass.BUCKETS),
                config={"delete_data": (DataClass.BUCKETS,)},
            ),
            BLOCKS,
        ),
        "clusters that cannot be listed may share the mark": (given(cluster(), IT, blind=UNSEEN), BLOCKS),
        "what ours refers to goes even then": (given(cluster(uses=(IT.ref,)), IT, blind=UNSEEN), GOES),
    },
)
def test_beside_such_a_cluster_only_what_is_surely_ours_goes(scene, fate):
    assert scene.fate_of(IT) == fate


def test_our_own_cluster_goes_and_the_reason_for_the_rest_names_the_neighbour():
    plan = given(cluster(), NEIGHBOUR, IT).plan()
    assert fate_in(plan, cluster()) == GOES
    assert "cluster staging" in plan.stays[IT.ref].reason
