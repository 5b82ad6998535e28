"""What the inventory remembers, and what it hands on."""

from eks_teardown.documents.report import Report, Subject
from eks_teardown.model import CLUSTER, Issue, Outcome, Power
from eks_teardown.policy.decide import decide
from eks_teardown.policy.inheritance import inherit
from tests.policy.scenes import (
    BLOCKS,
    BORN,
    GOES,
    NAME,
    NOW,
    PLACE,
    ago,
    blind_to,
    cluster,
    fate_in,
    given,
    held,
    nodegroup,
    table,
    thing,
)

IT = thing("it")
ISSUE = Issue("nodes", "CREATE_FAILED", "NodeCreationFailure", "Instances failed to join")
LINGERING = thing("it", lingers=True)


@table(
    "scene, is_to_go, gone",
    {
        "a step is noted before any delete": (given(IT), True, None),
        "a plan promises nothing": (given(IT, dry_run=True), False, None),
        "nor does observe": (given(IT, unattended=True, config={"mode": Power.OBSERVE}), False, None),
        "what stays is only sighted": (given(held(IT)), False, None),
        "confirmed absent is gone, from the first such look": (given(IT).then().then(), True, ago(-1)),
        "a failed look is not": (given(IT).then(blind=blind_to(IT.kind)), True, None),
        "pending deletion is gone": (given(IT).then(thing("it", spent=True)), True, ago(-1)),
        "one not-found is not final": (given(IT).then().then(IT), True, None),
        "another bears its name now": (given(IT).then(thing("it", created=ago(-1))), True, ago(-1)),
    },
)
def test_the_inventory_knows_what_is_to_go_and_what_has_gone(scene, is_to_go, gone):
    first, *_ = scene.record().entries.values()
    assert (bool(first.proof), first.gone) == (is_to_go, gone)


@table(
    "scene, created, gone",
    {
        "while it stands": (given(cluster()).then(cluster()), BORN, None),
        "once it has gone": (given(cluster()).then(), BORN, ago(-1)),
        "while it cannot be read": (given(cluster()).then(blind=blind_to(CLUSTER)), BORN, None),
        "beside its successor": (given(cluster()).then(cluster(created=ago(-1))), BORN, ago(-1)),
        "if the first look failed": (given(blind=blind_to(CLUSTER)).then(cluster()), BORN, None),
    },
)
def test_the_first_cluster_is_the_pin(scene, created, gone):
    record = scene.record()
    assert (record.cluster.created, record.cluster_gone) == (created, gone)


@table(
    "scene, fate",
    {
        "within twenty minutes": (given(LINGERING).then(LINGERING, minutes=19), GOES),
        "after them": (given(LINGERING).then(LINGERING, minutes=20), BLOCKS),
    },
)
def test_what_only_aws_may_remove_is_waited_for_but_not_for_ever(scene, fate):
    assert scene.fate_of(IT) == fate


@table(
    "accepted, fate",
    {
        "not after two": (2, GOES),
        "after three": (3, BLOCKS),
    },
)
def test_a_delete_that_aws_accepts_but_never_does_is_given_up(accepted, fate):
    case = given(IT).then(IT).case()
    case.entry_of(IT).accepted = accepted
    assert fate_in(decide(case)[0], IT) == fate


@table(
    "outcome, has_pin, is_owed",
    {
        "after a crash": (None, True, True),
        "after blocked": (Outcome.BLOCKED, True, True),
        "after unblocked": (Outcome.UNBLOCKED, True, False),
        "after clean": (Outcome.CLEAN, False, False),
    },
)
def test_the_next_execution_inherits_only_unfinished_work(outcome, has_pin, is_owed):
    earlier, record = given(cluster(), IT).record(), given().case().record
    if outcome:
        earlier.report = Report(
            outcome=outcome, reason="", cluster=Subject(NAME, PLACE.region, PLACE.account)
        )
    inherit(record, earlier)
    assert (bool(record.cluster), bool(record.owed)) == (has_pin, is_owed)
    assert [entry.first_seen for entry in record.entries.values() if entry.ref == IT.ref] == [NOW]


def test_a_node_groups_health_issues_are_kept_once_and_outlive_it():
    broken = nodegroup(failed=True, issues=(ISSUE,))
    assert given(cluster(), broken).then(cluster(), broken).then().record().issues == [ISSUE]
