"""A bad afternoon of the README's pipeline: real Terraform, default settings, a new home for each job."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from tests.e2e.hurried import hurried
from tests.e2e.incident import CLUSTER, REGION, add_bystanders, leak
from tests.e2e.terraform import PATIENCE

pytestmark = [pytest.mark.e2e, pytest.mark.long]

CAPTURED = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


class Job:
    """Its checkout is also its home. We and Terraform have one role, in a session named after the run."""

    def __init__(self, sim, night, run_id):
        self.sim, self.run_id = sim, run_id
        self.root = night(run_id=run_id, caller=f"ci/{run_id}")
        path = f"{self.root.program.parent}:{os.defpath}"
        self._options = {"cwd": self.root.folder, "env": self.root.env | {"AWS_REGION": REGION, "PATH": path}}

    def clear(self, cancelled_after=None):
        """Returns the exit code and the log. `cancelled_after` is a call."""
        words = ("check", CLUSTER, "--clear", "--exclusive-run", self.run_id)
        with hurried(self.sim, words, **self._options, **CAPTURED) as process, ExitStack() as stack:
            stack.callback(self._once_after(cancelled_after, process.terminate))
            out, log = process.communicate(timeout=PATIENCE)
        return process.returncode, log + out

    def clear_and_expect(self, account, before):
        code, log = self.clear()
        assert code == 0, log
        assert account.read() == before, log

    def apply_until(self, operation):
        """The runner is taken away, with the state."""
        command = [self.root.program, "apply", "-auto-approve"]
        with subprocess.Popen(command, **self._options, stdout=subprocess.DEVNULL, process_group=0) as apply:
            undo = self._once_after(operation, lambda: os.killpg(apply.pid, signal.SIGKILL))
            assert apply.wait(PATIENCE) == -signal.SIGKILL
        undo()

    def destroy(self):
        program = Path(sys.executable).with_name("eks-teardown")
        command = [program, "destroy", "--run", self.run_id, "--finish", "--json", "--", "-auto-approve"]
        result = subprocess.run(command, **self._options, **CAPTURED, timeout=PATIENCE)
        assert result.returncode == 0, result.stderr[-4000:]
        return json.loads(result.stdout)

    def _once_after(self, operation, action):
        """Returns the undoing."""
        first, pending = len(self.sim.calls), [action]

        def act(_call):
            with self.sim.clock.lock:
                if pending and any(call.operation == operation for call in self.sim.calls[first:]):
                    pending.pop()()

        return self.sim.before_call(act)


def test_whatever_became_of_the_last_job_the_next_apply_works(sim, account, night):
    add_bystanders(sim, lambda name: {"eks-teardown:cluster": name, "eks-teardown:run": "99"})
    before = account.read()

    job = Job(sim, night, "100-1")
    job.clear_and_expect(account, before)
    job.apply_until("CreateNatGateway")
    made = [name for _, name in account.read().keys() - before.keys()]
    assert any(name.startswith("nat-") for name in made) and CLUSTER not in made

    job = Job(sim, night, "100-2")
    job.clear_and_expect(account, before)
    leak(sim, job.root)

    job = Job(sim, night, "100-3")
    job.clear_and_expect(account, before)
    job.root.succeed("apply")  # and it is cancelled in its tests

    code, log = Job(sim, night, "101-1").clear(cancelled_after="DeleteCluster")
    assert code == 130, log
    assert any(name.startswith("vpc-") for _, name in account.read().keys() - before.keys())

    job = Job(sim, night, "101-2")
    job.clear_and_expect(account, before)
    sim.switches = sim.cloud.switches = replace(sim.switches, log_group_returns="never")
    job.root.succeed("apply")
    assert job.destroy()["outcome"] == "clean"
    assert account.read() == before
