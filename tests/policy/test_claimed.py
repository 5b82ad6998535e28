"""A claim proves only what the cluster could have made."""

from tests.policy.scenes import (
    BEFORE_CLUSTER,
    BLOCKS,
    GOES,
    KEPT,
    claimed,
    cluster,
    given,
    other_cluster,
    table,
    thing,
    vpc,
)

OWN, SHARED, ELSEWHERE = vpc("own"), vpc("shared", {}), vpc("elsewhere", {})
THEIRS, OURS = thing("their node", {}, vpc=SHARED.ref, tenant=True), claimed("our node", vpc=SHARED.ref)
GROUP = thing("group", vpc=SHARED.ref, holds_name_in_vpc=True)
IT = claimed("it")


def running_in(network, *things):
    return given(cluster(vpc=network.ref), network, *things)


@table(
    "scene, fate",
    {
        "in the run's own VPC a claim is enough": (
            running_in(OWN, claimed("it", vpc=OWN.ref, controlled=False)),
            GOES,
        ),
        "whatever its age": (running_in(OWN, claimed("it", vpc=OWN.ref, created=BEFORE_CLUSTER)), GOES),
        "a VPC with another cluster in it is not the run's own": (
            running_in(
                OWN, other_cluster({}, vpc=OWN.ref), claimed("it", vpc=OWN.ref, created=BEFORE_CLUSTER)
            ),
            KEPT,
        ),
        "in a shared VPC, a controller's goes": (running_in(SHARED, claimed("it", vpc=SHARED.ref)), GOES),
        "not if it is older than the cluster": (
            running_in(SHARED, claimed("it", vpc=SHARED.ref, created=BEFORE_CLUSTER)),
            KEPT,
        ),
        "nor if anyone could have typed its tag": (
            running_in(SHARED, claimed("it", vpc=SHARED.ref, controlled=False)),
            BLOCKS,
        ),
        "unless its nodes are in the run's own security group": (
            running_in(
                SHARED,
                GROUP,
                thing("node", {}, uses=(GROUP.ref,), part_of=IT.ref),
                claimed("it", vpc=SHARED.ref, controlled=False, parts=("test:thing node",)),
            ),
            GOES,
        ),
        "in another VPC it stays": (running_in(SHARED, claimed("it", vpc=ELSEWHERE.ref)), KEPT),
        "with no VPC, a controller's goes": (running_in(SHARED, IT), GOES),
        "not if it is older": (running_in(SHARED, claimed("it", created=BEFORE_CLUSTER)), KEPT),
        "a name that AWS gives counts at any age": (
            running_in(SHARED, claimed("it", created=BEFORE_CLUSTER, claimed_by_name=True)),
            GOES,
        ),
        "with no cluster, nothing shows where it ran": (given(claimed("it", vpc=SHARED.ref)), BLOCKS),
        "a marked thing beside it does": (given(GROUP, claimed("it", vpc=SHARED.ref)), GOES),
        "another cluster there speaks against it": (
            given(other_cluster({}, vpc=SHARED.ref), claimed("it", vpc=SHARED.ref)),
            KEPT,
        ),
        "it serves our nodes": (running_in(SHARED, OURS, THEIRS, claimed("it", serves=(OURS.ref,))), GOES),
        "it serves someone else's": (running_in(SHARED, THEIRS, claimed("it", serves=(THEIRS.ref,))), KEPT),
        "through a target group": (
            running_in(
                SHARED,
                THEIRS,
                claimed("targets", serves=(THEIRS.ref,)),
                claimed("it", serves=("test:thing targets",)),
            ),
            KEPT,
        ),
        "its targets are unread, beside someone else's nodes": (
            running_in(SHARED, THEIRS, claimed("it", vpc=SHARED.ref, serves_unread="denied")),
            BLOCKS,
        ),
        "and with nobody else there to serve": (
            running_in(SHARED, OURS, claimed("it", vpc=SHARED.ref, serves_unread="denied")),
            GOES,
        ),
    },
)
def test_what_goes_on_a_claim_alone(scene, fate):
    assert scene.fate_of(IT) == fate
