"""Deciding is pure: the preview, the run and the report all rest on that."""

from copy import deepcopy

from eks_teardown.documents.request import Recorded
from eks_teardown.model import Issue
from eks_teardown.policy.decide import decide
from tests.policy.scenes import (
    blind_to,
    cluster,
    given,
    held,
    marked,
    nodegroup,
    on,
    other_cluster,
    table,
    thing,
    vpc,
)

IT = thing("it")
VPC = vpc()
BROKEN = nodegroup(failed=True, issues=(Issue("nodes", "CREATE_FAILED", "NodeCreationFailure", "No nodes"),))
RUN_100 = (cluster(vpc=VPC.ref, uses=(VPC.ref, IT.ref)), BROKEN, VPC, IT)
SCENES = {
    "a first look": given(*RUN_100),
    "a look that finds things gone": given(*RUN_100).then(VPC),
    "a failed look at what the cluster uses": given(*RUN_100[:3], blind=blind_to(IT.kind)),
    "an expiry, which adds a trigger": given(*RUN_100, trigger=on("schedule")).then(*RUN_100, minutes=300),
    "a thing that is read more fully than before": given(IT).then(thing("it", unique_id="a")),
    "a shared mark": given(*RUN_100).then(*RUN_100, other_cluster(marked())),
    "a state that pins its cluster": given(IT, state=Recorded(cluster=cluster())),
    "a refusal": given(*RUN_100).then(held(cluster())),
}


@table("scene", SCENES)
def test_deciding_leaves_what_it_was_given_as_it_was(scene):
    case = scene.case()
    before = deepcopy(case)
    _, record = decide(case)
    assert case == before
    assert record != case.record


@table("scene", SCENES)
def test_deciding_twice_gives_one_answer(scene):
    case = scene.case()
    first, second = (
        (plan.steps, plan.stays, plan.refusal, record) for plan, record in (decide(case), decide(case))
    )
    assert first == second
