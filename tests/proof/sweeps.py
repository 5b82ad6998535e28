"""One full teardown, disturbed at one call, write or wait.

`at_a_call("kill", 312)` replays one.
"""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from itertools import count, pairwise
from unittest.mock import patch

from eks_teardown.simulator import worlds
from tests.harness import NAME, tags
from tests.proof import truth
from tests.proof.deployed_trial import DeployedTrial
from tests.proof.drawing import FIRST_SEED
from tests.proof.lives import DEPLOYED
from tests.proof.trial import Trial
from tests.proof.truth import EXPIRES, HOLD

SDK_ATTEMPTS = 5
POLL = 90  # fewer waits than usual, with one in every stretch of the teardown


def leak(trial, run_id="100", **more_tags):
    """The incident. Only the cluster shows whose its OIDC provider is, so that must be remembered."""
    run = trial.nightly(tags(run_id, **more_tags))
    run.fail_nodegroup()
    run.thing("iam:oidc-provider", run.oidc_provider_arn).tags.clear()
    assert run.delete_cluster()
    return run, trial.signal("refused-delete")


@dataclass
class Course:
    calls: list = field(default_factory=list)
    writes: list = field(default_factory=list)  # the time and the target of each
    waits: int = 0
    lasting: list = field(default_factory=list)  # at each call: what would outlive a kill
    news: list = field(default_factory=list)  # the reads whose answer differs from the last one


@cache
def undisturbed():
    with Trial(poll=POLL) as trial:
        _, signal = leak(trial)
        course, waits, answers, ask = Course(), count(), {}, trial.sim.gateway.call

        def note(call):
            course.lasting.append((len(course.writes), trial.oracle.saved))
            if call.is_write:
                course.writes.append((call.time, truth.targets_of(trial.sim, call)[0].key))
            course.calls.append(call)

        def compare(caller, *question):
            place, key, answer = len(course.calls), repr(question[:4]), None
            try:
                return (answer := ask(caller, *question))
            finally:
                if answers.get(key, answer) != answer:
                    course.news.append(place)
                if answer is not None:
                    answers[key] = deepcopy(answer)

        trial.sim.before_call(note)
        trial.on_wait = lambda: next(waits)
        with patch.object(trial.sim.gateway, "call", compare):
            trial.attempt(signal)
        course.waits = next(waits)
        return course


def failing(kind, times):
    def disturb(trial, _run, call):
        trial.sim.faults.add(call.service, call.operation, kind, times=times)

    return disturb


def kill(trial, *_):
    trial.kill()


def run_twice(trial, *_):
    trial.repeat_step = True


AT_A_CALL = {
    "deny": failing("deny", 1),
    "deny for good": failing("deny", None),
    "throttle": failing("throttle", SDK_ATTEMPTS),
    "error 500": failing("error500", SDK_ATTEMPTS),
    "lose one reply": failing("lose_reply", 1),
    "lose every reply": failing("lose_reply", SDK_ATTEMPTS),
    "stale read": failing("stale_read", 1),
    "kill": kill,
    "run twice": run_twice,
}


IN_TURN = ("deny", "throttle", "error 500")


def calls_for(fault):
    """To lose a read's reply is to answer 500, and a step runs twice whichever of its calls asks for it."""
    course = undisturbed()
    calls = course.calls
    if fault in ("lose one reply", "lose every reply"):
        return [n for n, call in enumerate(calls) if call.is_write]
    if fault == "stale read":  # any other would get the answer that it gets anyway
        return [n for n in course.news if not calls[n].is_write]
    if fault == "kill":  # between two saves or writes, every kill leaves the same behind
        return [
            n
            for n, left in enumerate(course.lasting)
            if calls[n].is_write or [left] != course.lasting[n - 1 : n]
        ]
    if fault == "deny for good":  # from each write, and from the first and the last of each read
        names = [(call.service, call.operation) for call in calls]
        ends = {n for n, name in enumerate(names) if name not in names[:n] or name not in names[n + 1 :]}
        return [n for n, call in enumerate(calls) if call.is_write or n in ends]
    if fault == "run twice":
        return [
            n for n, call in enumerate(calls) if call.operation == "DescribeCluster" or call.service == "logs"
        ]
    # A read meets one of these, and the other two with the next two seeds.
    return [n for n, call in enumerate(calls) if call.is_write or IN_TURN[(n + FIRST_SEED) % 3] == fault]


def at_a_call(fault, index):
    with Trial(poll=POLL) as trial:
        run, signal = leak(trial)
        _before_call(trial, index, lambda call: AT_A_CALL[fault](trial, run, call))
        trial.attempt(signal)
        return _recovery(trial, run, signal)


def next_nightly(run_id):
    return lambda trial, _run: trial.nightly(tags(run_id))


def hold(kind):
    def disturb(trial, run):
        for thing in trial.sim.cloud.made[run]:
            if thing.kind == kind and truth.exists(thing) and not truth.is_going(thing):
                thing.tags[HOLD] = "debugging"

    return disturb


def pause(seconds):
    return lambda trial, _run: trial.pause(seconds)


def second_execution(trial, _run):
    trial.deliver(trial.signal("operator"))


HELD_KINDS = ("eks:cluster", "eks:nodegroup", "ec2:vpc", "ec2:natgateway", "iam:role", "kms:key")
# Each with the run tag of the leak.
AT_A_WAIT = {
    "next nightly": ("100", next_nightly("101")),
    "next nightly, same run id": ("100", next_nightly("100")),
    "next nightly, no run ids": (None, next_nightly(None)),
    **{f"hold {kind}": ("100", hold(kind)) for kind in HELD_KINDS},
    "short pause": ("100", pause(600)),
    "pause past the deadline": ("100", pause(4 * 3600)),
    "terraform": ("100", lambda trial, run: trial.start(trial.terraform(run))),
    "second execution": ("100", second_execution),
}


def waits(_event):
    return list(range(undisturbed().waits))


def at_a_wait(event, index):
    run_id, disturb = AT_A_WAIT[event]
    with Trial(poll=POLL) as trial:
        run, signal = leak(trial, run_id)
        seen = count()
        trial.on_wait = lambda: next(seen) == index and disturb(trial, run)
        trial.attempt(signal)
        return _recovery(trial, run, signal)


def stop_and_redrive(trial):
    trial.redrive_after = 60
    trial.stop()


AT_A_DEPLOYED_WAIT = {
    "second execution": lambda trial: trial.deliver(trial.signal("person")),
    "stop and redrive": stop_and_redrive,
}


def at_a_deployed_wait(event, index):
    with DeployedTrial(poll=POLL) as trial:
        _, signal = leak(trial, **{EXPIRES: "never"})  # so that expiry cannot stand in for a lost request
        seen = count()
        trial.on_wait = lambda: next(seen) == index and AT_A_DEPLOYED_WAIT[event](trial)
        trial.deliver(signal)
        trial.play()
        assert next(seen) > index, "The wait never came"
        trial.leave_to_the_schedule()
        return trial.oracle.violations


def hold_the_next(trial, run, target):
    region, kind, name = target
    if kind != "kms:alias":  # which can bear no tag
        trial.sim.cloud.region(region).find(kind, name).tags[HOLD] = "debugging"


def replace_the_next(trial, run, target):
    """The owner's destroy gets there first, and the next run makes its own of the same name."""
    for _ in trial.terraform(run):
        trial.sim.clock.sleep(11)
    trial.nightly(tags("101"))


# These fall between the look and the write, where only the last check can see them.
BETWEEN_WRITES = {
    "hold the next": hold_the_next,
    "hold the cluster": lambda trial, run, _target: hold("eks:cluster")(trial, run),
    "pause": lambda trial, run, _target: pause(600)(trial, run),
    "next nightly": replace_the_next,
}


def gaps(_event):
    """Each write that another, to another thing, follows with no look in between."""
    pairs = enumerate(pairwise(undisturbed().writes))
    return [n for n, (first, second) in pairs if first[0] == second[0] and first[1] != second[1]]


def between_writes(event, index):
    _, target = undisturbed().writes[index + 1]
    with Trial(poll=POLL) as trial:
        run, signal = leak(trial)
        done = []

        def after_the_write(_row):
            if len(trial.oracle.writes) > index and not done:
                done.append(BETWEEN_WRITES[event](trial, run, target))

        trial.on_write = after_the_write
        trial.attempt(signal)
        return _recovery(trial, run, signal)


def _before_call(trial, index, action):
    seen = count()
    # First in line, so that a kill comes before the call that it is meant for.
    trial.sim.gateway.hooks.insert(
        0, lambda call: call.caller == DEPLOYED and next(seen) == index and action(call)
    )


def _recovery(trial, run, signal):
    """Once all is calm, the same signal must finish the job. After a next run, only a person can."""
    trial.calm()
    for thing in truth.everything(trial.sim):
        thing.tags.pop(HOLD, None)
    if len(trial.oracle.started) > 1:
        signal = trial.signal("person")
    if run.left() or worlds.names_taken(trial.sim):
        report = trial.attempt(signal)
        if report.outcome != "clean" or run.left() or worlds.names_taken(trial.sim, NAME):
            trial.oracle.wrong(f"no recovery: {report.outcome}, {report.reason} {sorted(run.left())[:4]}")
    return trial.oracle.violations
