"""Run 100's cluster lives, and another run is over. What is the cluster's after all?"""

from tests.policy.scenes import (
    BEFORE_CLUSTER,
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

OWN, SHARED, SECOND = vpc("own"), vpc("shared", {}), vpc("second", marked("7"))
SEVEN = marked("7")
IT, KEY = thing("it", SEVEN), thing("key", SEVEN)
LOGS = thing("logs", SEVEN, reusable_id=True)


def beside(*things):
    return given(*things, trigger=on("run-over", "7"), unattended=True)


@table(
    "scene, fate",
    {
        "nothing joins the two runs": (beside(cluster(), IT), GOES),
        "it stands in the cluster's own VPC": (
            beside(cluster(vpc=OWN.ref), OWN, thing("it", SEVEN, vpc=OWN.ref)),
            KEPT,
        ),
        "a shared VPC joins nothing": (
            beside(cluster(vpc=SHARED.ref), SHARED, thing("it", SEVEN, vpc=SHARED.ref)),
            GOES,
        ),
        "nor does a second VPC": (beside(cluster(vpc=OWN.ref), OWN, SECOND, IT), GOES),
        "a controller made it": (beside(cluster(), claimed("it", tags=SEVEN)), KEPT),
        "an earlier cluster's controller made it": (
            beside(cluster(), claimed("it", tags=SEVEN, created=BEFORE_CLUSTER)),
            GOES,
        ),
        "the cluster's key has its run tag": (beside(cluster(uses=(KEY.ref,)), KEY, IT), KEPT),
        "so has a node group": (beside(cluster(), nodegroup(tags=SEVEN), IT), KEPT),
        "what the cluster knows only by name joins nothing": (
            beside(cluster(uses=(LOGS.ref,)), LOGS, IT),
            GOES,
        ),
    },
)
def test_what_waits_for_the_cluster(scene, fate):
    assert scene.fate_of(IT) == fate
