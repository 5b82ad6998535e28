"""The whole deployment, for one account and region."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from aws_cdk import Aws, CfnOutput, Tags
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_s3 as s3
from aws_cdk import aws_secretsmanager as secretsmanager
from aws_cdk import aws_sns as sns
from aws_cdk import aws_sqs as sqs
from aws_cdk import aws_stepfunctions as sfn
from constructs import Construct

from eks_teardown import deployment
from eks_teardown.cdk.alarms import Alarms
from eks_teardown.cdk.backstops import Backstops
from eks_teardown.cdk.code import code_for
from eks_teardown.cdk.dashboard import dashboard
from eks_teardown.cdk.function import Shared
from eks_teardown.cdk.intake import Intake
from eks_teardown.cdk.notifications import Notifications
from eks_teardown.cdk.storage import Storage
from eks_teardown.cdk.table import make_table
from eks_teardown.cdk.trail import Trail
from eks_teardown.cdk.webhook import Webhook
from eks_teardown.cdk.workflow import Workflow
from eks_teardown.config import Config, check_config
from eks_teardown.config_file import load_config
from eks_teardown.deployed import settings
from eks_teardown.permissions.functions import DELETING


class EksTeardown(Construct):
    """Clears leaked EKS clusters in the account and region of its stack.

    Args:
        config: A `Config`, or the path of a `teardown.toml`. A mistake in it raises `BadInput`.
        topic: Where reports go. Default: a new topic.
        permissions_boundary: Set on every role. Default: none.
        tags: Added to every resource that takes tags.
    """

    def __init__(
        self,
        scope: Construct,
        construct_id: str,
        *,
        config: Config | Path | str,
        topic: sns.ITopic | None = None,
        permissions_boundary: iam.IManagedPolicy | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(scope, construct_id)
        self.config = config if isinstance(config, Config) else load_config(Path(config))
        check_config(self.config)  # one built in code has passed no check yet
        deployment.require_scope(self.config)

        storage, notifications = Storage(self), Notifications(self, topic, self.config.notify)
        self.table: dynamodb.ITable = make_table(self)
        environment = {
            settings.TABLE: self.table.table_name,
            settings.BUCKET: storage.bucket.bucket_name,
            settings.TOPIC: notifications.topic.topic_arn,
            **notifications.environment,
            settings.ACCOUNT: Aws.ACCOUNT_ID,
            settings.PARTITION: Aws.PARTITION,
        }
        shared = Shared(self.config, self._code(), environment, self.table.table_arn)
        workflow = Workflow(self, shared, storage, notifications)
        own_roles = [workflow.functions[name].role.role_arn for name in DELETING]
        intake = Intake(self, shared, workflow.machine, own_roles)
        Backstops(self, shared, workflow, intake)
        self.webhook = Webhook(self, shared, intake) if self.config.webhook_senders else None
        if self.config.create_trail:
            Trail(self)

        self.state_machine: sfn.IStateMachine = workflow.machine
        self.bucket: s3.IBucket = storage.bucket
        self.topic: sns.ITopic = notifications.topic
        self.chat_topic: sns.ITopic | None = notifications.chat_topic
        self.slack_secret: secretsmanager.ISecret | None = notifications.slack_secret
        self.dead_letters: sqs.IQueue = intake.dead_letters
        alarms = Alarms(self, self.config, self.state_machine, self.dead_letters, self.topic)
        self.dashboard = dashboard(self, alarms, self.state_machine, self.dead_letters)
        if topic is None:  # a policy on the user's own topic would replace the one that it has
            alarms.allow_publishing()
        self._add_outputs()

        if permissions_boundary:
            iam.PermissionsBoundary.of(self).apply(permissions_boundary)
        for key, value in (tags or {}).items():
            Tags.of(self).add(key, value)

    def _code(self) -> lambda_.Code:
        return code_for(self.config)

    def _add_outputs(self) -> None:
        """The command line finds the deployment by these, in our stack or in a user's own."""
        outputs = {
            deployment.STATE_MACHINE_OUTPUT: self.state_machine.state_machine_arn,
            deployment.TABLE_OUTPUT: self.table.table_name,
            deployment.BUCKET_OUTPUT: self.bucket.bucket_name,
            deployment.TOPIC_OUTPUT: self.topic.topic_arn,
            deployment.DEAD_LETTERS_OUTPUT: self.dead_letters.queue_url,
            deployment.MODE_OUTPUT: self.config.mode.value,
            deployment.VERSION_OUTPUT: version("eks-teardown"),
            deployment.CONFIG_OUTPUT: deployment.digest_of(self.config),
            deployment.DASHBOARD_OUTPUT: self.dashboard.dashboard_name,
            **deployment.keeps_more_by(self.config),
        }
        if webhook := self.webhook:
            outputs[deployment.WEBHOOK_OUTPUT] = webhook.url
            for sender, secret in webhook.secrets.items():
                outputs[deployment.WEBHOOK_SECRET_OUTPUTS[sender]] = secret.secret_arn
        if self.chat_topic:
            outputs[deployment.CHAT_TOPIC_OUTPUT] = self.chat_topic.topic_arn
        if self.slack_secret:
            outputs[deployment.SLACK_SECRET_OUTPUT] = self.slack_secret.secret_arn
        for name, value in outputs.items():
            CfnOutput(self, f"{name}Output", key=name, value=value)
