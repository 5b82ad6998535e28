"""The wrapper as a real process: Terraform's prompt, its answer and signals pass through."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """#!/bin/sh
[ "$1" = state ] && exit 0
trap 'echo INT >> heard; exit 1' INT
trap 'echo TERM >> heard; exit 1' TERM
printf 'Enter a value: '
read -r answer
echo "$answer" >> heard
"""
PROMPT = b"Enter a value: "


@pytest.fixture
def wrapper():
    """Waits at the prompt. With an empty state it never calls AWS."""
    Path("terraform").write_text(SCRIPT)
    Path("terraform").chmod(0o755)
    command = [sys.executable, "-m", "eks_teardown.cli", "destroy", "--terraform", "./terraform", "--json"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A shell that runs the tests in the background ignores SIGINT, and children would inherit that.
    apart = {"process_group": 0, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen([*command, "--", "-auto-approve"], **apart, **pipes) as process:
        shown = b""
        while not shown.endswith(PROMPT):
            chunk = process.stderr.read1()
            assert chunk, shown
            shown += chunk
        yield process


def test_the_prompt_shows_at_once_and_the_answer_reaches_terraform(wrapper):
    out, _ = wrapper.communicate(b"yes\n")

    assert (wrapper.returncode, json.loads(out)["outcome"], Path("heard").read_text()) == (
        0,
        "not_found",
        "yes\n",
    )


@pytest.mark.parametrize(("send", "name"), [(os.kill, "TERM"), (os.killpg, "INT")])
def test_a_signal_reaches_terraform_and_ends_the_attempts(wrapper, send, name):
    send(wrapper.pid, signal.Signals[f"SIG{name}"])
    wrapper.wait(timeout=60)

    assert json.load(wrapper.stdout)["reason"].startswith("Interrupted")
    assert (wrapper.returncode, Path("heard").read_text()) == (130, f"{name}\n")
