"""The README's two ways in, with default settings, each as it meets a name that nobody has asked about."""

import os
from itertools import count
from pathlib import Path

import pytest

from eks_teardown.documents.report import Report
from eks_teardown.documents.serial import from_data
from tests.brakes.stack import HOUR, Deployment
from tests.cli.conftest import cli, state_home  # noqa: F401
from tests.harness import NAME, REGION


class Pipeline:
    """The command line, on a fresh runner each time."""

    def __init__(self, invoke, folder):
        self._invoke, self._runners = invoke, (folder / f"runner-{number}" for number in count())

    def run(self, *words):
        os.environ["XDG_STATE_HOME"] = str(next(self._runners))
        return self._invoke(*words, "--region", REGION)

    def clear(self, *data):
        """The README's line. Returns its report, which is about the names."""
        opted = (word for one in data for word in ("--delete-data", one))
        result = self.run("check", NAME, "--clear", "--json", *opted)
        report = from_data(result.report, Report)
        assert result.code == report.outcome.exit_code
        return report

    def reap(self, *data):
        Path("reap.toml").write_text(f'mode = "finish"\nclusters = ["{NAME}"]\nregions = ["{REGION}"]\n')
        opted = (word for one in data for word in ("--delete-data", one))
        return from_data(self.run("reap", "--yes", "--json", "--config", "reap.toml", *opted).report, Report)


class Schedule:
    """The deployed stack, which hears of nothing but the time."""

    def __init__(self, sim):
        self._sim, self.stack = sim, None

    def reap(self, *data, seconds=HOUR / 2):
        """Returns the last report of the executions that start in that time, or None."""
        config = {"mode": "finish", "regions": [REGION], "clusters": [NAME], "delete_data": list(data)}
        self.stack = self.stack or Deployment(self._sim, config)
        before = len(self.stack.engine.executions)
        self.stack.run_on_schedule(seconds)
        self.stack.engine.run()
        return next((result.report for result in reversed(self.stack.results[before:])), None)

    clear = reap


@pytest.fixture
def pipeline(cli, tmp_path):  # noqa: F811
    return Pipeline(cli, tmp_path)


@pytest.fixture
def schedule(sim):
    return Schedule(sim)


@pytest.fixture(params=["pipeline", "schedule"])
def either_way(request):
    return request.getfixturevalue(request.param)
