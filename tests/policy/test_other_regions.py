"""A cluster in another region protects what shares its mark. So does one that is being built."""

from eks_teardown.model import OTHER_REGIONS
from tests.policy.scenes import (
    BLOCKS,
    GOES,
    KEPT,
    MARK,
    blind_to,
    cluster,
    given,
    marked,
    on,
    other_cluster,
    table,
    thing,
)

ROLE, REGIONAL = thing("it", is_global=True), thing("it")
DOWN = blind_to(OTHER_REGIONS)


def far(run="100", **fields):
    return other_cluster(marked(run), "far", neighbour_in="eu-west-1", **fields)


@table(
    "scene, fate",
    {
        "an untied global thing stays": (given(cluster(), far(), ROLE), KEPT),
        "one that our cluster refers to goes": (given(cluster(uses=(ROLE.ref,)), far(), ROLE), GOES),
        "and one whose run tag differs": (given(cluster(), far("7"), ROLE), GOES),
        "a root with no cluster yet protects it too": (
            given(cluster(), thing("vpc", kind=OTHER_REGIONS, neighbour_in="eu-west-1"), ROLE),
            KEPT,
        ),
        "a regional thing goes with our cluster": (given(cluster(), far(), REGIONAL), GOES),
        "not with no cluster of ours here": (given(far(), REGIONAL), BLOCKS),
        "nor if it bears that cluster's run tag alone": (
            given(cluster(), far("7"), thing("it", marked("7"))),
            KEPT,
        ),
        "a region that is down keeps an untied global thing": (given(cluster(), ROLE, blind=DOWN), BLOCKS),
        "but not a tied one": (given(cluster(uses=(ROLE.ref,)), ROLE, blind=DOWN), GOES),
        "nor a regional one": (given(cluster(), REGIONAL, blind=DOWN), GOES),
    },
)
def test_what_another_region_keeps(scene, fate):
    assert scene.fate_of(ROLE) == fate


@table(
    "mark, fate",
    {"another cluster in scope": ("test-hub", GOES), "a cluster out of scope": ("production", KEPT)},
)
def test_a_cluster_counts_as_marked_if_its_mark_names(mark, fate):
    spoke = cluster({MARK: mark})
    assert given(spoke, trigger=on("person"), unattended=True).fate_of(spoke) == fate
