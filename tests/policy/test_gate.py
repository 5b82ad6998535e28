"""What is refused outright."""

from eks_teardown.model import CLUSTER
from tests.policy.scenes import (
    AFTER_TRIGGER,
    EXPIRES,
    FUTURE,
    GOES,
    KEPT,
    MARK,
    PAST,
    PLACE,
    ago,
    blind_to,
    claimed,
    cluster,
    given,
    held,
    marked,
    on,
    table,
    thing,
)

IT = thing("it")


@table(
    "scene, words",
    {
        "another account": (given(cluster(), IT, account="210987654321"), "210987654321"),
        "another region": (given(cluster(), IT, region="eu-west-1"), "eu-west-1"),
        "deployed, a name out of scope": (
            given(cluster(), IT, unattended=True, config={"clusters": ("ci-*",)}),
            "out of scope",
        ),
        "deployed, a cluster without the mark": (given(cluster({}), IT, unattended=True), "mark"),
        "deployed, a cluster with another's mark": (
            given(cluster({MARK: "other"}), IT, unattended=True),
            "mark",
        ),
        "deployed, only claims are left": (given(claimed("it"), unattended=True), "mark"),
        "a held cluster": (given(held(cluster()), IT), "held"),
        "a hold whose time has not come": (given(held(cluster(), FUTURE), IT), "held"),
        "deletion protection": (given(cluster(protected="deletion protection"), IT), "deletion protection"),
        "a cluster newer than the trigger": (
            given(cluster(created=AFTER_TRIGGER), IT, trigger=on("person")),
            "next run",
        ),
        "a cluster that replaced the pinned one": (
            given(cluster()).then(cluster(created=ago(-1)), IT),
            "next run",
        ),
        "a cluster that came after the first look": (
            given(IT).then(cluster(created=ago(-1)), IT),
            "next run",
        ),
        "a changed run tag": (given(cluster()).then(cluster(marked("101")), IT), "taken it over"),
        "a changed expiry": (
            given(cluster()).then(cluster(marked(more={EXPIRES: FUTURE})), IT),
            "taken it over",
        ),
    },
)
def test_a_refused_request_deletes_nothing_and_says_why(scene, words):
    plan = scene.plan()
    assert plan.steps == []
    assert words in plan.refusal.reason


@table(
    "scene, fate",
    {
        "our own account and region": (
            given(cluster(), IT, account=PLACE.account, region=PLACE.region),
            GOES,
        ),
        "deployed, in scope and marked": (given(cluster(), IT, unattended=True), GOES),
        "deployed, a leftover shows the mark": (given(IT, unattended=True), GOES),
        "deployed, the mark is in the inventory": (
            given(cluster(), unattended=True).then(claimed("it")),
            GOES,
        ),
        "an operator stands in for the scope": (given(cluster(), IT, config={"clusters": ("ci-*",)}), GOES),
        "an operator stands in for the cluster's mark": (given(cluster({}), IT), GOES),
        "a hold that has lapsed": (given(held(cluster(), PAST), IT), GOES),
        "a change to any other tag": (
            given(cluster(), IT).then(cluster(marked(more={"Team": "a"})), IT),
            GOES,
        ),
        "but nothing goes while the cluster cannot be read": (given(IT, blind=blind_to(CLUSTER)), KEPT),
    },
)
def test_an_admitted_request_goes_on(scene, fate):
    assert scene.fate_of(IT) == fate
