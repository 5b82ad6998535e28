"""The authenticator's log: who signed in to a cluster, and the call that searches it."""

import re
from dataclasses import dataclass

from ...cloud import ACCOUNT, Json, Region, Thing
from ...errors import AwsError
from ..log_streams import last_events
from ..logs import LOG_GROUP
from ..registry import answers

_TERM = re.compile(r'(-?)(?:"([^"]+)"|(\w+))(?: +|$)')


@dataclass(frozen=True)
class Visitor:
    caller: str  # `ROLE/SESSION` or `user/NAME`
    username: str = ""  # in Kubernetes
    account: str = ACCOUNT


def sign_in(aws: Region, cluster: Thing, visitor: Visitor, *, granted: bool = True) -> None:
    """One line has the session, and the next the verdict. Only the client's port joins them."""
    setups = cluster.data.get("logging", {}).get("clusterLogging", [])
    is_on = any(setup.get("enabled") and "authenticator" in setup.get("types", []) for setup in setups)
    group = aws.find(LOG_GROUP, f"/aws/eks/{cluster.id}/cluster")
    if cluster.gone or not (is_on and group):
        return
    role, _, session = visitor.caller.partition("/")
    account, is_user = visitor.account, role == "user"
    principal = f"arn:aws:iam::{account}:{visitor.caller if is_user else f'role/{role}'}"
    arn = principal if is_user else f"arn:aws:sts::{account}:assumed-role/{visitor.caller}"
    events = group.memory.setdefault("sign_ins", [])
    request = f'client="127.0.0.1:{32768 + len(events) % 28000}"'
    where, user_id = "method=POST path=/authenticate", "AIDASIMULATED" if is_user else "AROASIMULATED"
    identity = f'accesskeyid=ASIASIMULATED accountid={account} arn="{arn}"'
    verdict = (
        f'level=info msg="access granted" arn="{principal}" {request} groups="[]" {where} '
        f'uid="aws-iam-authenticator:{account}:{user_id}" username="{visitor.username or arn}"'
        if granted
        else f'level=warning msg="access denied" arn="{principal}" {request} error="not mapped" {where}'
    )
    answer = f'level=info msg="STS response" {identity} {request} {where} session={session * (not is_user)}'
    now = aws.now()
    events += (
        {
            "logStreamName": f"authenticator-{int(cluster.made_at.timestamp()):032x}",
            "timestamp": round(now.timestamp() * 1000),
            "message": f'time="{now:%Y-%m-%dT%H:%M:%SZ}" {line}',
        }
        for line in (f"{answer} userid={user_id}", verdict)
    )


@answers("logs")
def filter_log_events(aws: Region, params: Json) -> Json:
    """Only the authenticator's lines have words. A pattern may have terms that must and must not appear."""
    group, pattern = aws.find(LOG_GROUP, params["logGroupName"]), params.get("filterPattern", "")
    if group is None:
        raise AwsError("ResourceNotFoundException", "The specified log group does not exist.")
    if _TERM.sub("", pattern):
        raise AwsError("InvalidParameterException", "Invalid character(s) in term")
    terms = [(bool(minus), quoted or word) for minus, quoted, word in _TERM.findall(pattern)]
    return {
        "events": [
            event
            for event in (*group.memory.get("sign_ins", []), *last_events(aws, group))
            if params.get("startTime", 0) <= event["timestamp"] <= params.get("endTime", event["timestamp"])
            and event["logStreamName"].startswith(params.get("logStreamNamePrefix", ""))
            and all((term in event["message"]) != is_barred for is_barred, term in terms)
        ]
    }
