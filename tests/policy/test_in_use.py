"""Still in use means keep. What stays keeps what it needs, and no more."""

from dataclasses import replace

from eks_teardown.model import DataClass
from tests.policy.scenes import BLOCKS, GOES, KEPT, given, held, table, thing, vpc

IT = thing("it")
VPC = vpc()
KEY = thing("key")
FIXTURE = thing("it", vpc=VPC.ref, fixture=True)
WORKLOAD = thing("workload", {}, vpc=VPC.ref, tenant=True)
ALIAS = thing("it", {}, follows=(KEY.ref,), relies_on=(KEY.ref,), only_a_name=True)

SUBNET = thing("subnet", vpc=VPC.ref, uses=(VPC.ref,), fixture=True)
NAT = thing("nat", vpc=VPC.ref, uses=(SUBNET.ref,), fixture=True)
ROUTES = thing(
    "routes", vpc=VPC.ref, used_by=(SUBNET.ref,), relies_on=(NAT.ref,), fixture=True, only_a_route=True
)
STORE = thing("store", data_class=DataClass.DATABASES, vpc=VPC.ref, uses=(SUBNET.ref, KEY.ref), tenant=True)


@table(
    "scene, fate",
    {
        "someone else's thing uses it": (given(IT, thing("user", {}, uses=(IT.ref,))), BLOCKS),
        "someone else's thing relies on it": (given(IT, thing("user", {}, relies_on=(IT.ref,))), BLOCKS),
        "it names its user itself": (given(thing("it", used_by=(KEY.ref,)), thing("key", {})), BLOCKS),
        "its user goes too": (given(IT, thing("user", uses=(IT.ref,))), GOES),
        "its user is held": (given(IT, held(thing("user", uses=(IT.ref,)))), BLOCKS),
        "its user is in use": (
            given(IT, thing("key", uses=(IT.ref,)), thing("user", {}, uses=(KEY.ref,))),
            BLOCKS,
        ),
        "it only uses what stays": (given(thing("it", uses=(KEY.ref,)), held(KEY)), GOES),
        "its user was kept by choice": (
            given(IT, thing("logs", relies_on=(IT.ref,), spared="keep_logs is set", spared_by_choice=True)),
            KEPT,
        ),
        "someone else's workload keeps the whole network": (given(VPC, FIXTURE, WORKLOAD), BLOCKS),
        "but not the run's own workloads in it": (
            given(VPC, thing("it", vpc=VPC.ref, tenant=True), WORKLOAD),
            GOES,
        ),
        "nor our pieces of a shared network": (given(vpc(tags={}), FIXTURE, WORKLOAD), GOES),
        "an alias goes although its key stays in use": (
            given(KEY, ALIAS, thing("user", {}, uses=(KEY.ref,))),
            GOES,
        ),
        "nor if the user names the key by it": (
            given(KEY, ALIAS, thing("user", {}, uses=(ALIAS.ref,))),
            BLOCKS,
        ),
    },
)
def test_what_is_in_use_stays(scene, fate):
    assert scene.fate_of(IT) == fate


@table(
    "store, going",
    {
        "the run's own keeps its subnet, VPC and key": (STORE, {"nat", "routes", "it"}),
        "a held one keeps the whole network": (held(STORE), {"it"}),
        "someone else's keeps the whole network": (replace(STORE, tags={}), {"it"}),
    },
)
def test_a_store_of_the_runs_own_needs_no_way_out(store, going):
    plan = given(VPC, SUBNET, NAT, ROUTES, KEY, ALIAS, store).plan()
    assert {step.resource.id for step in plan.steps} == going


def test_a_held_key_keeps_its_alias():
    assert given(held(KEY), ALIAS).plan().steps == []


@table(
    "nodes, fate",
    {"its other end goes": (thing("nodes"), GOES), "its other end stays": (held(thing("nodes")), BLOCKS)},
)
def test_a_stores_link_to_another_thing_stays_only_if_that_does(nodes, fate):
    group = thing("group")
    rule = thing("rule", follows=(group.ref,), uses=(nodes.ref,), only_a_link=True)
    assert given(replace(STORE, uses=(group.ref,)), group, rule, nodes).fate_of(rule) == fate
