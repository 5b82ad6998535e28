"""The installed command beside many other clusters, where EKS allows 10 calls a second: in real time.

AWS publishes no such rate. The burst is 10, and each other cluster has a node group.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import figure, leak
from eks_teardown.simulator import Simulator, worlds
from tests.e2e.terraform import environment
from tests.harness import NAME, REGION

PER_SECOND = 10


def beside(others, command, *flags):
    with Simulator() as sim, TemporaryDirectory() as home:
        run = leak(sim)
        neighbours = [worlds.nightly(sim, f"other-{number}") for number in range(others)]
        theirs = [one.left() for one in neighbours]
        sim.clock.sleep(60)
        sim.limit_rate("eks", PER_SECOND)
        sim.calls.clear()
        with sim.serve(real_time=True) as endpoint:
            program, started = Path(sys.executable).with_name("eks-teardown"), time.monotonic()
            done = subprocess.run(
                [program, command, NAME, "--region", REGION, "--json", *flags],
                env=environment(endpoint, "product") | {"HOME": home},
                cwd=home,
                capture_output=True,
                text=True,
            )
            seconds = time.monotonic() - started
        assert theirs == [one.left() for one in neighbours]
        is_clear = command == "plan" or not run.left()
    report = json.loads(done.stdout)
    outcome = report["would_end" if command == "plan" else "outcome"]
    codes = [call.error_code for call in sim.calls if (call.caller, call.service) == ("product", "eks")]
    throttled = codes.count("TooManyRequestsException")
    figure(
        f"{command} beside {others} other clusters, with EKS at {PER_SECOND} calls a second",
        f"{outcome} in {seconds:.0f} s; {throttled} of {len(codes)} calls to EKS throttled",
        "clean, with under a tenth throttled",
        outcome == "clean" and is_clear and done.returncode == 0 and throttled < len(codes) / 10,
    )


if __name__ == "__main__":
    beside(20, "plan")
    beside(80, "run", "--yes", "--settle", "5s")
