"""Consecutive nights of one pipeline, judged by what stands in the account."""

import random
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from eks_teardown.simulator import Simulator, Switches, worlds
from eks_teardown.simulator.worlds.apply import apply
from eks_teardown.values.times import format_time
from tests.brakes.stack import DAY, HOUR, retag
from tests.harness import HOLD, NAME, state_of, tags
from tests.proof import routine, truth
from tests.proof.lasting import Lasting
from tests.year.account import Account

GOOD_SHARE = 0.75
_TESTS = HOUR
_TO_ANSWER_A_PAGE = 2 * HOUR


@contextmanager
def year_in(folder, template, schedule, seed, standing=(), logs="the root's"):
    """`folder` stands for the runner's, and `template` has the alarms. The last two are as in a story."""
    start, switches = datetime(2026, 1, 1, 1, tzinfo=UTC), Switches(history_delay=900)
    with pytest.MonkeyPatch.context() as patch, Simulator(switches, seed=seed, start=start) as sim:
        patch.chdir(folder)
        patch.setenv("XDG_STATE_HOME", str(folder))
        options = {"interface_endpoints": 0, "nodegroups": False}
        lasting = Lasting(sim, options, standing, logs)
        routine.in_the_account(sim)
        _the_night_before_the_stack(sim, options)
        yield Year(Account(sim, template, schedule), seed, lasting, options)


def _the_night_before_the_stack(sim, options):
    tomorrow = sim.clock.now() + timedelta(days=1)
    assert apply(sim, tags=tags("99"), **options).destroy() is None
    sim.clock.sleep((tomorrow - sim.clock.now()).total_seconds())


class Year:
    """A night's ending is a method. Nobody steps in, unless an alarm fires or a volume is two days old."""

    def __init__(self, account, seed, lasting, options):
        self._lasting, self._options = lasting, options
        self.account, self.sim, self.random = account, account.sim, random.Random(seed)
        self.played, self.pages, self.runs = Counter(), [], []
        self.lost, self.failed_by_us, self.false_alarms = [], [], []
        self._night, self._only_a_person_can, self._cannot_date_groups = "", None, False
        account.on_alarm = self._page

    def draw(self, nights):
        """Mostly good nights, and each failure equally often."""
        bad = nights - round(nights * GOOD_SHARE)
        endings = [FAILURES[n % len(FAILURES)] for n in range(bad)] + [Year.good] * (nights - bad)
        self.random.shuffle(endings)
        return endings

    def play(self, endings):
        for number, ending in enumerate([*endings, Year.good], start=100):
            tomorrow = self.sim.clock.now() + timedelta(days=1)
            self._night = f"{number} ({ending.__name__}, after {self._night.partition(',')[0]})"
            self.account.wait(self.random.randrange(HOUR))
            self._play(str(number), ending)
            self.account.wait((tomorrow - self.sim.clock.now()).total_seconds())
            self.sim.faults.clear()
            self._cannot_date_groups = False
            self.account.forget()
            self.runs = [run for run in self.runs if run.left()]
        self.account.wait(2 * DAY)

    def assert_meets_the_targets(self):
        misses = [*self.lost, *self.failed_by_us, *self.false_alarms]
        misses += [run.left() for run in self.runs if run.left()]
        lasting = (*self._lasting.bootstrap, *self._lasting.footing, *self._lasting.logs)
        misses += [f"{thing.key} did not last" for thing in lasting if not truth.exists(thing)]
        assert not misses, "\n".join(map(str, misses))
        needed = self.played[Year.delete_failed_until_a_person_mends_it.__name__]
        assert self.pages.count("ExecutionFailed") == needed > 0, self.pages

    def _play(self, number, ending):
        self._set(log_group_returns="never")
        code, report = self.account.check()
        if code:
            is_a_leak = worlds.names_taken(self.sim, own_log_group=self._options.get("own_log_group", True))
            (self.lost if is_a_leak else self.failed_by_us).append(f"{self._night}: {report['reason']}")
            return
        run = apply(self.sim, tags=tags(number), **self._options)
        self.runs.append(run)
        if run.collisions:
            self.lost.append(f"{self._night}: {run.collisions[0]}")
            return
        run.number = number
        run.state.append(run.nodegroup(run.add_nodegroup("workers")))
        self._lasting.follow(run)
        if self._lasting.logs:
            worlds.container_insights(run)
        routine.at_the_cluster(run)
        self.played[ending.__name__] += 1
        self._test(run, _TESTS)
        ending(self, run)

    def _test(self, run, seconds):
        before = state_of(self.sim, run)
        self.account.wait(seconds)
        if state_of(self.sim, run) != before:
            self.failed_by_us.append(f"{self._night}: its resources changed while it ran")

    def _page(self, alarm):
        last = self.account.reports[-1] if self.account.reports else None
        if self._cannot_date_groups and last and last.outcome == "blocked":
            return
        self.pages.append(alarm)
        if self._only_a_person_can and last and last.outcome == "blocked" and last.next_command:
            self.account.later(_TO_ANSWER_A_PAGE, self._mend)
        else:
            self.false_alarms.append(f"{self._night}: {alarm}, after {last and last.reason}")

    def _mend(self):
        mend, self._only_a_person_can = self._only_a_person_can, None
        if mend:
            mend()
            self.account.start({"cluster": NAME})

    def _set(self, **switches):
        self.sim.switches = self.sim.cloud.switches = replace(self.sim.switches, **switches)

    def _send(self, *events):
        """One in five is lost, and one in five comes again, up to 25 hours later."""
        for event in events:
            fate = self.random.random()
            if fate >= 0.2:
                self.account.send(event)
            if fate >= 0.8:
                self.account.later(
                    self.random.choice((5, HOUR, DAY, DAY + HOUR / 2)), partial(self.account.send, event)
                )

    def _fail(self, run):
        self._send(self.account.pipeline_event("FAILED", run.number))

    def good(self, run):
        assert run.destroy() is None
        if self.random.random() < 0.1:
            self._send(self.account.run_over(run.number))

    def refused_delete(self, run):
        run.add_nodegroup("made-by-a-test")
        self._destroy_in_vain(run)

    def failed_nodegroup(self, run):
        run.fail_nodegroup()
        self._destroy_in_vain(run)

    def _destroy_in_vain(self, run):
        assert run.destroy()
        self._send(self.sim.refused_deletes[-1])
        self._fail(run)

    def delete_failed(self, run):
        group = run.add_nodegroup("remote", remote_access=True)
        worlds.hold_by_interface(run, group)
        worlds.try_deleting(run, group)
        self._fail(run)

    def delete_failed_until_a_person_mends_it(self, run):
        worlds.break_aws_auth(run, "workers")
        worlds.try_deleting(run, "workers")
        memory = run.nodegroup("workers").memory
        self._only_a_person_can = lambda: memory.update(aws_auth_broken=False)
        self._fail(run)

    def killed(self, run):
        self.account.send(self.account.pipeline_event("STOPPED", run.number))

    def killed_with_no_event(self, run):
        pass

    def log_group_comes_back(self, run):
        self._set(log_group_returns=self.random.choice(("soon", "late")))
        assert run.destroy() is None

    def volume_left(self, run):
        volume = worlds.csi_volume(run)
        assert run.destroy() is None
        self.account.send(self.account.run_over(run.number))
        self.sim.clock.at(2 * DAY, lambda: run.client("ec2").delete_volume(VolumeId=volume))

    def controllers_leftovers(self, run):
        worlds.load_balancer(run)
        worlds.karpenter(run, nodes=1)
        worlds.orphan_interface(run)
        run.destroy()
        self._fail(run)

    def retry(self, run):
        self.account.send(self.account.pipeline_event("FAILED", run.number))
        self._test(run, 600)
        self.account.send(self.account.pipeline_event("RESUMED", run.number))
        self._test(run, _TESTS)
        self.good(run)

    def short_hold(self, run):
        retag(run, **{HOLD: format_time(self.sim.clock.now() + timedelta(hours=10))})
        self._fail(run)
        self._test(run, 10 * HOUR - 60)

    def long_upgrade_test(self, run):
        self._test(run, 4 * HOUR)
        worlds.upgrade(run)
        self.account.wait(HOUR)
        self._test(run, 4 * HOUR)
        self.good(run)

    def killed_and_looked_into(self, run):
        """A person is at the cluster until long after it would have expired, and then forgets it."""
        for _ in range(12):
            worlds.sign_in(run)
            self._test(run, 0.75 * HOUR)

    def history_is_down_all_day(self, run):
        """In a standing network, only history tells the run's security groups from that network's."""
        self._cannot_date_groups = "vpc" in self._options
        self.sim.faults.add("cloudtrail", "LookupEvents", self.random.choice(("deny", "error500")))
        self.failed_nodegroup(run)

    def aws_is_flaky(self, run):
        for kind in ("throttle", "error500"):
            self.sim.faults.add(kind=kind, when=lambda _call: self.random.random() < 0.03)
        self.sim.faults.add("*", "Delete*", "lose_reply", when=lambda _call: self.random.random() < 0.2)
        self.failed_nodegroup(run)

    def aws_is_down_for_an_hour(self, run):
        self.failed_nodegroup(run)
        fault = self.sim.faults.add(self.random.choice(("ec2", "iam", "eks")), "*", "error500")
        self.account.wait(HOUR)
        self.sim.faults.remove(fault)


FAILURES = (
    Year.refused_delete,
    Year.failed_nodegroup,
    Year.delete_failed,
    Year.delete_failed_until_a_person_mends_it,
    Year.killed,
    Year.killed_with_no_event,
    Year.log_group_comes_back,
    Year.volume_left,
    Year.controllers_leftovers,
    Year.retry,
    Year.short_hold,
    Year.long_upgrade_test,
    Year.killed_and_looked_into,
    Year.history_is_down_all_day,
    Year.aws_is_flaky,
    Year.aws_is_down_for_an_hour,
)
