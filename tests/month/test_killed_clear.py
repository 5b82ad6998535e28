"""A clear is killed after each of its writes. The next job ends alike, with the old files or with none."""

from functools import cache

import pytest

from eks_teardown.simulator import Simulator, Switches, worlds
from tests.harness import tags
from tests.month.account import START
from tests.month.job import Job
from tests.proof.stories import DAY, HOUR, MINUTE
from tests.proof.trial import in_one_thread

SHARES = 4


def the_incident(sim):
    run = worlds.nightly(sim)
    run.fail_nodegroup()
    assert run.destroy()
    return run, HOUR


def a_root_with_controllers(sim):
    run = worlds.nightly(sim)
    worlds.self_managed_group(run)
    worlds.load_balancer(run)
    worlds.karpenter(run, nodes=1)
    return run, DAY


def no_run_tag_in_a_shared_network(sim):
    network = worlds.shared_network(sim)
    sim.clock.sleep(60 * DAY)
    return worlds.nightly(sim, tags=tags(None), vpc=network), DAY


def a_job_just_cancelled(sim):
    return worlds.nightly(sim), MINUTE


LEAKS = (the_incident, a_root_with_controllers, no_run_tag_in_a_shared_network, a_job_just_cancelled)


def ending(leak, killed_after=None, home=None):
    """The last job's exit code, what it left, and how many writes the first one made."""
    # A record that is lost can leave a fresh runner in doubt, and it then ends `blocked`.
    with Simulator(Switches(history_gaps="none"), start=START) as sim, in_one_thread():
        sim.durations.tag_index_lag, sim.durations.stale_tag_hints = 5 * MINUTE, 6 * HOUR
        run, age = leak(sim)
        sim.clock.sleep(age)
        with Job(sim, "101", home) as job:
            job.at_write(killed_after, job.kill)
            result = first = job.clear(exclusive=leak is a_job_just_cancelled)
        if killed_after is not None:
            assert first.code is None
            sim.clock.sleep(2 * MINUTE)
            with Job(sim, "102", home) as job:
                result = job.clear(exclusive=leak is a_job_just_cancelled)
        sim.clock.sleep(10 * MINUTE)  # a log group may yet come back
        return (result.code, sorted(run.left())), sum(call.is_write for call in first.calls)


@cache
def places(leak):
    end, writes = ending(leak)
    assert end == (0, [])
    return range(1, writes + 1)


def misses(leak, some, folder):
    found = {}
    for place in some:
        (home := folder / str(place)).mkdir()
        fresh, kept = ending(leak, place)[0], ending(leak, place, home)[0]
        assert any(home.rglob("*.json"))
        if not fresh == kept == (0, []):
            found[place] = {"fresh": fresh, "kept": kept}
    return found


def test_a_fresh_runner_finishes_a_clear_that_was_killed_halfway(tmp_path):
    every = places(a_root_with_controllers)
    assert misses(a_root_with_controllers, [every[len(every) // 2]], tmp_path) == {}


@pytest.mark.soak
@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("leak", LEAKS)
def test_a_fresh_runner_finishes_a_clear_wherever_it_was_killed(leak, share, tmp_path):
    assert misses(leak, places(leak)[share::SHARES], tmp_path) == {}
