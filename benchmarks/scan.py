"""`scan` of 1,000 clusters through botocore, with a real 50 ms sleep in each call."""

import io
import json
import time
from contextlib import redirect_stderr, redirect_stdout

from benchmarks.common import figure, leak
from eks_teardown.cli import main
from eks_teardown.cli.outside import Outside
from eks_teardown.simulator import Simulator
from eks_teardown.simulator.worlds import nightly, shared_network

CLUSTERS, LEAKS, CALL_SECONDS, TARGET_SECONDS = 1000, 10, 0.05, 30


def measure():
    with Simulator() as sim:
        network = shared_network(sim)
        for number in range(CLUSTERS - LEAKS):
            nightly(sim, f"aws-test-{number}", vpc=network)  # two node groups, roles, a key and logs
        for number in range(LEAKS):
            leak(sim, f"aws-test-leak-{number}")
        sim.before_call(lambda _call: time.sleep(CALL_SECONDS))
        out, before = io.StringIO(), len(sim.calls)
        outside = Outside(lambda _profile: sim.session(), sim.clock)
        outside.in_real_time = True  # so that it has as many threads as it has against AWS
        started, cpu = time.perf_counter(), time.process_time()
        with redirect_stdout(out), redirect_stderr(io.StringIO()):
            code = main(["scan", "--region", "us-east-1", "--json"], outside)
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
        verdicts = [row["would"] for row in json.loads(out.getvalue())["clusters"]]
        over = verdicts.count("finish")  # history is late, so it shows only the older refusals
        assert (code, len(verdicts), over + verdicts.count("unblock")) == (0, CLUSTERS, LEAKS)
        calls = sim.calls[before:]
        lookups = sum(call.operation == "LookupEvents" for call in calls)  # paced on the simulated clock
        value = f"{seconds:.1f} s, {len(calls):,} calls, {cpu:.1f} s of CPU with the simulator's"
        value += f"; {lookups} are to history, which allows two a second"
        name = f"scan of {CLUSTERS:,} clusters, {over} of them over, at {CALL_SECONDS * 1000:.0f} ms a call"
        figure(name, value, f"under {TARGET_SECONDS} s", seconds < TARGET_SECONDS)


if __name__ == "__main__":
    measure()
