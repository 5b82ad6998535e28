"""A leak of 500 resources, then one of 5,000, through the real definition and handlers.

Half of the resources are interfaces. A call takes 50 ms, EC2 has its documented rate limits, and threads are
simulated. CPU leaves out the simulator's and botocore's, and is the lesser of two tries. EC2 deletes five of
a kind a second, so more resources take more passes, and each pass reads and decides all that is left.
"""

import gc
import json
import resource
import sys
import time

from benchmarks.common import deployment, figure, in_own_process
from eks_teardown.demo.simulated_stack import real_handler
from eks_teardown.deployed.assets import WORKFLOW_FUNCTIONS, WORKFLOW_TIMEOUT_SECONDS
from eks_teardown.simulator import Simulator, worlds
from tests.harness import NAME

LATENCY, TIMEOUT, MEGABYTES = 0.05, WORKFLOW_TIMEOUT_SECONDS, 1024
TRIES = 3


def big_leak(sim, size):
    """In every twenty: ten interfaces, six security groups, two roles, a launch template and a log group."""
    run = worlds.nightly(sim)
    for number in range(size // 20):
        for index in range(6):
            names = {"GroupName": f"extra-{number}-{index}", "Description": "extra"}
            group = run.create_ec2("create_security_group", "security-group", VpcId=run.vpc_id, **names)
        for _ in range(10):
            worlds.orphan_interface(run, groups=[group])
        for index in range(2):
            run.create_role(f"extra-{number}-{index}", {"Service": "ec2.amazonaws.com"})
        template = {"LaunchTemplateName": f"extra-{number}", "LaunchTemplateData": {}}
        run.create_ec2("create_launch_template", "launch-template", **template)
        run.create_log_group(f"/extra/{number}")
    sim.clock.sleep(5)
    return run


class Stopwatch:
    """Times each invocation: our own CPU, which leaves the simulator's out, plus each call's latency."""

    def __init__(self, sim, stack):
        self.sim, self.durations, self.cpu, self._in_simulator = sim, [], 0.0, 0.0
        self._answer, sim.gateway.call = sim.gateway.call, self._call
        stack.handlers = {name: self._timed(real_handler(name)) for name in WORKFLOW_FUNCTIONS}

    def _call(self, *arguments):
        before = time.process_time()
        try:
            return self._answer(*arguments)
        finally:
            self._in_simulator += time.process_time() - before

    def _timed(self, handler):
        def run(event, context):
            started, before = self.sim.clock.now(), time.process_time() - self._in_simulator
            reply = handler(event, context)
            cpu = time.process_time() - self._in_simulator - before
            self.cpu += cpu
            self.durations.append(cpu + (self.sim.clock.now() - started).total_seconds())
            self.sim.gateway.forget()
            return reply

        return run


def measure(size):
    with Simulator() as sim:
        run, stack = big_leak(sim, size), deployment(sim)
        sim.durations.call = LATENCY
        sim.limit_ec2_rate()
        gc.freeze()  # or collecting our garbage would walk the simulated account
        watch = Stopwatch(sim, stack)
        result = stack.execute({"cluster": NAME})
        assert (result.report.outcome, run.left()) == ("clean", set()), result.report.reason
        record = stack.runtime_of("report").context.records.latest(NAME)
    return {
        "cpu": watch.cpu,
        "busy": sum(watch.durations),
        "looks": record.looks,
        "minutes": (result.report.ended - result.report.started).total_seconds() / 60,
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        "payload": max(len(json.dumps(visit.input)) for visit in result.execution.visits),
        "history": result.history_length,
        "longest": max(watch.durations),
    }


def growth(name, key, small, large):
    ratio = large[key] / small[key]
    detail = f"{small[key]:.1f} then {large[key]:.1f}, {ratio:.1f} times"
    if key == "cpu":
        detail += f", in {small['looks']} then {large['looks']} looks"
    figure(f"500 then 5,000 resources, {name}", detail, "at most 12 times", ratio <= 12)


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(print(json.dumps(measure(int(sys.argv[1])))))
    # CPU times vary, so each is the least of a few tries, made in turn.
    tries = [[in_own_process(__spec__.name, size) for size in (500, 5000)] for _ in range(TRIES)]
    small, large = (min(one, key=lambda result: result["cpu"]) for one in zip(*tries, strict=True))
    growth("simulated minutes", "minutes", small, large)
    minutes = large["minutes"]
    figure("5,000 resources, simulated minutes", f"{minutes:.0f}", "at most 35", minutes <= 35)
    growth("the functions' seconds", "busy", small, large)
    growth("of which our CPU", "cpu", small, large)
    growth("peak MB", "megabytes", small, large)
    for key, name, limit in (
        ("payload", "largest payload in bytes", 32 * 1024),
        ("history", "history events", 12_500),
        ("longest", "longest invocation in seconds", TIMEOUT // 2),
        ("megabytes", "peak MB, simulator included", MEGABYTES // 2),
    ):
        figure(f"5,000 resources, {name}", f"{large[key]:.0f}", f"under {limit}", large[key] < limit)
