"""IAM's policy simulator, for a role's own policies and boundary. What it cannot evaluate is an error."""

import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from ...cloud import Json, Region, Thing
from ...errors import AwsError
from ..registry import answers
from .entities import POLICY, ROLE

iam = answers("iam")
Context = dict[str, list[str]]  # by key, in lower case
WORST_FIRST = ("explicitDeny", "implicitDeny", "allowed")
UNDERSTOOD = {"Sid", "Effect", "Action", "Resource", "Condition"}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_like(value: str, pattern: str) -> bool:
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), value, re.DOTALL))


COMPARISONS: dict[str, Callable[[str, str], bool]] = {"StringEquals": str.__eq__, "StringLike": _is_like}


def _holds(operator: str, given: list[str], wanted: list[str]) -> bool:
    if operator == "Null":
        return str(not given).lower() in wanted
    quantifier, _, name = operator.rpartition(":")
    is_negated, compare = "Not" in name, COMPARISONS.get(name.replace("Not", ""))
    if compare is None:
        raise AwsError("NotSimulated", f"The simulator has no condition {operator}.")
    met = [any(compare(value, one) for one in wanted) != is_negated for value in given]
    # A missing key meets a negated condition and ForAllValues, and no other.
    return all(met) if quantifier == "ForAllValues" or (is_negated and not quantifier) else any(met)


def _applies(statement: Json, action: str, arn: str, context: Context) -> bool:
    if unknown := statement.keys() - UNDERSTOOD:
        raise AwsError("NotSimulated", f"The simulator does not evaluate {min(unknown)}.")
    return (
        any(_is_like(action.lower(), pattern.lower()) for pattern in _listed(statement["Action"]))
        and any(_is_like(arn, pattern) for pattern in _listed(statement["Resource"]))
        and all(
            _holds(operator, context.get(key.lower(), []), _listed(wanted))
            for operator, keys in statement.get("Condition", {}).items()
            for key, wanted in keys.items()
        )
    )


def _decision(statements: list[Json], action: str, arn: str, context: Context) -> str:
    effects = {one["Effect"] for one in statements if _applies(one, action, arn, context)}
    return "explicitDeny" if "Deny" in effects else "allowed" if effects else "implicitDeny"


def _limits_of(aws: Region, role: Thing) -> list[list[Json]]:
    """Sets of statements, each of which must allow a call."""

    def managed(arn: str) -> str:
        policy = POLICY.get(aws, {"PolicyArn": arn})
        return str(policy.notes["versions"][policy.data["DefaultVersionId"]])

    limits = [[*role.notes["inline"].values(), *map(managed, role.notes["attached"])]]
    if boundary := role.data.get("PermissionsBoundary"):
        limits.append([managed(boundary["PermissionsBoundaryArn"])])
    return [
        [one for text in texts for one in _listed(json.loads(unquote(text))["Statement"])] for texts in limits
    ]


@iam
def simulate_principal_policy(aws: Region, params: Json) -> Json:
    """One result for each action. Its decision is the worst of its resources'."""
    limits = _limits_of(aws, ROLE.get(aws, {"RoleName": params["PolicySourceArn"].rpartition("/")[2]}))
    context = {
        one["ContextKeyName"].lower(): one["ContextKeyValues"] for one in params.get("ContextEntries", ())
    }

    def result(action: str) -> Json:
        decisions = {
            arn: min((_decision(one, action, arn, context) for one in limits), key=WORST_FIRST.index)
            for arn in params.get("ResourceArns", ["*"])
        }
        return {
            "EvalActionName": action,
            "EvalResourceName": "*",
            "EvalDecision": min(decisions.values(), key=WORST_FIRST.index),
            "ResourceSpecificResults": [
                {"EvalResourceName": arn, "EvalResourceDecision": one} for arn, one in decisions.items()
            ],
        }

    return {"EvaluationResults": [result(action) for action in params["ActionNames"]]}
