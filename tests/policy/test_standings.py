"""Whose run a thing with a proof belongs to, and whether that run is over."""

from dataclasses import replace

from tests.policy.scenes import (
    AFTER_CLUSTER,
    AFTER_TRIGGER,
    BLOCKS,
    GOES,
    KEPT,
    claimed,
    cluster,
    given,
    marked,
    on,
    table,
    thing,
    vpc,
)

IT = thing("it")
VPC, NEXT_VPC = vpc(), vpc("next", marked("101"))
FAILED = on("ci-failure", "100")
SECOND_COPY = thing("it", marked(None), created=AFTER_CLUSTER)


@table(
    "scene, fate",
    {
        "in the VPC of a run that is over": (given(VPC, claimed("it", vpc=VPC.ref), trigger=FAILED), GOES),
        "in the VPC of a run that is not": (
            given(VPC, NEXT_VPC, claimed("it", vpc=NEXT_VPC.ref), trigger=FAILED),
            KEPT,
        ),
        "in a shared VPC where the cluster runs": (
            given(cluster(vpc="shared"), claimed("it", vpc="shared")),
            GOES,
        ),
        "outside the cluster's VPC": (given(cluster(vpc=VPC.ref), VPC, claimed("it", vpc="elsewhere")), KEPT),
        "still, once that VPC has gone": (
            given(VPC, claimed("it", vpc="elsewhere")).then(claimed("it", vpc="elsewhere")),
            KEPT,
        ),
        "in no VPC, with the cluster gone": (given(VPC, claimed("it"), trigger=FAILED), GOES),
        "in no VPC, while the next run's cluster lives": (
            given(cluster(marked("101")), claimed("it"), trigger=FAILED),
            KEPT,
        ),
    },
)
def test_a_claim_names_no_run_so_where_it_stands_decides(scene, fate):
    assert scene.fate_of(IT) == fate


@table(
    "scene, fate",
    {
        "a failed run's leftover goes beside the next run's cluster": (
            given(cluster(marked("101")), IT, trigger=FAILED),
            GOES,
        ),
        "the living run's own stays": (
            given(cluster(marked("101")), thing("it", marked("101")), trigger=FAILED),
            KEPT,
        ),
        "an untied thing with no name is the next run's second copy": (
            given(cluster(), SECOND_COPY, trigger=on("refused-delete")),
            KEPT,
        ),
        "one that holds a name may be ours, so nothing is clean": (
            given(cluster(), replace(SECOND_COPY, holds_name=True), trigger=on("refused-delete")),
            BLOCKS,
        ),
        "an undated thing that was there at the request goes": (
            given(thing("it", marked(None), created=None), trigger=on("person")),
            GOES,
        ),
        "unless a run began just after the request": (
            given(
                thing("it", marked(None), created=None),
                thing("key", marked(None), created=AFTER_TRIGGER),
                trigger=on("person"),
            ),
            BLOCKS,
        ),
    },
)
def test_what_no_trigger_covers_stays(scene, fate):
    assert scene.fate_of(IT) == fate
