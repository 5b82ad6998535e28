"""Judges the deployed stack's executions, by their statuses and by the calls that their functions make."""

import json
from collections import defaultdict
from datetime import timedelta

from tests.proof.oracle import TOOK_EFFECT

SUCCESSES = ("clean", "unblocked", "planned", "not_found")
REPORTING = ("Report", "Report the error")
REPORTERS = ("report", "cut_short")


def is_a_notice(call):
    """A message that gives the command which stops a deletion."""
    is_headed_so = call.operation == "Publish" and "notice" in call.params["Subject"].lower()
    return is_headed_so and "eks-teardown hold" in call.params["Message"]


def only_reminds(execution, report):
    """The schedule's daily word about a hold. An alarm would be the day's second message."""
    return report["outcome"] == "refused" and report.get("reminders") and "-schedule-" in execution.name


class Ledger:
    """A redrive gives an execution another life, which may end with another report."""

    def __init__(self, oracle, executions):
        self.oracle, self._executions = oracle, executions
        self.acting = None  # the execution for which a function is running
        self.dead_letters = set()  # the executions whose end Lambda gave up on
        self._puts = defaultdict(list)  # by execution and folder: the life, and the call
        self._writers = set()
        self._reads = defaultdict(list)  # of its inventory, by those who report an execution
        self._deliveries = defaultdict(list)  # by execution and life: their calls to the bucket and topic
        self._messages = []
        self._cut_off = set()  # executions whose reporting function was killed
        oracle.sim.gateway.hooks.insert(0, self._note)

    def close(self):
        for execution in self._executions:
            if why := self._why_unsound(execution):
                self.oracle.wrong(f"{why}: {execution.name}, {execution.status} {execution.error}")

    def note_a_kill(self, function):
        if function in REPORTERS:
            self._cut_off.add(self.acting)

    def _note(self, call):
        execution = self.acting
        if execution and call.caller in REPORTERS and call.service in ("s3", "sns") and not is_a_notice(call):
            self._deliveries[execution, execution.redrives].append(call)
            self._messages += [call] * (call.operation == "Publish")
        if call.operation == "GetObject" and call.caller in REPORTERS:
            self._reads[execution] += [call] * call.params["Key"].startswith("inventories/")
        if not (execution and call.is_write and call.caller in self.oracle.sides):
            return
        if call.operation == "PutObject" and call.params["Key"].endswith(".json"):
            self._puts[execution, call.params["Key"].partition("/")[0]].append((execution.redrives, call))
        elif not self.oracle.is_bookkeeping(call):
            self.oracle.saved = self._inventory_of(execution)
            self._writers.add((execution, execution.redrives))
            if any(other is not execution and self._is_at_work(other, life) for other, life in self._writers):
                self.oracle.wrong(
                    f"two writers: {call.operation} by {execution.name} at {call.time:%H:%M:%S}"
                )

    def _is_at_work(self, execution, life):
        is_running = execution.status == "RUNNING" and execution.redrives == life
        return is_running and execution.states[-1] not in REPORTING

    def _stored(self, execution):
        """By key: the life that last stored it, and the report."""
        puts = (put for put in self._puts[execution, "reports"] if put[1].error_code in TOOK_EFFECT)
        return {call.params["Key"]: (life, json.loads(call.params["Body"])) for life, call in puts}

    def _why_unsound(self, execution):
        if execution.status == "RUNNING":
            return "never ends"
        if execution.error.startswith("States."):
            return f"the definition broke, {execution.cause}"
        stored = self._stored(execution)
        lives = [life for life, _ in stored.values()]
        if len(set(lives)) < len(lives) and not self._was_stopped_in_the_dark(execution):
            return f"two reports, {sorted(stored)}"
        if "Send a bare alert" in execution.states or execution in self.dead_letters:
            return ""  # nothing could run to its end, and a person has been told that
        # A report that the bucket would not have is still the execution's output, with a warning.
        made = [put for life, put in self._puts[execution, "reports"] if life == execution.redrives]
        report = json.loads(made[-1].params["Body"]) if made else self._of_its_holder(execution)
        if report is None:
            return "no report"
        outcome = report["outcome"]
        succeeds = outcome in SUCCESSES or only_reminds(execution, report)
        fitting = ("SUCCEEDED", "") if succeeds else ("FAILED", outcome)
        if execution.status != "ABORTED" and (execution.status, execution.error) != fitting:
            return f"the status does not fit {outcome}"
        return self._why_badly_told(execution, report) if made else ""

    def _why_badly_told(self, execution, report):
        """Where delivery met no fault: one message at most, and one within a day of all that matters."""
        calls = self._deliveries[execution, execution.redrives]
        if execution in self._cut_off or any(call.error_code not in (None, "NoSuchKey") for call in calls):
            return ""
        if sum(call.operation == "Publish" for call in calls) > 1:
            return "two messages"
        deletes = (row["requested"] or "" for row in report["resources"] if row["action"] == "deleted")
        matters = report["outcome"] == "blocked" or any(moment >= report["started"] for moment in deletes)
        is_told = any(
            message.error_code in TOOK_EFFECT
            and f" {report['outcome']}:" in message.params["Subject"]
            and timedelta() <= calls[-1].time - message.time <= timedelta(days=1)
            for message in self._messages
        )
        return "no message" if matters and not is_told else ""

    def _was_stopped_in_the_dark(self, execution):
        """Only the inventory tells who reports a stop that there is a verdict. Twice is better than never."""
        was_stopped = execution.status == "ABORTED" or execution.redrives
        return was_stopped and any(
            call.error_code not in (None, "NoSuchKey") for call in self._reads[execution]
        )

    def _of_its_holder(self, waiter):
        """The report that a waiter's inventory took over, if its holder has stored it."""
        taken = json.loads(self._inventory_of(waiter) or "{}").get("report") or {}
        stored = (
            report
            for one in self._executions
            if one is not waiter
            for _, report in self._stored(one).values()
        )
        return next(
            (r for r in stored if all(r[key] == taken.get(key) for key in ("execution", "outcome"))), None
        )

    def _inventory_of(self, execution):
        puts = reversed(self._puts[execution, "inventories"])
        return next((put.params["Body"] for _, put in puts if put.error_code in TOOK_EFFECT), b"")
