"""The ways in which an outcome or a notice is told. Each sends one message, or raises."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from eks_teardown.deployed.notify import slack
from eks_teardown.deployed.notify.slack import NotDelivered
from eks_teardown.deployed.runtime import Runtime
from eks_teardown.deployed.telemetry import Json
from eks_teardown.deployment import NOTICE_DETAIL_TYPE, OUTCOME_DETAIL_TYPE, OUTCOME_SOURCE
from eks_teardown.documents.report import Report
from eks_teardown.model import Outcome
from eks_teardown.reporting.chat import amazon_q_message, slack_message
from eks_teardown.reporting.plain import subject_of, text_of

TOPIC = "the topic"  # the one channel that every stack has

# A plan is no success: in `observe` it tells of a leak that nobody has cleared.
_SUCCESSES = (Outcome.CLEAN, Outcome.UNBLOCKED, Outcome.NOT_FOUND)


@dataclass(frozen=True)
class Parcel:
    report: Report
    summary: Json  # the report, cut to fit
    address: str  # of the stored JSON; empty if it could not be stored
    page: str  # of the stored HTML, likewise


Channel = Callable[[Runtime, Parcel], None]


def channels_for(runtime: Runtime, report: Report, announce: bool) -> dict[str, Channel]:
    """Returns the channels that people read, by name."""
    settings, channels = runtime.settings, dict[str, Channel]()
    is_success = report.outcome in _SUCCESSES and not report.reminders
    if announce and not (settings.config.notify.mute_successes and is_success):
        channels[TOPIC] = _email
        if settings.chat_topic:
            channels["the chat topic"] = _amazon_q
        if settings.slack_secret:
            channels["Slack"] = _slack
    return channels


def _email(runtime: Runtime, parcel: Parcel) -> None:
    subject, text = subject_of(parcel.report), text_of(parcel.report, parcel.address, parcel.page)
    runtime.context.aws.call("sns", "publish", TopicArn=runtime.settings.topic, Subject=subject, Message=text)


def _amazon_q(runtime: Runtime, parcel: Parcel) -> None:
    message = json.dumps(amazon_q_message(parcel.report, parcel.page))
    runtime.context.aws.call("sns", "publish", TopicArn=runtime.settings.chat_topic, Message=message)


def _slack(runtime: Runtime, parcel: Parcel) -> None:
    context = runtime.context
    secret = context.aws.call("secretsmanager", "get_secret_value", SecretId=runtime.settings.slack_secret)
    slack.post(secret.get("SecretString", ""), slack_message(parcel.report, parcel.page), context.clock)


def _event(runtime: Runtime, parcel: Parcel) -> None:
    entry = {
        "Source": OUTCOME_SOURCE,
        "DetailType": NOTICE_DETAIL_TYPE if parcel.report.due else OUTCOME_DETAIL_TYPE,
        "Resources": [parcel.report.execution],
        "Detail": json.dumps(parcel.summary),
    }
    reply = runtime.context.aws.call("events", "put_events", Entries=[entry])
    if reply.get("FailedEntryCount"):  # the call itself succeeds
        raise NotDelivered(f"PutEvents answered {reply['Entries'][0].get('ErrorCode')}.")


FOR_PROGRAMS: dict[str, Channel] = {"EventBridge": _event}  # nothing mutes it
