"""One execution for each cluster name. A lease has no timer: it lapses when its execution is not running."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Literal, TypeVar

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import AWS_ERRORS, code_of
from eks_teardown.documents.request import Source, parse_input
from eks_teardown.store.items import CLUSTER_ITEM_KEPT, CLUSTER_PREFIX, Asked, ClusterItem
from eks_teardown.store.table import Table
from eks_teardown.triggers.notice import Notice

R = TypeVar("R")
Launched = Literal["started", "joined", "duplicate"]

# A lease is taken just before its execution is started, and DescribeExecution is slow to hear of that.
_TIME_TO_START = timedelta(minutes=5)


class Leases:
    def __init__(self, table: Table) -> None:
        self.table, self.aws, self.clock = table, table.aws, table.clock

    def item(self, cluster: str) -> ClusterItem:
        return self.table.get(CLUSTER_PREFIX + cluster, ClusterItem)

    def change(self, cluster: str, edit: Callable[[ClusterItem], R]) -> R:
        return self.table.change(CLUSTER_PREFIX + cluster, ClusterItem, edit, CLUSTER_ITEM_KEPT)

    def status_of(self, execution: str) -> str:
        """Returns nothing if there is no such execution."""
        try:
            return str(self.aws.call("stepfunctions", "describe_execution", executionArn=execution)["status"])
        except ClientError as error:
            if code_of(error) != "ExecutionDoesNotExist":
                raise
            return ""

    def is_held(self, item: ClusterItem) -> bool:
        if not (item.holder and item.held_since):
            return False
        if status := self.status_of(item.holder):
            return status == "RUNNING"
        return self.clock.now() - item.held_since < _TIME_TO_START

    def launch(self, machine: str, notice: Notice) -> tuple[Launched, str]:
        """Start an execution, or leave the trigger with the one that runs. Returns that one's ARN too."""
        execution = execution_arn(machine, notice)
        if self.status_of(execution):
            return "duplicate", execution
        trigger = parse_input(notice.execution_input, notice.at).trigger

        def take_or_join(item: ClusterItem) -> str:
            if trigger.source is not Source.SCHEDULE:  # it proves nothing, and comes again by itself
                item.ask(Asked(trigger))
            if item.holder != execution and not self.is_held(item):
                item.lease_to(execution, self.clock.now())
            return item.holder

        if (holder := self.change(notice.cluster, take_or_join)) != execution:
            return "joined", holder
        return self.start_holder(machine, notice), execution

    def start_holder(self, machine: str, notice: Notice) -> Launched:
        """Start the execution that already has the lease. If that fails, the next trigger may try at once."""
        execution = execution_arn(machine, notice)

        def give_back(item: ClusterItem) -> None:
            if item.holder == execution and not self.status_of(execution):
                item.holder = ""

        try:
            return self.start(machine, notice)
        except AWS_ERRORS:
            with suppress(*AWS_ERRORS):
                self.change(notice.cluster, give_back)
            raise

    def start(self, machine: str, notice: Notice) -> Launched:
        call = {"name": notice.execution_name, "input": json.dumps(notice.execution_input)}
        try:
            self.aws.client("stepfunctions").start_execution(stateMachineArn=machine, **call)
        except ClientError as error:
            if code_of(error) != "ExecutionAlreadyExists":
                raise
            return "duplicate"
        return "started"


def execution_arn(machine: str, notice: Notice) -> str:
    return f"{machine.replace(':stateMachine:', ':execution:')}:{notice.execution_name}"


def machine_of(execution: str) -> str:
    return execution.rpartition(":")[0].replace(":execution:", ":stateMachine:")


def name_of(execution: str) -> str:
    return execution.rpartition(":")[2]
