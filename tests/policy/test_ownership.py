"""Every deletion cites its proof, and tags that conflict mean keep."""

from eks_teardown.config import TagKeys
from tests.policy.scenes import (
    GOES,
    IGNORED,
    KEPT,
    MARK,
    NAME,
    RUN,
    ago,
    claimed,
    cluster,
    given,
    marked,
    nodegroup,
    other_cluster,
    table,
    thing,
)

IT = thing("it")
OURS = f"kubernetes.io/cluster/{NAME}"


@table(
    "scene, words",
    {
        "the mark": (given(IT), f"{MARK}={NAME}"),
        "the mark under a configured key": (
            given(thing("it", {"ci": NAME}), config={"tags": TagKeys(mark="ci")}),
            f"ci={NAME}",
        ),
        "a tag that the operator counts as the mark": (
            given(thing("it", {"Env": "ci"}), tags={"Env": "ci"}),
            "Env=ci",
        ),
        "a managed resource of the state": (given(thing("it", {}), managed={IT.ref: ""}), "Terraform state"),
        "a controller's claim": (given(claimed("it")), "claimed by a controller"),
        "EKS lists it under the cluster": (given(cluster(), nodegroup("it", {})), "EKS lists it"),
        "a dependent of what is going": (
            given(thing("leader"), thing("it", {}, follows=(thing("leader").ref,))),
            "leader",
        ),
    },
)
def test_a_deletion_cites_its_proof(scene, words):
    (step,) = (step for step in scene.plan().steps if step.resource.id == "it")
    assert words in step.proof


@table(
    "scene, fate",
    {
        "use by the cluster": (given(cluster(uses=(IT.ref,)), thing("it", {})), KEPT),
        "age": (given(cluster(), thing("it", {}, created=ago(100_000))), IGNORED),
        "a name tag with the cluster's name": (given(cluster(), thing("it", {"Name": NAME})), IGNORED),
        "a mark that only begins with the name": (
            given(cluster(), thing("it", {MARK: f"{NAME}-2"})),
            IGNORED,
        ),
        "the run tag alone": (given(cluster(), thing("it", {RUN: "100"})), IGNORED),
        "the given tag's key, with another value": (
            given(thing("it", {"Env": "prod"}), tags={"Env": "ci"}),
            IGNORED,
        ),
    },
)
def test_nothing_else_is_proof(scene, fate):
    assert scene.fate_of(IT) == fate


@table(
    "scene, fate",
    {
        "in the state, with another cluster's mark": (
            given(thing("it", {MARK: "other"}), managed={IT.ref: ""}),
            KEPT,
        ),
        "marked, but EKS names another cluster": (
            given(thing("it", marked(more={"eks:cluster-name": "other"}))),
            KEPT,
        ),
        "marked, and EKS names ours": (given(thing("it", marked(more={"eks:cluster-name": NAME}))), GOES),
        "marked, but another cluster owns it": (
            given(thing("it", marked(more={"kubernetes.io/cluster/other": "owned"}))),
            KEPT,
        ),
        "marked, and another cluster only shares it": (
            given(thing("it", marked(more={"kubernetes.io/cluster/other": "shared"}))),
            GOES,
        ),
        "shared outweighs a claim": (given(claimed("it", tags={OURS: "shared"})), KEPT),
        "shared does not outweigh the mark": (given(thing("it", marked(more={OURS: "shared"}))), GOES),
    },
)
def test_tags_that_conflict_mean_keep(scene, fate):
    assert scene.fate_of(IT) == fate


def test_another_cluster_never_goes_on_our_mark():
    other = other_cluster(marked())
    assert given(cluster(), other).fate_of(other) == IGNORED
