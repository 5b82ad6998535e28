"""`check --clear`: `reap` for one name, and then `check`. Only the check decides the outcome."""

from dataclasses import replace
from datetime import datetime, timedelta

from eks_teardown.documents.report import Report
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome
from eks_teardown.operations.check.late_logs import comes_back, end_of_watch
from eks_teardown.operations.check.other_names import leaks_under_other_names
from eks_teardown.operations.check.read import Reading
from eks_teardown.operations.check.rounds import NotCleared, Rounds
from eks_teardown.operations.check.wait import GAP, Check
from eks_teardown.operations.listener import REMINDER_EVERY
from eks_teardown.operations.runner import Ending, interrupted
from eks_teardown.operations.unasked import Unasked
from eks_teardown.policy.names.collisions import Names
from eks_teardown.policy.names.next_chance import Chance, next_chance
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.outcome import verdict_of
from eks_teardown.reporting.cleared import after_clearing, teardown_in, why_left, with_way_past
from eks_teardown.values.times import format_time

_FOR_WHAT_HOLDS_NO_NAME = timedelta(minutes=10)  # the next job goes on with the rest
_ASK_HISTORY_EVERY = timedelta(minutes=1)


def check_and_clear(check: Check, patience: timedelta, timeout: timedelta | None) -> Ending:
    """`patience` is for a run that may be alive, and `timeout` for the rest."""
    clearing = _Clearing(check, patience, timeout)
    try:
        report = clearing.report()
    except KeyboardInterrupt:
        if not clearing.teardowns:
            raise
        return interrupted(teardown_in(clearing.teardowns))
    return Ending(report)


class _Clearing:
    def __init__(self, check: Check, patience: timedelta, timeout: timedelta | None) -> None:
        self._check, self._clock, self._listener = check, check.context.clock, check.listener
        self._began, self._timeout = self._clock.now(), timeout
        self._patient_until = self._began + patience
        self._ends = self._began + (timeout or check.context.config.deadline)
        self._rounds: Rounds | None = None
        self._warnings: list[str] = []
        self._checked: Report | None = None  # None if something may have changed since
        self._passed: Report | None = None
        self._said = ("", self._began)

    @property
    def teardowns(self) -> list[Report]:
        return self._rounds.reports if self._rounds else []

    def report(self) -> Report:
        first = self._check.read()
        watch_until = end_of_watch(self._check, first.reader)
        report = self._clear_and_check(first)
        has_passed = not report.outcome.exit_code
        if has_passed and watch_until and comes_back(self._check, first.reader, min(watch_until, self._ends)):
            self._checked = self._passed = None
            report = self._clear_and_check(self._check.read())
        warnings = [*(self._rounds.warnings if self._rounds else ()), *self._warnings]
        return after_clearing(report, self.teardowns, warnings)

    def _clear_and_check(self, first: Reading) -> Report:
        try:
            if first.names.holders or first.is_in_doubt or first.shows_a_leftover():
                self._rounds = self._rounds or Rounds(self._check)
                self._clear(first, self._rounds)
            else:  # a new name never has any
                self._warnings = leaks_under_other_names(
                    first.reader, self._began, self._check.context.root_folder
                )
        except (NotCleared, BadInput) as reason:
            self._give_up(str(reason))
        return self._last_check(first)

    def _clear(self, reading: Reading, rounds: Rounds) -> None:
        while True:
            plan = rounds.plan(reading.names)
            names, _, self._checked = self._check.judge(reading, plan.case.survey)
            self._passed = self._checked if names.are_free else self._passed
            plans = rounds.due(plan, names)
            self._warnings = [] if plans or self.teardowns else why_left(plan)
            if plans:
                self._say_what_will_stay(rounds.after_grace(plan) if plan.run.ready_at else plan, names)
                self._checked = None
                if not rounds.carry_out(plans, names, self._deadline(names)):
                    raise KeyboardInterrupt
                reading = self._check.read()
            elif names.holders:
                self._checked = with_way_past(self._checked, verdict_of(plan))
                reading = self._wait(next_chance(plan, names.of_the_leading_run, self._began))
            else:
                return
            if not reading.names.holders:
                self._checked = self._check.judge(reading)[2]
                return

    def _deadline(self, names: Names) -> datetime | None:
        """With none, the teardown's own applies, which allows for Fargate profiles."""
        if not names.holders:
            return min(self._ends, self._clock.now() + _FOR_WHAT_HOLDS_NO_NAME)
        return self._ends if self._timeout else None

    def _say_what_will_stay(self, plan: Plan, names: Names) -> None:
        staying = [holder.resource for holder in names.holders if holder.resource.ref in plan.stays]
        if staying and plan.run.is_over:
            why = plan.stays[staying[0].ref].reason.rstrip(".")
            self._listener.warn(f"The check will fail whatever we clear. The {staying[0]} stays: {why}.")

    def _wait(self, chance: Chance) -> Reading:
        """Returns a fresh read once the names are free, or it is time to decide again."""
        now = self._clock.now()
        if chance.at is None or (now >= self._patient_until and not chance.awaits_aws):
            raise NotCleared(chance.why)
        if chance.awaits_aws and chance.at > self._ends:
            ends = f"The timeout ends at {format_time(self._ends)}"
            raise NotCleared(f"{chance.why} That can last until {format_time(chance.at)}. {ends}.")
        until = chance.at if chance.awaits_aws else min(chance.at, self._patient_until)
        if chance.why != self._said[0] or now >= self._said[1] + REMINDER_EVERY:
            self._listener.say(f"{chance.why} Waiting until {format_time(until)} at the latest.")
            self._said = (chance.why, now)
        wake = min(until, now + (_ASK_HISTORY_EVERY if chance.awaits_aws else REMINDER_EVERY))
        self._checked = None
        while True:
            left = (wake - self._clock.now()).total_seconds()
            gap = left if chance.awaits_aws else self._check.context.poll or GAP  # a live run may free them
            self._clock.sleep(max(min(gap, left), 1))
            reading = self._check.read()
            if self._clock.now() >= wake or not reading.names.holders:
                self._ends += timedelta() if chance.awaits_aws else self._clock.now() - now
                return reading

    def _give_up(self, reason: str) -> None:
        if reason:
            self._warnings.append(reason if self.teardowns else f"Nothing was cleared. {reason}")
            self._listener.warn(self._warnings[-1])  # with --json, the log has no warnings

    def _last_check(self, first: Reading) -> Report:
        left = max(self._patient_until - self._clock.now(), timedelta())
        try:
            is_fresh = not (self.teardowns or self._said[0])
            report = self._checked or (self._check.judge(first)[2] if is_fresh else None)
            if report is None or (report.outcome.exit_code and left):
                report = self._check.within(left)
        except BadInput as error:
            if not self.teardowns:
                raise
            # Bad input would say that nothing was touched.
            report = replace(first.judge(Unasked())[1], next_run_can_start=None, outcome=Outcome.BLOCKED)
            report = replace(report, reason=f"Could not check again: {error}")
        # What we cleared held no name, so a read that fails only now changes nothing.
        has_only_failed_to_read = report.outcome.exit_code and report.next_run_can_start is None
        return self._passed if self._passed and has_only_failed_to_read else report
