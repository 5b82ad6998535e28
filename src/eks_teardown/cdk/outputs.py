"""The outputs by which the command line finds the deployment, in our stack or in a user's own."""

from importlib.metadata import version
from typing import TYPE_CHECKING

from aws_cdk import CfnOutput

from eks_teardown import deployment

if TYPE_CHECKING:
    from eks_teardown.cdk.teardown import EksTeardown


def add_outputs(teardown: "EksTeardown") -> None:
    outputs = {
        deployment.STATE_MACHINE_OUTPUT: teardown.state_machine.state_machine_arn,
        deployment.TABLE_OUTPUT: teardown.table.table_name,
        deployment.BUCKET_OUTPUT: teardown.bucket.bucket_name,
        deployment.TOPIC_OUTPUT: teardown.topic.topic_arn,
        deployment.DEAD_LETTERS_OUTPUT: teardown.dead_letters.queue_url,
        deployment.MODE_OUTPUT: teardown.config.mode.value,
        deployment.VERSION_OUTPUT: version("eks-teardown"),
        deployment.CONFIG_OUTPUT: deployment.digest_of(teardown.config),
        deployment.DASHBOARD_OUTPUT: teardown.dashboard.dashboard_name,
        **deployment.keeps_more_by(teardown.config),
    }
    if webhook := teardown.webhook:
        outputs[deployment.WEBHOOK_OUTPUT] = webhook.url
        for sender, secret in webhook.secrets.items():
            outputs[deployment.WEBHOOK_SECRET_OUTPUTS[sender]] = secret.secret_arn
    if teardown.chat_topic:
        outputs[deployment.CHAT_TOPIC_OUTPUT] = teardown.chat_topic.topic_arn
    if teardown.slack_secret:
        outputs[deployment.SLACK_SECRET_OUTPUT] = teardown.slack_secret.secret_arn
    for name, value in outputs.items():
        CfnOutput(teardown, f"{name}Output", key=name, value=value)
