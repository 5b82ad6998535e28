import gc
from collections import Counter, defaultdict

import pytest

from eks_teardown.simulator import Simulator
from eks_teardown.simulator.worlds import nightly
from tests import built_once, shares

# moto and botocore keep a million objects alive, and by default the collector walks them often.
gc.set_threshold(100_000, 20, 100)
built_once.install()


def pytest_addoption(parser):
    parser.addoption("--share", metavar="N/M", help="run only the Nth of M shares of the selected tests")


def pytest_configure(config):
    if (text := config.getoption("share")) is not None:
        shares.read_share(text)  # before any worker starts


@pytest.hookimpl(trylast=True)  # after -m and -k have selected
def pytest_collection_modifyitems(config, items):
    shares.keep_share(config, items)
    items.sort(key=lambda item: not item.get_closest_marker("long"))


def pytest_collection_finish():
    gc.freeze()  # the modules and the tests stay to the end


def pytest_terminal_summary(terminalreporter):
    """How the soak's random worlds ended: safety is cheap for a tool that refuses to work."""
    by_sort, totals = defaultdict(Counter), defaultdict(Counter)
    for report in terminalreporter.stats.get("passed", ()):
        if endings := dict(report.user_properties).get("endings"):
            by_sort[endings["sort"]].update(endings["counts"])
            totals[f"all {endings['family']}"].update(endings["counts"])
    if totals:
        totals["all"] = sum(totals.values(), Counter())
    for sort, counts in (*sorted(by_sort.items()), *totals.items()):
        clean = {how: count / counts.total() for how, count in sorted(counts.items()) if how != "not clean"}
        ways = ", ".join(f"{share:.0%} {how.removeprefix('clean ')}" for how, share in clean.items())
        share = f"{sum(clean.values()):.1%} end clean"
        terminalreporter.write_line(f"{sort}: {counts.total()} worlds, {share} ({ways or 'none'})")


@pytest.fixture(autouse=True)
def no_real_aws(monkeypatch):
    """A client that a test forgets to wire up meets a closed loopback port, with fake credentials."""
    for name in (
        "AWS_PROFILE",
        "AWS_SESSION_TOKEN",
        "AWS_REGION",
        "AWS_DEFAULT_REGION",
        "EKS_TEARDOWN_CONFIG",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", "/nonexistent")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", "/nonexistent")
    monkeypatch.setenv("CHECKPOINT_DISABLE", "1")


@pytest.fixture
def sim():
    with Simulator() as simulator:
        yield simulator


@pytest.fixture
def leak(sim):
    """The incident: run 100, with a failed node group that its state does not know, after its destroy."""
    run = nightly(sim)
    run.fail_nodegroup()
    assert "nodegroups attached" in str(run.destroy())
    return run
