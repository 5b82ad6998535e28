"""What the stack tells its functions: their environment, and the configuration in their bundle."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from eks_teardown.config import Config
from eks_teardown.documents.serial import from_data
from eks_teardown.values.names import Place

BUCKET = "EKS_TEARDOWN_BUCKET"
TABLE = "EKS_TEARDOWN_TABLE"
TOPIC = "EKS_TEARDOWN_TOPIC"
CHAT_TOPIC = "EKS_TEARDOWN_CHAT_TOPIC"
SLACK_SECRET = "EKS_TEARDOWN_SLACK_SECRET"
ACCOUNT = "EKS_TEARDOWN_ACCOUNT"
PARTITION = "EKS_TEARDOWN_PARTITION"
STATE_MACHINE = "EKS_TEARDOWN_STATE_MACHINE"
OWN_ROLE = "EKS_TEARDOWN_OWN_ROLE"

# A file, because a function's whole environment may hold only 4 KB.
CONFIG_FILE = "config.json"
BUNDLE_ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True, kw_only=True)
class Settings:
    place: Place
    config: Config
    bucket: str
    topic: str
    chat_topic: str = ""
    slack_secret: str = ""  # its ARN
    table: str = ""
    # The machine names its own functions, so they cannot name it in turn, and lack these.
    state_machine: str = ""
    own_role: str = ""  # those that can delete, joined by spaces
    webhook_secrets: Mapping[str, str] = field(default_factory=dict)  # an ARN for each sender


def webhook_secret_variable(sender: str) -> str:
    return f"EKS_TEARDOWN_SECRET_ARN_{sender.upper().replace('-', '_')}"


def read_settings(environment: Mapping[str, str], bundle: Path = BUNDLE_ROOT) -> Settings:
    config = from_data(json.loads((bundle / CONFIG_FILE).read_bytes()), Config)
    secrets = {sender: environment.get(webhook_secret_variable(sender)) for sender in config.webhook_senders}
    return Settings(
        place=Place(environment[ACCOUNT], environment["AWS_REGION"], environment[PARTITION]),
        config=config,
        bucket=environment[BUCKET],
        topic=environment[TOPIC],
        chat_topic=environment.get(CHAT_TOPIC, ""),
        slack_secret=environment.get(SLACK_SECRET, ""),
        table=environment.get(TABLE, ""),
        state_machine=environment.get(STATE_MACHINE, ""),
        own_role=environment.get(OWN_ROLE, ""),
        webhook_secrets={sender: arn for sender, arn in secrets.items() if arn},
    )
