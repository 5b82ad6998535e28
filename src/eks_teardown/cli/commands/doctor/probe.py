"""One dry run, which loads the bundle, reads the account with the stack's own role and writes a report."""

from collections.abc import Iterator
from datetime import timedelta

from eks_teardown.aws.calls import AWS_ERRORS, Aws, explain
from eks_teardown.cli.commands.doctor.check import Check, aws_command, failed, passed, unknown
from eks_teardown.cli.commands.doctor.scope import Clusters
from eks_teardown.cli.commands.doctor.stack import NO_CONFIG
from eks_teardown.config import Config
from eks_teardown.model import Outcome
from eks_teardown.operations.deployed_stack import Deployment
from eks_teardown.values.times import Clock, format_duration

_LONGEST = timedelta(minutes=10)  # a function that fails is retried for minutes
_POLL = 5
_MOST_ERRORS, _ERROR_LIMIT = 2, 400


def check_dry_run(deployment: Deployment, config: Config, clock: Clock) -> Iterator[Check]:
    if not config.clusters:
        yield unknown("A dry run needs a name in scope, and there is no configuration here.", NO_CONFIG)
        return
    # Every kind is read even for a cluster that does not exist.
    name = next(iter(Clusters([deployment.aws], config).marked), config.clusters[0].replace("*", "probe"))
    arn, deadline = deployment.start({"cluster": name, "dry_run": True}), clock.now() + _LONGEST
    while (execution := deployment.execution(arn)).is_running and clock.now() < deadline:
        clock.sleep(_POLL)

    what = f"The dry run for {name}"
    history = aws_command(deployment.aws, "stepfunctions", "get-execution-history", "--execution-arn", arn)
    if execution.is_running:
        detail = f"{what} has not ended after {format_duration(_LONGEST)}. It deletes nothing."
        yield unknown(detail, "Its history shows where it is.", history)
        return
    outcome, reason = execution.ending
    if outcome in (Outcome.BLOCKED, Outcome.BAD_INPUT):
        detail = " ".join([f"{what} failed.", reason, *_errors_in(deployment.aws, arn)])
        yield failed(detail, "Its history shows the step. Fix that, and deploy again.", history)
    else:
        yield passed(f"{what} ended {outcome}. {reason}")


def _errors_in(aws: Aws, arn: str) -> list[str]:
    """A bundle that does not load can write no report, so only the history has the cause."""
    try:
        events = aws.items("stepfunctions", "get_execution_history", "events", executionArn=arn)
    except AWS_ERRORS as error:
        return [f"Its history could not be read. {explain(error)}"]
    failures = filter(None, (event.get("taskFailedEventDetails") for event in events))
    by_error = {one.get("error"): one.get("cause", "")[:_ERROR_LIMIT] for one in failures}
    return [f"A step failed with {error}: {cause}" for error, cause in by_error.items()][:_MOST_ERRORS]
