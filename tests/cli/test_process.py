"""The installed command as a process of its own, with real sockets, signals and a terminal."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import pytest

COMMAND = str(Path(sys.executable).with_name("eks-teardown"))
QUICK = ("--region", "us-east-1", "--poll", "0.1s", "--settle", "0", "--json")
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.fixture
def served(sim, leak, monkeypatch):
    with sim.serve(real_time=True) as url:
        sim.durations.shorten(0.2)
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        yield


def output_of(*words, **environment):
    return subprocess.run(words, check=True, env=os.environ | environment, **PIPES).stdout


def test_help_imports_nothing_heavy():
    script = "import sys, eks_teardown.cli as cli; cli.main(['run', '--help']); print(*sys.modules)"

    words = set(output_of(sys.executable, "-c", script).split())

    assert "Examples:" in words
    assert not words & {"boto3", "botocore", "cattrs", "moto", "rich"}


def test_version_and_completion():
    assert output_of(COMMAND, "--version") == f"eks-teardown {version('eks-teardown')}\n"
    typed = {"_EKS_TEARDOWN_COMPLETE": "complete_bash", "COMP_WORDS": "eks-teardown run --unb"}
    assert output_of(COMMAND, COMP_CWORD="2", **typed).split() == ["--unblock"]


def test_a_yes_at_a_terminal_clears_the_leak(served, leak):
    ours, theirs = pty.openpty()
    words = [COMMAND, "run", leak.name, *QUICK]
    with subprocess.Popen(words, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE) as process:
        os.close(theirs)
        screen = b""
        while b"[y/N]" not in screen and (more := os.read(ours, 4096)):
            screen += more
        os.write(ours, b"y\n")
        with suppress(OSError):  # how Linux says that the other end has closed
            while more := os.read(ours, 4096):
                screen += more
        report = json.load(process.stdout)
    os.close(ours)

    assert (process.returncode, report["outcome"]) == (0, "clean")
    assert leak.vpc_id.encode() in screen.partition(b"[y/N]")[2]
    assert {kind for _, kind, _ in leak.left()} <= {"logs:log-group"}  # with no settling, it may be back


def test_sigterm_ends_with_a_report(served, sim, leak):
    sim.durations.nodegroup_delete = 3600
    with subprocess.Popen([COMMAND, "run", leak.name, "--yes", *QUICK], **PIPES) as process:
        assert any("Waiting for node group" in line for line in process.stderr)
        process.send_signal(signal.SIGTERM)
        out, err = process.communicate(timeout=60)

    assert process.returncode == 130
    assert json.loads(out)["reason"].startswith("Interrupted while waiting for node group")
    assert "Traceback" not in err
