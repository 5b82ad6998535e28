"""The function that starts executions, and the rules that feed it."""

from collections.abc import Sequence
from typing import Any

from aws_cdk import Duration
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_sqs as sqs
from aws_cdk import aws_stepfunctions as sfn
from constructs import Construct

from eks_teardown.cdk.executions import describing, starting
from eks_teardown.cdk.function import Function, Shared
from eks_teardown.cdk.nag import accept
from eks_teardown.config import Config
from eks_teardown.deployed import settings
from eks_teardown.permissions.documents import Statement, statement
from eks_teardown.permissions.functions import INTAKE
from eks_teardown.triggers import buildkite, codebuild, codepipeline, refused_delete, run_over

_A_DAY = Duration.hours(24)


class Intake(Construct):
    def __init__(
        self, scope: Construct, shared: Shared, machine: sfn.StateMachine, own_roles: Sequence[str]
    ) -> None:
        super().__init__(scope, "Triggers")
        self.dead_letters = sqs.Queue(
            self,
            "DeadLetters",
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
            retention_period=Duration.days(14),
        )
        accept(self.dead_letters, "SQS3", "This is the dead-letter queue.")
        self._shared, self._machine = shared, machine
        self.sending = statement("Allow", ["sqs:SendMessage"], [self.dead_letters.queue_arn])
        self.function = self.starter(self, INTAKE, 180, [self.sending])
        self.function.add_environment(settings.OWN_ROLE, " ".join(own_roles))

        self._add_rule("RefusedDelete", "EKS refused a DeleteCluster", refused_delete.pattern(own_roles))
        self._add_rule("RunOver", "CI says that a run is over", run_over.pattern())
        self._add_pipeline_rules(shared.config)

    def starter(self, scope: Construct, name: str, seconds: int, more: list[Statement]) -> lambda_.Function:
        """A function that takes notices through the gate. It is intake, the webhook or the schedule."""
        machine = self._machine.state_machine_arn
        needs = [starting(self._machine), describing(self._machine), *more]
        function = Function(
            scope, name, self._shared, timeout=Duration.seconds(seconds), needs=needs
        ).function
        function.add_environment(settings.STATE_MACHINE, machine)
        return function

    def target(self, function: lambda_.Function, longest: Duration = _A_DAY) -> targets.LambdaFunction:
        """An event that fails ends among the dead letters, so the function needs `sending`."""
        # A rule's queue takes only what Lambda would not accept. This takes what the function failed on.
        resource = function.node.default_child
        assert isinstance(resource, lambda_.CfnFunction)
        resource.add_property_override("DeadLetterConfig.TargetArn", self.dead_letters.queue_arn)
        return targets.LambdaFunction(
            function, dead_letter_queue=self.dead_letters, retry_attempts=185, max_event_age=longest
        )

    def _add_pipeline_rules(self, config: Config) -> None:
        if config.has_pipeline_on("codebuild"):
            self._add_rule("CodeBuild", "A CodeBuild build ended badly", codebuild.pattern(config))
        if config.has_pipeline_on("codepipeline"):
            self._add_rule(
                "CodePipeline", "A CodePipeline run failed or resumed", codepipeline.pattern(config)
            )
        if config.buildkite_bus:
            bus = events.EventBus.from_event_bus_name(self, "BuildkiteBus", config.buildkite_bus)
            self._add_rule("Buildkite", "A Buildkite build failed or started", buildkite.pattern(config), bus)

    def _add_rule(
        self, name: str, description: str, pattern: dict[str, Any], bus: events.IEventBus | None = None
    ) -> None:
        fields = {key.replace("-", "_"): value for key, value in pattern.items()}
        if isinstance(source := fields["source"][0], dict):  # CDK types this field as strings
            fields["source"] = events.Match.prefix(source["prefix"])
        events.Rule(
            self,
            name,
            description=f"eks-teardown: {description}",
            event_bus=bus,
            event_pattern=events.EventPattern(**fields),
            targets=[self.target(self.function)],
        )
