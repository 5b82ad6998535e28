"""Finding the deployed stack, starting its executions and reading how they ended."""

import json
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from eks_teardown import deployment as outputs
from eks_teardown.aws.calls import AWS_ERRORS, Aws, code_of, explain, is_gone
from eks_teardown.documents.record import Record
from eks_teardown.documents.report import Report, Subject
from eks_teardown.documents.serial import from_data
from eks_teardown.errors import BadInput, quoted
from eks_teardown.model import Outcome
from eks_teardown.store.bucket import BucketBlobs
from eks_teardown.store.records import Records
from eks_teardown.values.names import parse_cluster
from eks_teardown.values.times import Clock

_NAME_LIMIT = 80
_POLL = 10
_TELLTALES = {outputs.STATE_MACHINE_OUTPUT, outputs.DEAD_LETTERS_OUTPUT, outputs.CONFIG_OUTPUT}


@dataclass(frozen=True)
class Execution:
    arn: str
    status: str  # Step Functions' own word
    cluster: str  # empty if its input names none
    started: datetime
    ended: datetime | None
    output: dict[str, Any] | None
    error: str
    cause: str

    @property
    def name(self) -> str:
        return self.arn.rpartition(":")[2]

    @property
    def is_running(self) -> bool:
        return self.status in ("RUNNING", "PENDING_REDRIVE")

    @property
    def ending(self) -> tuple[Outcome, str]:
        if self.output:
            return Outcome(self.output["outcome"]), self.output["reason"]
        if self.error in list(Outcome):
            return Outcome(self.error), self.cause
        return Outcome.BLOCKED, f"The execution ended {self.status}. {self.error} {self.cause}".strip()


@dataclass(frozen=True)
class Deployment:
    aws: Aws
    outputs: Mapping[str, str]  # by the names in `eks_teardown.deployment`
    stack_status: str
    stack_name: str

    def output(self, name: str) -> str:
        if name not in self.outputs:
            raise BadInput(f"deployment: the stack has no output {name}. Deploy this version to update it.")
        return self.outputs[name]

    @property
    def state_machine(self) -> str:
        return self.output(outputs.STATE_MACHINE_OUTPUT)

    @property
    def records(self) -> Records:
        return Records(BucketBlobs(self.aws, self.output(outputs.BUCKET_OUTPUT)))

    def start(self, given: Mapping[str, Any]) -> str:
        """Return the execution's ARN. Having a name makes the SDK's retry harmless."""
        tail = f"-{given.get('trigger', {}).get('source', 'person')}-{uuid.uuid4().hex[:16]}"
        name = given["cluster"][: _NAME_LIMIT - len(tail)] + tail
        with explained("start an execution"):
            call = {"stateMachineArn": self.state_machine, "name": name, "input": json.dumps(given)}
            return str(self.aws.call("stepfunctions", "start_execution", **call)["executionArn"])

    def execution(self, name: str) -> Execution:
        """Read an execution by its name or its ARN."""
        prefix = self.state_machine.replace(":stateMachine:", ":execution:")
        arn = name if name.startswith("arn:") else f"{prefix}:{name}"
        missing = BadInput(f"execution: the stack has none called {quoted(name)}. `status` lists them.")
        if not arn.startswith(f"{prefix}:"):
            raise missing
        with explained("read the execution"):
            try:
                return _execution_of(self.aws.call("stepfunctions", "describe_execution", executionArn=arn))
            except AWS_ERRORS as error:
                if code_of(error) in ("ExecutionDoesNotExist", "InvalidArn"):
                    raise missing from None
                raise

    def executions(self, most: int, status: str | None = None) -> list[Execution]:
        """List them, the newest first."""
        call = {"stateMachineArn": self.state_machine, **({"statusFilter": status} if status else {})}
        with explained("list the executions"):
            listed = self.aws.call("stepfunctions", "list_executions", maxResults=most, **call)["executions"]
        return [self.execution(one["executionArn"]) for one in listed]

    def record_of(self, execution: Execution) -> Record | None:
        """Return None if it cannot be read, as the execution itself says enough without it."""
        with suppress(BadInput, *AWS_ERRORS):
            return self.records.load(execution.cluster, execution.arn) if execution.cluster else None
        return None

    def waiting_for(self, execution: Execution) -> str:
        record = self.record_of(execution)
        return record.watch.about if record and record.watch else ""

    def report_of(self, execution: Execution) -> Report:
        """Find an ended execution's report. Its own output is cut to fit, and a failed one has none."""
        if execution.output and not execution.output.get("left_out"):
            return from_data(execution.output, Report)
        outcome, reason = execution.ending
        record = self.record_of(execution)
        if record and record.report and record.report.outcome is outcome:
            return record.report
        if execution.output:
            return from_data(execution.output, Report)
        place = self.aws.place
        return Report(
            outcome=outcome,
            reason=reason,
            cluster=Subject(execution.cluster, place.region, place.account, partition=place.partition),
            execution=execution.arn,
            started=execution.started,
            ended=execution.ended,
        )

    def wait(self, arn: str, clock: Clock, on_wait: Callable[[str], None] = lambda _about: None) -> Report:
        """`on_wait` hears each change in what the execution waits for."""
        told, gap = "", 1
        while (execution := self.execution(arn)).is_running:
            if (about := self.waiting_for(execution)) and about != told:
                on_wait(told := about)
            clock.sleep(gap)
            gap = min(2 * gap, _POLL)
        return self.report_of(execution)


def find_deployment(aws: Aws) -> Deployment | None:
    """Return None if it is confirmed that nothing is deployed here."""
    with explained(f"read the stack {outputs.STACK_NAME}"):
        try:
            (stack,) = aws.call("cloudformation", "describe_stacks", StackName=outputs.STACK_NAME)["Stacks"]
        except AWS_ERRORS as error:
            if not is_gone(error):
                raise
            # The construct may be in a stack of the user's own.
            listed = (
                _deployment_in(aws, s) for s in aws.items("cloudformation", "describe_stacks", "Stacks")
            )
            return next((one for one in listed if one.outputs.keys() >= _TELLTALES), None)
    return _deployment_in(aws, stack)


def _deployment_in(aws: Aws, stack: Mapping[str, Any]) -> Deployment:
    found = {one["OutputKey"]: one["OutputValue"] for one in stack.get("Outputs", ())}
    return Deployment(aws, found, stack["StackStatus"], stack["StackName"])


def require_deployment(aws: Aws) -> Deployment:
    if deployment := find_deployment(aws):
        return deployment
    raise BadInput(
        f"deployment: there is no stack {outputs.STACK_NAME} in {aws.place}. Check --region and --profile, "
        "or deploy it, with `npx cdk deploy --all` or from `eks-teardown export FOLDER`. "
        "`eks-teardown run` needs no deployment."
    )


@contextmanager
def explained(doing: str, field: str = "deployment") -> Iterator[None]:
    try:
        yield
    except AWS_ERRORS as error:
        raise BadInput(f"{field}: could not {doing}. {explain(error).rstrip('.')}.") from None


def _execution_of(item: Mapping[str, Any]) -> Execution:
    cluster = ""
    with suppress(BadInput, LookupError, TypeError, ValueError):
        cluster = parse_cluster(json.loads(item["input"])["cluster"]).name
    return Execution(
        arn=item["executionArn"],
        status=item["status"],
        cluster=cluster,
        started=item["startDate"],
        ended=item.get("stopDate"),
        output=json.loads(item["output"]) if item.get("output") else None,
        error=item.get("error", ""),
        cause=item.get("cause", ""),
    )
