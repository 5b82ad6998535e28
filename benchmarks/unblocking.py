"""How long does a failed node group stand beside `destroy`? Real Terraform, in real time.

The group is not in the state, and its nodes have public addresses. The time to its delete includes reading
the state, looking for holds, and a plan with no refresh. A group that fails later is seen within 15 s.
"""

import subprocess
import sys
import time
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Event

from benchmarks.common import figure
from eks_teardown.simulator import Simulator
from tests.e2e.incident import fail_one_like, give_nodes_public_addresses
from tests.e2e.terraform import PATIENCE, Terraform

TARGET = 30


def measure(sim, root):
    """Returns the seconds to the delete of a group that had failed, and of one that fails under Terraform."""
    known, deletes, is_destroying = root.managed("aws_eks_node_group")[0], SimpleQueue(), Event()
    give_nodes_public_addresses(sim, root)
    fail_one_like(sim, known, "early")
    sim.durations.nodegroup_delete_by_name = {known["node_group_name"]: PATIENCE}  # so Terraform stays busy

    def note(call):
        if call.operation == "DeleteNodegroup" and call.params["nodegroupName"] in ("early", "late"):
            deletes.put(time.monotonic())
        elif call.operation == "DeleteNodegroup":
            is_destroying.set()

    sim.before_call(note)
    command = [sys.executable, "-m", "eks_teardown.cli", "destroy", "--terraform", root.program]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    began = time.monotonic()
    with subprocess.Popen([*command, "--", "-auto-approve"], cwd=root.folder, env=root.env, **quiet) as ours:
        try:
            early = deletes.get(timeout=PATIENCE) - began
            assert is_destroying.wait(PATIENCE)
            fail_one_like(sim, known, "late")
            failed = time.monotonic()
            return early, deletes.get(timeout=PATIENCE) - failed
        finally:
            ours.terminate()


if __name__ == "__main__":
    with Simulator() as sim, sim.serve(real_time=True) as endpoint, TemporaryDirectory() as folder:
        root = Terraform(Path(folder, "night"), endpoint)
        root.succeed("apply")
        early, late = measure(sim, root)
    for what, seconds in (
        ("start to a failed group's delete", early),
        ("the same, from a later failure", late),
    ):
        figure(f"destroy: {what}", f"{seconds:.1f} s", f"under {TARGET} s", seconds < TARGET)
