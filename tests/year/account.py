"""An account with the stack deployed, in which days pass cheaply."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from datetime import timedelta
from types import SimpleNamespace

from eks_teardown.cli import main
from eks_teardown.cli.outside import Outside
from tests.brakes.stack import DAY, Deployment
from tests.harness import NAME, REGION
from tests.year.alarms import Metrics, alarms_in

# All but the schedule's period are the defaults.
SETTINGS = {
    "mode": "finish",
    "regions": [REGION],
    "clusters": ["aws-test-*"],
    "pipelines": [{"source": "codepipeline", "name": "nightly", "clusters": [NAME]}],
}
_UNDER_AN_ALARMS_PERIOD = 120


class Account(Deployment):
    def __init__(self, sim, template, schedule):
        sim.durations.tag_index_lag, sim.durations.stale_tag_hints = 300, DAY / 4
        super().__init__(sim, SETTINGS | {"schedule": schedule})
        self.publish_stack()
        self.log = Metrics(sim.clock)
        self.on_alarm = lambda _name: None
        self.reports, self.told = [], 0
        self._alarms = alarms_in(template, self.log)
        self._next_tick, self._later = sim.clock.now(), []

    def wait(self, seconds):
        """The schedule, the executions and the alarms go on meanwhile."""
        clock = self.sim.clock
        end = clock.now() + timedelta(seconds=seconds)
        while (now := clock.now()) < end:
            if now >= self._next_tick:
                self.invoke("schedule", {}, run=False)
            while now >= self._next_tick:
                self._next_tick += self.settings.config.schedule
            while self._later and self._later[0][0] <= now:
                self._later.pop(0)[1]()
            self._read_alarms()
            until = min(end, self._next_tick, *(at for at, _ in self._later))
            gap = max(0, (until - clock.now()).total_seconds())
            if any(execution.status == "RUNNING" for execution in self.engine.executions):
                self.engine.run(min(gap, _UNDER_AN_ALARMS_PERIOD))
            else:
                clock.sleep(gap)
            self._read_alarms()

    def later(self, seconds, action):
        self._later.append((self.sim.clock.now() + timedelta(seconds=seconds), action))
        self._later.sort(key=lambda one: one[0])

    def pipeline_event(self, state, run):
        detail = {"state": state, "pipeline": "nightly", "execution-id": run}
        return self._event("aws.codepipeline", "CodePipeline Pipeline Execution State Change", detail)

    def check(self):
        """The job's first step. Returns its exit code and its report."""
        clock = SimpleNamespace(now=self.sim.clock.now, sleep=self.wait)
        outside = Outside(lambda _profile: self.sim.direct_session(), clock)
        with redirect_stdout(_pipe()) as out, redirect_stderr(_pipe()):
            code = main(["check", NAME, "--region", REGION, "--wait", "45m", "--json"], outside)
        return code, json.loads(out.buffer.getvalue())

    def forget(self):
        """Drop what no call can return any more, or each night would cost more than the last."""
        self.told += len(self.messages)
        self.sim.gateway.forget()
        long_ago = self.sim.clock.now() - timedelta(days=2)
        self.engine.executions[:] = [
            one for one in self.engine.executions if not one.stopped or one.stopped > long_ago
        ]
        for region in self.sim.cloud.regions.values():
            region.departed = {key: one for key, one in region.departed.items() if one.gone_at > long_ago}

    def _read_alarms(self):
        for alarm in self._alarms:
            if alarm.fires():
                self.on_alarm(alarm.name)

    def _on_end(self, event):
        super()._on_end(event)
        self.log.count_end(event["detail"]["status"])
        arn = event["detail"]["executionArn"]
        self.reports += [self.result_of(one).report for one in self.engine.executions if one.arn == arn]


def _pipe():
    return io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
