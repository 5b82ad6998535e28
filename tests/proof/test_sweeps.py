"""A teardown disturbed at each call, wait and write: a few places in `make test`, all in `make soak`."""

import random

import pytest

from tests.proof import command_sweeps, sweeps

SWEEPS = {
    **{f"at a call: {name}": (sweeps.at_a_call, name, sweeps.calls_for) for name in sweeps.AT_A_CALL},
    **{f"at a wait: {name}": (sweeps.at_a_wait, name, sweeps.waits) for name in sweeps.AT_A_WAIT},
    **{
        f"at a deployed wait: {name}": (sweeps.at_a_deployed_wait, name, sweeps.waits)
        for name in sweeps.AT_A_DEPLOYED_WAIT
    },
    **{
        f"between writes: {name}": (sweeps.between_writes, name, sweeps.gaps)
        for name in sweeps.BETWEEN_WRITES
    },
}
SHARES = 4  # so that the workers of a soak end together


def violations(sweep, choose):
    disturb, name, places = SWEEPS[sweep]
    return {place: found for place in choose(places(name)) if (found := disturb(name, place))}


@pytest.mark.parametrize("sweep", [sweep for sweep in SWEEPS if "deployed" not in sweep])  # those cost more
def test_one_disturbance_breaks_no_invariant(sweep):
    assert violations(sweep, lambda places: random.Random(sweep).sample(places, 1)) == {}


@pytest.mark.soak
@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("sweep", SWEEPS)
def test_no_disturbance_anywhere_breaks_an_invariant(sweep, share):
    assert violations(sweep, lambda places: places[share::SHARES]) == {}


def violations_of_command(command, choose):
    places = choose(command_sweeps.places(command))
    return {place: found for place in places if (found := command_sweeps.disturbed(command, *place))}


@pytest.mark.parametrize("command", ["check --clear", "destroy, a good night", "destroy, a hold"])
def test_one_disturbance_of_a_command_breaks_no_invariant(command):
    assert violations_of_command(command, lambda places: random.Random(command).sample(places, 1)) == {}


@pytest.mark.parametrize("command", ["destroy, two clusters", "run --state, two clusters"])
def test_a_node_group_that_is_made_during_the_first_read_stays(command):
    assert command_sweeps.disturbed(command, "new node group", 1) == []


@pytest.mark.soak
@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("command", command_sweeps.COMMANDS)
def test_no_disturbance_of_a_command_breaks_an_invariant(command, share):
    assert violations_of_command(command, lambda places: places[share::SHARES]) == {}
