"""What the next apply would collide with."""

from dataclasses import replace

from eks_teardown.policy.names.collisions import names_barred, names_in
from tests.policy.scenes import ago, blind_to, cluster, given, held, on, table, thing, vpc

IT = thing("it", holds_name=True)
KEY = thing("key")
VPC = vpc()
GROUP = thing("it", holds_name_in_vpc=True, vpc=VPC.ref)
QUEUE = replace(IT, free_after=60)


@table(
    "scene, free",
    {
        "nothing is there": (given(), True),
        "the cluster, marked or not": (given(cluster({})), False),
        "a marked name": (given(IT), False),
        "a marked thing with only an id": (given(KEY), True),
        "someone else's name": (given(replace(IT, tags={})), True),
        "a name in the state": (given(replace(IT, tags={}), managed={IT.ref: ""}), False),
        "a name that roots derive from the cluster's": (
            given(replace(IT, tags={}, named_after_cluster=True)),
            False,
        ),
        "the alias of the run's key": (
            given(KEY, replace(IT, tags={}, follows=(KEY.ref,), only_a_name=True)),
            False,
        ),
        "a name in a shared VPC": (given(vpc(tags={}), GROUP), False),
        "a name in a VPC that each run makes anew": (given(VPC, GROUP), True),
        "a failed look is not taken for free": (given(blind=blind_to("test:thing")), False),
    },
)
def test_before_a_run_a_thing_collides_if_it_holds_one_of_the_runs_names(scene, free):
    assert names_in(scene.case()).are_free is free


@table(
    "scene, taken",
    {
        "it has gone": (given(IT).then(), False),
        "it is held": (given(held(IT)), True),
        "it is another run's": (given(IT, trigger=on("run-over", "101")), True),
        "it was kept by choice": (given(replace(IT, spared="keep_logs is set", spared_by_choice=True)), True),
        "it has only an id": (given(held(KEY)), False),
        "it is someone else's": (given(replace(IT, tags={})), False),
    },
)
def test_after_a_decision_a_name_is_taken_whichever_run_holds_it(scene, taken):
    assert bool(names_in(scene.plan().case).holders) is taken


@table(
    "scene, barred",
    {
        "most are free at once": (given(IT).then(), {}),
        "some are barred for a while": (given(QUEUE).then(), {IT.ref: ago(-2)}),
        "and no longer": (given(QUEUE).then().then(), {}),
    },
)
def test_a_name_is_free_only_when_aws_would_accept_it_again(scene, barred):
    assert names_barred(scene.plan().case) == barred
