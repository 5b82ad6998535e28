"""The order of deletion."""

from eks_teardown.model import STACK, Phase, ref
from tests.policy.scenes import NAME, claimed, cluster, given, marked, nodegroup, table, thing

IT = thing("it")
OTHER = thing("other")
SLOW = thing("it", beside_cluster=True)


@table(
    "scene, blockers",
    {
        "for nothing, if nothing does": (given(IT, OTHER), set()),
        "for its user": (given(IT, thing("other", uses=(IT.ref,))), {"other"}),
        "for a user that it names itself": (given(thing("it", used_by=(OTHER.ref,)), OTHER), {"other"}),
        "for what it says must go first": (given(thing("it", after=(OTHER.ref,)), OTHER), {"other"}),
        "not for what it uses": (given(thing("it", uses=(OTHER.ref,)), OTHER), set()),
        "not for what only relies on it": (given(IT, thing("other", relies_on=(IT.ref,))), set()),
        "a leftover, for the cluster": (given(cluster(), IT), {NAME}),
        "another run's leftover, not for the cluster": (given(cluster(), thing("it", marked("99"))), set()),
        "a database, for the nodes but not the cluster": (given(cluster(), nodegroup(), SLOW), {"nodes"}),
        "a part, for its whole": (given(thing("it", part_of=OTHER.ref), OTHER), {"other"}),
        "a whole, for what holds its part": (
            given(IT, thing("part", part_of=IT.ref), thing("other", uses=(thing("part").ref,))),
            {"other"},
        ),
        "a controller's thing, not for a cluster that is in a stack": (
            given(cluster(part_of=ref(STACK, "s")), claimed("it")),
            set(),
        ),
    },
)
def test_a_thing_waits_for_what_stands_on_it(scene, blockers):
    steps = scene.plan().steps
    place = [step.resource.ref for step in steps].index(IT.ref)
    assert {step.resource.id for step in steps[:place] if step.resource.ref in steps[place].after} == blockers
    assert len(steps[place].after) == len(blockers)


def test_the_cluster_waits_for_what_would_hold_up_its_security_group():
    early = claimed("interface", phase=Phase.EARLY)
    first, second = given(cluster(), early).plan().steps
    assert (first.resource, second.after) == (early, {early.ref})


@table(
    "tie",
    {
        "it is part of a leftover": {"part_of": IT.ref},
        "a leftover uses it": {"used_by": (IT.ref,)},
        "it is part of another run's leftover": {"part_of": OTHER.ref},
    },
)
def test_the_cluster_does_not_wait_for_what_only_the_sweep_can_free(tie):
    early = claimed("interface", phase=Phase.EARLY, **tie)
    steps = given(cluster(), IT, thing("other", marked("99")), early).plan().steps
    after = {step.resource.id: step.after for step in steps}
    assert (after[NAME], after["it"], len(after["interface"])) == (set(), {cluster().ref}, 1)


def test_a_circle_is_cut_so_that_all_of_it_is_tried():
    first, second = given(thing("it", uses=(OTHER.ref,)), thing("other", uses=(IT.ref,))).plan().steps
    assert (first.after, second.after) == (set(), {first.resource.ref})
