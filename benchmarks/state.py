"""Reading a large state: CPU time, peak memory, and how both grow. Each size gets a process of its own."""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from eks_teardown.config import TagKeys
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.terraform.reading import read_state
from eks_teardown.terraform.state import State

SEED = Path(__file__).parents[1] / "tests/terraform/captured/state-provider5-after-apply.json"
MEGABYTES = (12.5, 25, 50, 100)


def write_state(path, megabytes):
    """A real state's resources, over and over with new ids. Unindented, so each megabyte holds more."""
    resources = json.loads(SEED.read_text())["resources"]
    rest = [one for one in resources if one["type"] != "aws_eks_cluster"]
    block = json.dumps(rest)[1:-1]
    with path.open("w") as file:
        file.write(f'{{"version": 4, "resources": [{json.dumps(resources)[1:-1]}')
        for copy in range(int(megabytes * 1e6 / len(block))):
            file.write("," + block.replace('"id": "', f'"id": "{copy}-'))
        file.write("]}")


def measure(path):
    started = time.process_time()
    state = State(read_state(path.read_bytes(), TagKeys()), TagKeys())
    state.inform(Request(cluster="", trigger=Trigger(Source.OPERATOR)), state.choose(None))
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([seconds, peak / 1e6, len(state.instances)]))


def main():
    measured = {}
    with TemporaryDirectory() as folder:
        for size in MEGABYTES:
            write_state(path := Path(folder, "state.json"), size)
            command = [sys.executable, "-m", "benchmarks.state", path]
            measured[size] = seconds, peak, count = json.loads(subprocess.check_output(command))
            print(f"        {size} MB, {count} resources: {seconds:.2f} s of CPU, {peak:.0f} MB")
    # Imported late: on Linux a child starts with its parent's peak, and this brings in the simulator.
    from benchmarks.common import figure

    seconds, peak, _ = measured[50]
    growth = (measured[100][0] / 100) / (measured[12.5][0] / 12.5)
    figure("CPU time to read a 50 MB state", f"{seconds:.2f} s", "under 2 s", seconds < 2)
    figure("Peak memory for it", f"{peak:.0f} MB", "under 500 MB", peak < 500)
    figure("Time for each MB, at 100 MB against 12.5 MB", f"{growth:.2f} times", "under 1.5", growth < 1.5)


if __name__ == "__main__":
    measure(Path(sys.argv[1])) if sys.argv[1:] else main()
