"""Would the refused DeleteCluster calls that this account has really seen start an execution?"""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from eks_teardown.aws.calls import Aws
from eks_teardown.aws.history import calls_to_eks
from eks_teardown.cli.commands.doctor.check import (
    DEPLOY,
    REBUILD,
    Check,
    aws_command,
    failed,
    passed,
    unless_deleted,
)
from eks_teardown.cli.commands.doctor.parts import Parts
from eks_teardown.errors import BadInput
from eks_teardown.reporting.text import counted
from eks_teardown.triggers import refused_delete
from eks_teardown.triggers.notice import Ignored
from eks_teardown.triggers.payload import text_at

Record = dict[str, Any]

_MOST_TESTED = 5
# Wider than the rule, or a refusal that AWS records in another way would never be tested.
_REFUSAL = re.compile(r"InUse|\bCluster has .* attached")
_REPORT = "Report it to this project, with the record that this shows."


def check_trigger(parts: Parts) -> Iterator[Check]:
    rules = [rule for logical, rule in parts.of_type("Events::Rule").items() if "RefusedDelete" in logical]
    if rules:
        yield unless_deleted(f"The rule {rules[0]}", lambda: _against_history(parts, rules[0]))
    else:
        yield failed("The stack has no rule for a refused DeleteCluster.", "Deploy it again.", DEPLOY)


def _against_history(parts: Parts, rule: str) -> Check:
    aws, own_roles = parts.aws, set(parts.of_type("IAM::Role").values())
    calls = calls_to_eks(aws, "DeleteCluster")
    refusals = (record for record in calls if _is_refusal(record) and _role_of(record) not in own_roles)
    records = list(islice(refusals, _MOST_TESTED))
    if not records:
        return passed("CloudTrail has no recent refused DeleteCluster to test the rule against.")
    pattern = aws.call("events", "describe_rule", Name=rule).get("EventPattern")
    if not pattern:
        return failed(f"The rule {rule} has no event pattern.", REBUILD)
    for record in records:
        event = as_delivered(record, aws)
        what = f"the DeleteCluster that was refused at {event['time']}"
        attribute = f"AttributeKey=EventId,AttributeValue={event['id']}"
        show = aws_command(aws, "cloudtrail", "lookup-events", "--lookup-attributes", attribute)
        if why := why_unread(event):
            return failed(f"eks-teardown cannot use {what}. {why}", _REPORT, show)
        if not aws.call("events", "test_event_pattern", EventPattern=pattern, Event=json.dumps(event))[
            "Result"
        ]:
            fix = f"If someone edited the rule, restore its pattern. If not: {_REPORT}"
            return failed(f"The rule {rule} does not match {what}.", fix, show)
    return passed(
        f"The rule matches, and eks-teardown reads, {counted(len(records), 'refused DeleteCluster call')} "
        "from CloudTrail's history."
    )


def as_delivered(record: Record, aws: Aws) -> Record:
    """With the fields that EventBridge adds, which TestEventPattern demands."""
    return refused_delete.in_envelope(record) | {
        "id": text_at(record, "eventID"),
        "time": text_at(record, "eventTime"),
        "account": aws.place.account,
        "region": aws.place.region,
        "resources": [],
    }


def why_unread(event: Record) -> str:
    try:
        found = refused_delete.read(event, own_roles=())
    except BadInput as error:
        return str(error)
    if isinstance(found, Ignored):
        return f"Its error code is {text_at(event, 'detail', 'errorCode') or 'missing'}."
    return ""


def _is_refusal(record: Record) -> bool:
    fields = (("errorCode",), ("errorMessage",), ("responseElements", "message"))
    return any(_REFUSAL.search(text_at(record, *path)) for path in fields)


def _role_of(record: Record) -> str:
    return text_at(record, "userIdentity", "sessionContext", "sessionIssuer", "arn").rpartition("/")[2]
