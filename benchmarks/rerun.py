"""How long does the next job wait in `check --clear`, and what does a good night ask? Virtual time.

The wait runs from the command's start on a fresh runner until it exits 0, and is divided by the leak's
critical path with the watch. Settings are the defaults. History is five minutes late and loses no record, and
a call takes no time.
"""

import random
from statistics import mean

from benchmarks.common import figure, leak
from benchmarks.waiting import critical_path
from eks_teardown.simulator import Simulator, Switches, worlds
from tests.harness import NAME
from tests.month.job import Job
from tests.proof.stories import DAY, HOUR

DRAWS = 40
LEAKS = {
    "a day-old leak": (DAY, False),
    "an hour after the incident": (HOUR, False),
    "a minute after the incident, with --exclusive-run": (60, True),
}


def draw(seed, age, exclusive):
    """A job that fails its check has waited for ever."""
    dice = random.Random(seed)
    groups, cluster = [dice.uniform(150, 500) for _ in range(2)], dice.uniform(80, 600)
    # With the refusal's record lost, nothing would say that the run is over, and there is no time to take.
    with Simulator(Switches(history_gaps="none"), seed=seed) as sim:
        run = leak(sim)
        sim.durations.nodegroup_delete_by_name = dict(zip(run.nodegroups, groups, strict=True))
        sim.durations.cluster_delete = cluster
        sim.clock.sleep(age)
        with Job(sim, "101") as job:
            start, result = sim.clock.now(), job.clear(exclusive=exclusive)
        if result.code or run.left() or worlds.names_taken(sim):
            return float("inf")
        return (sim.clock.now() - start).total_seconds() / critical_path(sim, max(groups) + cluster)


def calls_on_a_good_night(*options):
    with Simulator(Switches(log_group_returns="never")) as sim:
        assert worlds.nightly(sim).destroy() is None
        sim.clock.sleep(DAY)
        with Job(sim, "101") as job:
            result = job.command("check", NAME, *options, "--json")
    assert result.code == 0, result
    return result.calls


if __name__ == "__main__":
    for label, (age, exclusive) in LEAKS.items():
        ratios = [draw(seed, age, exclusive) for seed in range(DRAWS)]
        measure = f"job start to names free, over the critical path, {label}"
        figure(measure, f"{mean(ratios):.4f}, at worst {max(ratios):.4f}", 1.05, mean(ratios) <= 1.05)
    plain = calls_on_a_good_night()
    for options in (("--clear",), ("--clear", "--exclusive-run", "101")):
        calls = calls_on_a_good_night(*options)
        of_history = sum(call.service == "cloudtrail" for call in calls)
        figure(
            f"calls of check {' '.join(options)} on a good night",
            f"{len(calls)} against {len(plain)}, {of_history} of them to history",
            "at most 10 more, and no history",
            len(calls) <= len(plain) + 10 and not of_history,
        )
