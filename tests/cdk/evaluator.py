"""Asking iam-simulate, which knows every action, the ARNs that it takes and the tags that it sees."""

import json
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.cdk.synthesis import PLACE

ALLOWED = "Allowed"
DENIED = ("ImplicitlyDenied", "ExplicitlyDenied")
WRONG_TYPE = "no.resource.types"


@dataclass(frozen=True)
class Ask:
    role: str
    action: str
    arn: str
    tags: tuple = ()
    via: str = ""
    key: str = ""  # of an item in a table
    owner: str = PLACE.account  # which a bucket's ARN does not say
    changes: tuple = ()  # the actions in a batch of DNS changes

    def as_request(self):
        context = {f"aws:ResourceTag/{key}": value for key, value in self.tags}
        context |= {"aws:CalledVia": [self.via]} if self.via else {}
        context |= {"route53:ChangeResourceRecordSetsActions": list(self.changes)} if self.changes else {}
        context |= {"dynamodb:LeadingKeys": [self.key]} if self.key else {}
        context |= {"s3:ResourceAccount": self.owner} if self.action.startswith("s3:") else {}
        return {
            "role": self.role,
            "action": self.action,
            "arn": self.arn,
            "owner": self.owner,
            "context": context,
        }


_known = {}  # by a role's policies and the ask


def verdicts(policies_of, asks):
    asks = list(asks)
    roles = {role: policies_of(role) for role in {ask.role for ask in asks}}
    known = {role: _known.setdefault(json.dumps(policies), {}) for role, policies in roles.items()}
    if new := [ask for ask in dict.fromkeys(asks) if ask not in known[ask.role]]:
        for ask, verdict in zip(new, _evaluate(roles, new), strict=True):
            known[ask.role][ask] = verdict
    return {ask: known[ask.role][ask] for ask in asks}


def _evaluate(roles, asks):
    question = {"account": PLACE.account, "roles": roles, "requests": [ask.as_request() for ask in asks]}
    print(json.dumps(question), file=_node().stdin, flush=True)
    return json.loads(_node().stdout.readline())


@cache
def _node():
    """One process for all questions. It ends when its input does, with ours."""
    script = Path(__file__).with_name("evaluate.mjs")
    return subprocess.Popen(["node", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
