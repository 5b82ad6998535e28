"""One command of the manual's, disturbed at one call or wait. The next night must then recover.

`disturbed("reap", "kill", 312)` replays one.
"""

import math
from dataclasses import replace
from functools import cache
from itertools import count

from tests.proof.command_events import CommandTelling
from tests.proof.command_trial import CommandTrial
from tests.proof.drawing import FIRST_SEED
from tests.proof.stories import HOUR, Story
from tests.proof.sweeps import SDK_ATTEMPTS

LEAK = Story(commands=True, others=("copy",))
TWO = replace(LEAK, spoke=True)
UNREACHABLE = (5, "destroy", ("helm refresh",))
COMMANDS = {
    "check --clear": replace(LEAK, others=(), events=((7 * HOUR, "check"),)),
    "reap": replace(LEAK, events=((7 * HOUR, "reap"),)),
    "destroy, a good night": replace(LEAK, ending="alive", others=(), events=((5, "destroy"),)),
    "destroy, a failed group": replace(LEAK, events=((5, "destroy"),)),
    "destroy, a finish": replace(LEAK, events=(UNREACHABLE,)),
    "destroy, a hold": replace(LEAK, events=((5, "wish", "for good", "kms:key", 0), (60, "destroy"))),
    "destroy, prevent_destroy": replace(LEAK, protects=("kms:key", "module"), events=((5, "destroy"),)),
    "destroy, two clusters": replace(TWO, events=(UNREACHABLE,)),
    "run --state, two clusters": replace(TWO, events=((5, "run_state"),)),
}
# `sweeps.py` covers the stages at every place. Here the short commands get the most.
USUAL_PLACES, MOST_PLACES = 36, {"destroy, a good night": 300, "destroy, a hold": 60}


def failing(kind, times):
    return lambda telling, call: telling.sim.faults.add(call.service, call.operation, kind, times=times)


AT_A_CALL = {
    "deny": failing("deny", 1),
    "deny for good": failing("deny", None),
    "throttle": failing("throttle", SDK_ATTEMPTS),
    "lose every reply": failing("lose_reply", SDK_ATTEMPTS),
    "kill": lambda telling, _call: telling.kill(0),
}
AT_A_WAIT = {
    "next nightly": lambda telling: telling.nightly(),
    "hold the cluster": lambda telling: telling.wish("for good", "eks:cluster", 0),
    "hold the key": lambda telling: telling.wish("for good", "kms:key", 0),
    "new node group": lambda telling: telling.grow("a node group"),
}


def _play(command, on_call=lambda *_: None, on_wait=lambda *_: None):
    with CommandTrial() as trial:
        telling, calls, waits = CommandTelling(trial, COMMANDS[command]), count(), count()

        def before_call(call):
            if call.caller in trial.oracle.sides:
                on_call(telling, next(calls), call)

        trial.sim.gateway.hooks.insert(0, before_call)  # so that a kill comes before its call
        trial.on_wait = lambda: on_wait(telling, next(waits))
        trial.start(telling.events())
        trial.play()
        trial.sim.gateway.hooks.remove(before_call)
        telling.clear_up()
        return trial.oracle.violations


@cache
def _undisturbed(command):
    """The numbers of each write and of the first and the last of each read, and the count of waits."""
    calls, waits = [], []
    found = _play(command, lambda _telling, _n, call: calls.append(call), lambda _telling, n: waits.append(n))
    assert found == []
    numbered = [((call.service, call.operation), n) for n, call in enumerate(calls)]
    ends = {*dict(numbered).values(), *dict(reversed(numbered)).values()}
    return [n for n, call in enumerate(calls) if call.is_write or n in ends], waits


def places(command):
    """Each disturbance at each call and wait, or an even sample of those, which the seed moves."""
    calls, waits = _undisturbed(command)
    most = MOST_PLACES.get(command, USUAL_PLACES)
    at_waits = _sample([(event, n) for event in AT_A_WAIT for n in waits], most // 3)
    return at_waits + _sample([(fault, n) for fault in AT_A_CALL for n in calls], most - len(at_waits))


def _sample(found, most):
    stride = math.ceil(len(found) / most) or 1
    return found[FIRST_SEED % stride :: stride]


def disturbed(command, disturbance, index):
    if disturbance in AT_A_WAIT:
        return _play(command, on_wait=lambda telling, n: n == index and AT_A_WAIT[disturbance](telling))
    return _play(
        command, on_call=lambda telling, n, call: n == index and AT_A_CALL[disturbance](telling, call)
    )
