"""The outcomes, and never a false clean."""

from eks_teardown.documents.request import Recorded
from eks_teardown.model import NODEGROUP, DataClass, Power
from eks_teardown.policy.verdict.outcome import verdict_of
from tests.policy.scenes import AFTER_TRIGGER, NAME, blind_to, cluster, given, held, marked, on, table, thing

IT = thing("it")
STORE = thing("it", data_class=DataClass.DATABASES)
AGAIN = f"eks-teardown run {NAME} --region us-east-1"


@table(
    "scene, outcome",
    {
        "all of the run's has gone": (given(cluster(), IT).then(), "clean"),
        "only leftovers were there, and have gone": (given(IT).then(), "clean"),
        "what the run only used is left": (
            given(cluster(uses=(IT.ref,)), thing("it", {})).then(thing("it", {})),
            "clean",
        ),
        "a key is pending deletion": (given(IT).then(thing("it", spent=True)), "clean"),
        "another run's leftover is left": (
            given(IT, trigger=on("run-over", "100")).then(thing("other", marked("101"))),
            "clean",
        ),
        "there was nothing": (given(), "not_found"),
        "there was only someone else's": (given(thing("it", {})), "not_found"),
        "nothing was seen, but a look failed": (given(blind=blind_to("test:thing")), "blocked"),
        "all has gone, but the last look failed": (
            given(cluster(), IT).then(blind=blind_to("test:thing")),
            "blocked",
        ),
        "something of the run's is held": (given(held(IT)), "blocked"),
        "the run's data is left": (given(STORE), "blocked"),
        "the state lists what we cannot look for": (
            given(state=Recorded(unchecked=("aws_thing one",))),
            "blocked",
        ),
        "the run is over, but the mode is unblock": (
            given(IT, unattended=True, config={"mode": Power.UNBLOCK}),
            "blocked",
        ),
        "the run is not known to be over": (given(cluster(), trigger=on("schedule")), "unblocked"),
        "a failed look that unblocking does not need": (
            given(cluster(), trigger=on("schedule"), blind=blind_to("test:thing")),
            "unblocked",
        ),
        "a failed look at node groups": (
            given(cluster(), trigger=on("schedule"), blind=blind_to(NODEGROUP)),
            "blocked",
        ),
        "the gate refused": (given(held(cluster())), "refused"),
        "the live cluster is another run's": (
            given(cluster(marked("101")), trigger=on("ci-failure", "100")),
            "refused",
        ),
        "the failed run is running again": (
            given(thing("new", created=AFTER_TRIGGER), trigger=on("ci-failure", "100")),
            "refused",
        ),
    },
)
def test_the_outcome_says_what_is_left(scene, outcome):
    assert verdict_of(scene.plan()).outcome == outcome


@table(
    "scene, command",
    {
        "never a read of what stays": (given(held(thing("it", remedy="look at it"))), AGAIN),
        "nor of what holds it": (
            given(IT, thing("user", {}, uses=(IT.ref,), remedy="ask its owner")),
            AGAIN,
        ),
        "the opt-in, for data": (given(STORE), f"{AGAIN} --delete-data databases"),
        "never the opt-in for held data": (given(held(STORE)), AGAIN),
        "another try, after a failed look": (given(blind=blind_to("test:thing")), AGAIN),
    },
)
def test_a_blocked_outcome_says_what_to_do_next(scene, command):
    assert verdict_of(scene.plan()).next_command == command


def test_running_out_of_time_is_blocked():
    verdict = verdict_of(given(IT).plan(), "The deadline passed.")
    assert (verdict.outcome, verdict.reason) == ("blocked", "The deadline passed.")
