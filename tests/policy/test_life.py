"""Life overrules death, and a standing cluster is announced before it goes."""

from dataclasses import replace

from eks_teardown.documents.record import Life
from eks_teardown.model import Power
from eks_teardown.policy.decide import decide
from tests.policy.scenes import (
    AFTER_TRIGGER,
    GOES,
    KEPT,
    NOW,
    ago,
    claimed,
    cluster,
    fate_in,
    given,
    marked,
    nodegroup,
    on,
    table,
    thing,
)

IT, CLUSTER = thing("it"), cluster()
FAILED, REFUSED, OVER = on("ci-failure", "100"), on("refused-delete"), on("run-over", "100")
NEW_GROUP = replace(nodegroup("retry", {}), created=AFTER_TRIGGER)
OLD = cluster(created=ago(420))
ANNOUNCED = {"notice_due": ago(1)}


def plan(trigger, *things, config=(), **known):
    case = given(*things, trigger=trigger, unattended=True, config=config).case()
    return decide(replace(case, record=replace(case.record, **known)))[0]


def started(when, run="100"):
    return Life(active={run: when})


@table(
    "decided, fate",
    {
        "a failure stands": (lambda: plan(FAILED, IT), GOES),
        "until CI says that the run started again": (lambda: plan(FAILED, IT, life=started(ago(10))), KEPT),
        "its first start came before": (lambda: plan(FAILED, IT, life=started(ago(130))), GOES),
        "another run's start says nothing": (lambda: plan(FAILED, IT, life=started(ago(10), "7")), GOES),
        "run-over is withdrawn as easily": (lambda: plan(OVER, IT, life=started(ago(10))), KEPT),
        "and so is a person's word": (lambda: plan(on("person"), IT, life=started(ago(10))), KEPT),
        "a newer thing of the run is a sign": (
            lambda: plan(FAILED, IT, thing("new", created=AFTER_TRIGGER)),
            KEPT,
        ),
        "unless a controller made it": (
            lambda: plan(FAILED, IT, claimed("new", tags=marked(), created=AFTER_TRIGGER)),
            GOES,
        ),
    },
)
def test_a_sign_of_life_voids_earlier_triggers(decided, fate):
    assert fate_in(decided(), IT) == fate


@table(
    "decided, fate",
    {
        "a refusal, once announced": (lambda: plan(REFUSED, CLUSTER, nodegroup(), **ANNOUNCED), GOES),
        "not if a node group came after it": (lambda: plan(REFUSED, CLUSTER, NEW_GROUP, **ANNOUNCED), KEPT),
        "not unannounced": (lambda: plan(REFUSED, CLUSTER, nodegroup()), KEPT),
        "nor before the time that was announced": (lambda: plan(FAILED, CLUSTER, notice_due=ago(-1)), KEPT),
        "a refused delete with nothing attached is its owner's own": (lambda: plan(REFUSED, CLUSTER), GOES),
        "run-over needs no notice": (lambda: plan(OVER, CLUSTER), GOES),
        "nor does a person": (lambda: plan(on("person"), CLUSTER), GOES),
        "nor a cluster that is being deleted": (lambda: plan(FAILED, cluster(leaving=True)), GOES),
        "an expiry needs one": (lambda: plan(on("schedule", at=NOW), OLD), KEPT),
        "and then counts": (lambda: plan(on("schedule", at=NOW), OLD, **ANNOUNCED), GOES),
        "a new node group restarts max_runtime": (
            lambda: plan(on("schedule", at=NOW), OLD, NEW_GROUP, **ANNOUNCED),
            KEPT,
        ),
        "and so does a changed run tag": (
            lambda: plan(on("schedule", at=NOW), OLD, life=Life(retagged={"100": ago(60)}), **ANNOUNCED),
            KEPT,
        ),
    },
)
def test_what_ends_a_standing_cluster(decided, fate):
    assert fate_in(decided(), CLUSTER) == fate


@table(
    "things, fate",
    {
        "beside a healthy cluster": ((cluster(created=ago(300)),), KEPT),
        "not beside a failed node group": (
            (cluster(created=ago(300)), replace(nodegroup(failed=True), created=ago(290))),
            GOES,
        ),
    },
)
def test_a_trigger_lapses_with_its_deadline(things, fate):
    assert fate_in(plan(on("run-over", "100", at=ago(181)), *things), CLUSTER) == fate


@table(
    "decided, is_due",
    {
        "in finish": (lambda: plan(FAILED, CLUSTER), True),
        "once only": (lambda: plan(FAILED, CLUSTER, notice_due=ago(-5)), False),
        "not where the mode would not delete": (
            lambda: plan(FAILED, CLUSTER, config={"mode": Power.UNBLOCK}),
            False,
        ),
        "not for another run's failure": (lambda: plan(on("ci-failure", "7"), CLUSTER), False),
        "not with no cluster": (lambda: plan(FAILED, IT), False),
    },
)
def test_when_a_notice_is_due(decided, is_due):
    assert bool(decided().run.unannounced) == is_due
