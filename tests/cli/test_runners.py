"""What a CI runner does to a command: full logs, credentials that expire, endpoints that hang."""

import errno
import io
import json
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from eks_teardown.cli import connection, main
from eks_teardown.cli.outside import Outside
from eks_teardown.cli.watchdog import Patience
from eks_teardown.reporting.terminal import Page, console_on
from tests.cli.conftest import Pipe
from tests.harness import HOLD, NAME, after_call, tag_ec2

HERE = ("--region", "us-east-1", "--json")
ARN = f"arn:aws:eks:us-east-1:123456789012:cluster/{NAME}"
FOR_EVER = 3600


@pytest.fixture(autouse=True)
def brisk(sim):
    sim.durations.shorten(5)


class Broken(io.StringIO):
    def write(self, _):
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")


@pytest.mark.parametrize("stream", [Broken(), None], ids=["broken", "closed"])
def test_a_teardown_goes_on_without_its_log(sim, leak, monkeypatch, stream):
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(sys, "stdout", out := Pipe())

    code = main(["run", NAME, *HERE, "--yes"], Outside(lambda _: sim.direct_session(), sim.clock))

    assert (code, json.loads(out.getvalue())["outcome"], leak.left()) == (0, "clean", set())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_policy_that_could_not_be_saved_is_a_failure():
    with Path("/dev/full").open("w") as full:
        words = [sys.executable, "-m", "eks_teardown.cli", "ci-policy", ARN]
        ended = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True, check=False)

    assert (ended.returncode, ended.stderr) == (1, "Cannot write to stdout: No space left on device.\n")


def test_credentials_that_expire_stop_a_run_with_a_report(sim, cli, leak):
    after_call(sim, "DeleteCluster", lambda: sim.faults.add(code="ExpiredToken", caller="product"))

    result = cli("run", NAME, *HERE, "--yes")

    assert (result.code, leak.vpc_id in result.ids("unknown")) == (1, True)
    assert "credentials: they have expired" in result.report["reason"]
    sim.faults.clear()
    assert (cli("run", NAME, *HERE, "--yes").code, leak.left()) == (0, set())


def test_check_does_not_wait_on_expired_credentials(sim, cli, leak):
    sim.clock.at(60, lambda: sim.faults.add(code="RequestExpired", caller="product"))
    began = sim.clock.now()

    result = cli("check", NAME, *HERE, "--wait", "45m")

    assert (result.code, "they have expired" in result.report["reason"]) == (2, True)
    assert (sim.clock.now() - began).total_seconds() < 120


def test_an_expiry_after_a_delete_is_never_called_bad_input(sim, cli, leak):
    sim.clock.sleep(24 * 3600)
    after_call(sim, "DeleteCluster", lambda: sim.faults.add(code="ExpiredToken", caller="product"))

    result = cli("check", NAME, *HERE, "--clear", "--grace", "0")

    assert (result.code, "they have expired" in result.report["reason"]) == (1, True)


def test_an_expiry_in_the_environment_is_named(cli, monkeypatch):
    monkeypatch.setenv("AWS_CREDENTIAL_EXPIRATION", "2020-01-01T00:00:00Z")

    result = cli("check", NAME, *HERE, real=True)

    assert (result.code, "they have expired" in result.report["reason"]) == (2, True)


@contextmanager
def hanging(sim, monkeypatch, operation, patience, meanwhile=lambda: None):
    """Gives the command line in real time, where that call is never answered."""
    released = threading.Event()

    def hang(call):
        if (call.caller, call.operation) == ("product", operation):
            meanwhile()
            released.wait()
            raise ConnectionAbortedError

    def invoke(*words):
        monkeypatch.setattr(sys, "stdout", out := Pipe())
        monkeypatch.setattr(sys, "stderr", err := Pipe())
        code = main(words, Outside(lambda _: sim.direct_session()))
        return code, json.loads(out.getvalue()), err.getvalue()

    monkeypatch.setattr(connection, "PATIENCE", patience)
    sim.before_call(hang)
    try:
        yield invoke
    finally:
        released.set()


@pytest.mark.parametrize("words", [("check", "--wait", "0.01s"), ("run", "--yes", "--timeout", "0.01s")])
def test_the_time_limit_ends_a_call_that_hangs_and_names_it(sim, monkeypatch, words):
    patience = Patience(usual=FOR_EVER, overtime=0.3, least=0.3, before_saying=0.05)
    with hanging(sim, monkeypatch, "GetCallerIdentity", patience) as invoke:
        code, report, _ = invoke(*words, NAME, *HERE)

    assert (code, "sts get-caller-identity in us-east-1 gave no answer" in report["reason"]) == (2, True)


def test_a_read_that_hangs_is_named_and_is_never_nothing_there(sim, monkeypatch):
    patience = Patience(usual=1.5, least=1.5, before_saying=0.05)
    with hanging(sim, monkeypatch, "ListAliases", patience) as invoke:
        code, report, err = invoke("check", NAME, *HERE)

    assert (code, report["next_run_can_start"]) == (1, None)
    assert "kms list-aliases in us-east-1 gave no answer" in str(report)
    assert "Still waiting for kms list-aliases in us-east-1" in err


def test_a_signal_is_obeyed_while_other_threads_hang(sim, monkeypatch):
    sim.cloud.enabled_regions[:] = ["us-east-1"]

    def cancel():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)

    with hanging(sim, monkeypatch, "ListClusters", Patience(usual=FOR_EVER), cancel) as invoke:
        code, report, _ = invoke("scan", "--json")

    assert (code, report["reason"]) == (130, "Interrupted. Nothing was changed.")


@pytest.mark.parametrize("command", ["::error::x", "##[error]x", "##vso[task.complete]", "--- x", "^^^ +++"])
def test_no_wrapped_line_starts_with_a_ci_command(command):
    page = Page(console_on(out := io.StringIO()))
    for length in range(85, 101):
        page.prose(f"{'a' * length} {command}", indent="  ")
    page.line(("  ", ""), (command, "red"))

    lines = [line.strip() for line in out.getvalue().splitlines()]
    assert not any(line.startswith(command[:3]) and "\\" not in line for line in lines)
    assert "##[" not in out.getvalue() and "##vso[" not in out.getvalue()
    assert lines[-1].replace("\\", "") == command


def test_json_holds_a_ci_command_only_once_it_is_parsed(sim, cli, leak):
    tag_ec2(sim, leak.vpc_id, HOLD, "##[error]x")

    result = cli("plan", NAME, *HERE)

    assert "##[" not in result.out + result.err and "##[error]x" in str(result.report)


@pytest.mark.parametrize(
    "harm",
    [shutil.rmtree, lambda home: [f.write_text("{") for f in home.rglob("*.json")]],
    ids=["removed", "damaged"],
)
def test_a_run_outlives_its_saved_inventory(sim, cli, leak, state_home, harm):
    sim.durations.cluster_delete = 600
    sim.clock.at(300, lambda: harm(state_home))

    assert (cli("run", NAME, *HERE, "--yes").code, leak.left()) == (0, set())
