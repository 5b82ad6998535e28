"""Two runs can share one mark, so a refused delete covers only what is tied to its cluster."""

from dataclasses import replace

from tests.policy.scenes import (
    AFTER_CLUSTER,
    AFTER_TRIGGER,
    BEFORE_CLUSTER,
    BLOCKS,
    GOES,
    KEPT,
    claimed,
    cluster,
    given,
    marked,
    nodegroup,
    on,
    table,
    thing,
    vpc,
)

IT = thing("it")
VPC = vpc()
UNTIED = thing("it", marked(None), created=AFTER_CLUSTER, holds_name=True)


def refused(*things):
    return given(*things, trigger=on("refused-delete"))


@table(
    "scene, fate",
    {
        "the cluster refers to it": (refused(cluster(uses=(IT.ref,)), UNTIED), GOES),
        "a node group refers to it": (refused(cluster(), nodegroup(uses=(IT.ref,)), UNTIED), GOES),
        "through a thing of ours": (
            refused(cluster(uses=(thing("role").ref,)), thing("role", uses=(IT.ref,)), UNTIED),
            GOES,
        ),
        "but not through a shared one": (
            refused(cluster(uses=(thing("role").ref,)), thing("role", {}, uses=(IT.ref,)), UNTIED),
            BLOCKS,
        ),
        "it is inside the cluster's VPC": (
            refused(cluster(vpc=VPC.ref), VPC, replace(UNTIED, vpc=VPC.ref)),
            GOES,
        ),
        "it bears the cluster's run tag": (refused(cluster(), replace(UNTIED, tags=marked())), GOES),
        "it is older than the cluster": (refused(cluster(), replace(UNTIED, created=BEFORE_CLUSTER)), GOES),
        "the tie outlives the cluster": (refused(cluster(uses=(IT.ref,)), UNTIED).then(UNTIED), GOES),
        "with no tie, it may be either run's": (refused(cluster(), UNTIED), BLOCKS),
        "another run's tag outweighs age": (refused(cluster(), thing("it", marked("99"))), KEPT),
        "another run's tag outweighs a reference": (
            refused(cluster(uses=(IT.ref,)), thing("it", marked("99"))),
            KEPT,
        ),
        "what appeared after the trigger stays": (
            refused(cluster(), thing("it", created=AFTER_TRIGGER)),
            KEPT,
        ),
        "even inside the VPC": (
            refused(cluster(vpc=VPC.ref), VPC, thing("it", created=AFTER_TRIGGER, vpc=VPC.ref)),
            KEPT,
        ),
        "unless the cluster itself made it": (
            refused(cluster(vpc=VPC.ref), VPC, claimed("it", created=AFTER_TRIGGER, vpc=VPC.ref)),
            GOES,
        ),
        "a newcomer under the run tag voids the trigger": (
            refused(cluster(), replace(UNTIED, tags=marked()), thing("new", created=AFTER_TRIGGER)),
            KEPT,
        ),
    },
)
def test_a_marked_thing_goes_only_if_it_is_tied_to_the_cluster(scene, fate):
    assert scene.fate_of(IT) == fate
