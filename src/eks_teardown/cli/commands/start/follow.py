"""What `start` says once its execution exists."""

import typer

from eks_teardown.cli.output import INTERRUPTED, Output
from eks_teardown.deployment import MODE_OUTPUT
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome
from eks_teardown.operations.deployed_stack import Deployment
from eks_teardown.reporting.terminal import Page
from eks_teardown.values.times import Clock


def follow(deployment: Deployment, arn: str, output: Output, clock: Clock, wait: bool) -> None:
    name, mode = arn.rpartition(":")[2], deployment.outputs.get(MODE_OUTPUT)
    command = output.flagged(f"eks-teardown status {name} --region {deployment.aws.place.region}")
    output.say(f"Started {name}, in mode {mode}.")
    if not wait:
        started = {"execution": arn, "name": name, "mode": mode, "next_command": command}
        if output.as_json:
            output.print_json(started)
        else:
            print(command)
        return
    try:
        report = deployment.wait(arn, clock, lambda about: output.say(f"Waiting for {about}"))
    except (KeyboardInterrupt, BadInput) as error:
        # Neither means that nothing was touched, as it does before the start.
        output.say(f"{str(error) or 'Interrupted.'} The execution goes on: {command}")
        raise typer.Exit(Outcome.BLOCKED.exit_code if isinstance(error, BadInput) else INTERRUPTED) from None
    if report.resources and report.would_end is None and not output.as_json:
        Page(output.stderr).line(("For the whole report: ", ""), (command, "cyan"))
    output.finish(report)
