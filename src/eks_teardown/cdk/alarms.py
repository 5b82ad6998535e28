"""Alarms for a leak that stays, and for what no report tells because none was written or sent."""

import math
from datetime import timedelta

from aws_cdk import Aws, Duration
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_cloudwatch_actions as actions
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sns as sns
from aws_cdk import aws_sqs as sqs
from aws_cdk import aws_stepfunctions as sfn
from constructs import Construct

from eks_teardown.cdk.metrics import ours
from eks_teardown.config import Config
from eks_teardown.deployed.telemetry import NEEDS_A_PERSON
from eks_teardown.values.times import format_duration

_BRIEF = Duration.minutes(5)
_HOUR = Duration.hours(1)
_STATUS = "Run `eks-teardown status`."


class Alarms(Construct):
    def __init__(
        self,
        scope: Construct,
        config: Config,
        machine: sfn.IStateMachine,
        dead_letters: sqs.IQueue,
        topic: sns.ITopic,
    ) -> None:
        super().__init__(scope, "Alarms")
        self.all: list[cloudwatch.Alarm] = []
        self._topic = topic
        self._add(
            "ExecutionFailed",
            ours(NEEDS_A_PERSON, _BRIEF),  # AWS's own count has every routine refusal in it
            f"An execution broke off, or left what only a person can clear. {_STATUS}",
        )
        self._add(
            "ExecutionAborted",
            machine.metric_aborted(period=_BRIEF),
            f"Someone stopped an execution. The schedule takes its work up again. {_STATUS}",
        )
        self._add(
            "ExecutionTimedOut",
            machine.metric_timed_out(period=_BRIEF),
            f"An execution timed out. The schedule takes its work up again. {_STATUS}",
        )
        self._add(
            "DeadLetters",
            dead_letters.metric_approximate_number_of_messages_visible(period=_BRIEF),
            "An event could not be handled, and waits in the queue. Run `eks-teardown doctor`.",
        )
        self._add(
            "NotificationFailed",
            ours("NotificationFailures", _BRIEF),
            f"A message could not be sent. The clean-up itself is unaffected. {_STATUS}",
        )
        # One late or failed run is no alarm.
        hours = max(2, math.ceil(3 * config.schedule / timedelta(hours=1)))
        self._add(
            "ScheduleSilent",
            ours("ScheduleRuns", _HOUR),
            f"The schedule has had no faultless run for {hours} hours, so nothing finds the leaks "
            "that events miss. Run `eks-teardown doctor`.",
            comparison=cloudwatch.ComparisonOperator.LESS_THAN_THRESHOLD,
            periods=hours,
            missing=cloudwatch.TreatMissingData.BREACHING,
        )
        limit = 2 * config.deadline  # by then a second execution has had its time
        self._add(
            "OldLeak",
            ours("OldestLeakAge", _HOUR, "Maximum"),
            f"A leak has stood for more than {format_duration(limit)}. Run `eks-teardown scan`.",
            threshold=limit.total_seconds(),
            missing=cloudwatch.TreatMissingData.IGNORE,  # a silent schedule has cleared nothing
        )

    def allow_publishing(self) -> None:
        """A topic that insists on TLS has a policy of its own, which no longer admits CloudWatch."""
        statement = iam.PolicyStatement(
            principals=[iam.ServicePrincipal("cloudwatch.amazonaws.com")],
            actions=["sns:Publish"],
            resources=[self._topic.topic_arn],
            conditions={"StringEquals": {"aws:SourceAccount": Aws.ACCOUNT_ID}},
        )
        self._topic.add_to_resource_policy(statement)

    def _add(
        self,
        name: str,
        metric: cloudwatch.Metric,
        description: str,
        *,
        threshold: float = 1,
        comparison: cloudwatch.ComparisonOperator = (
            cloudwatch.ComparisonOperator.GREATER_THAN_OR_EQUAL_TO_THRESHOLD
        ),
        periods: int = 1,
        missing: cloudwatch.TreatMissingData = cloudwatch.TreatMissingData.NOT_BREACHING,
    ) -> None:
        alarm = metric.create_alarm(
            self,
            name,
            alarm_description=f"eks-teardown: {description}",
            threshold=threshold,
            comparison_operator=comparison,
            evaluation_periods=periods,
            treat_missing_data=missing,
        )
        alarm.add_alarm_action(actions.SnsAction(self._topic))
        self.all.append(alarm)
