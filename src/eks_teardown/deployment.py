"""What may be deployed, and how the command line finds it again."""

import json

from eks_teardown.config import Config
from eks_teardown.documents.serial import short_digest, to_data
from eks_teardown.errors import BadInput
from eks_teardown.model import DataClass

STACK_NAME = "eks-teardown"
STACK_SET_PREFIX = "StackSet-"  # StackSets calls each stack StackSet-NAME-UUID
DESCRIPTION = "Clears the EKS clusters that failed CI runs leak"
CONSTRUCT_ID = "Teardown"  # it starts each logical id, so another would replace the table and the bucket
OWN_TAG = "eks-teardown:own"  # on the table, which has another name in an app of the user's

# The event that ends every execution. No rule of ours may match it.
OUTCOME_SOURCE = "eks-teardown.outcome"
OUTCOME_DETAIL_TYPE = "Teardown Ended"
NOTICE_DETAIL_TYPE = "Teardown Due"  # from the same source, before a standing cluster is deleted

# The stack's outputs.
STATE_MACHINE_OUTPUT = "StateMachineArn"
BUCKET_OUTPUT = "BucketName"
TABLE_OUTPUT = "TableName"
TOPIC_OUTPUT = "TopicArn"
CHAT_TOPIC_OUTPUT = "ChatTopicArn"  # only with notify.amazon_q
SLACK_SECRET_OUTPUT = "SlackSecretArn"  # only with notify.slack
DEAD_LETTERS_OUTPUT = "DeadLetterQueueUrl"
MODE_OUTPUT = "Mode"
VERSION_OUTPUT = "Version"
CONFIG_OUTPUT = "ConfigDigest"
KEEPS_MORE_OUTPUT = "KeepsMoreBy"  # only if a setting keeps what the defaults would delete
EXPORTED_OUTPUT = "Exported"  # only if `export` wrote the template
DASHBOARD_OUTPUT = "DashboardName"
WEBHOOK_OUTPUT = "WebhookUrl"  # only with a sender. Its route is this, then /SENDER
WEBHOOK_SECRET_OUTPUTS = {
    "github": "WebhookSecretArnGithub",
    "gitlab": "WebhookSecretArnGitlab",
    "buildkite": "WebhookSecretArnBuildkite",
    "run-over": "WebhookSecretArnRunOver",
}

# A file that does not set these has the digest that it had before they existed.
_LATER_KEYS = ("delete_data", "bucket_names", "final_snapshot", "strict_fence", "accept", "dns_zones")


def digest_of(config: Config) -> str:
    """Tells `doctor` whether the file has changed since it was deployed."""
    settings = {key: value for key, value in to_data(config).items() if value or key not in _LATER_KEYS}
    return short_digest(json.dumps(settings, sort_keys=True))


def keeps_more_by(config: Config) -> dict[str, str]:
    """The output that stops a `check --clear` with no configuration from deleting what the stack keeps."""
    default = Config()
    limits = (config.max_runtime, *(pipeline.max_runtime for pipeline in config.pipelines))
    keeps = {
        "max_runtime": any(limit and limit > default.max_runtime for limit in limits),
        "keep_logs": config.keep_logs,
        "accept": bool(config.accept),
        "tags": config.tags != default.tags,
    }
    return {KEEPS_MORE_OUTPUT: ", ".join(key for key in keeps if keeps[key])} if any(keeps.values()) else {}


def require_scope(config: Config) -> None:
    """The command line works without a scope. A deployment does not, nor does an IAM policy."""
    if not config.clusters:
        raise BadInput('clusters: it is missing. Name your test clusters, as in clusters = ["aws-test-*"].')
    if config.deletes(DataClass.BUCKETS) and not config.bucket_names:
        raise BadInput(
            "bucket_names: it is missing, and IAM can fence buckets only by name. "
            'Name your test buckets, as in bucket_names = ["aws-test-*"], or leave the class buckets out.'
        )


def require_regions(config: Config) -> None:
    if not config.regions:
        raise BadInput('regions: it is missing. Say where to deploy, as in regions = ["us-east-1"].')
