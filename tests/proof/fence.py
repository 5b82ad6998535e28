"""Holds each deployed function to its synthesized role: a call that the offline evaluator denies fails."""

import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.cdk.evaluator import DENIED, verdicts
from tests.cdk.recording import record
from tests.cdk.synthesis import synthesize


class Fence:
    def __init__(self, sim, settings):
        stack, self._policies_of = _synthesized(as_toml(settings))
        self._sim, self._calls = sim, record(sim, stack)
        self.denied = []
        sim.gateway.hooks.insert(0, lambda _call: self._calls.clear())  # so that it holds the present one
        self.put_up()

    def put_up(self):
        self._sim.faults.add(kind="deny", when=self._denies)

    def _denies(self, _call):
        asks = [ask for call in self._calls for ask in call]
        found = verdicts(self._policies_of, asks) if asks else {}
        denied = [ask for ask, verdict in found.items() if verdict in DENIED]
        self.denied += denied
        return bool(denied)


@cache
def _synthesized(config):
    with TemporaryDirectory() as folder:
        stack = synthesize(config, Path(folder))
        assert stack.template  # read while the file is there
    return stack, cache(stack.policies_of)


def as_toml(settings):
    def lines(table):
        return [f"{key} = {json.dumps(value)}" for key, value in table.items() if key != "pipelines"]

    pipelines = (line for one in settings["pipelines"] for line in ("[[pipelines]]", *lines(one)))
    return "\n".join((*lines(settings), *pipelines))
