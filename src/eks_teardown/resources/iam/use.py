"""Who may assume a role, and who last did."""

from collections.abc import Iterator
from typing import Any

from eks_teardown.aws.history import Question
from eks_teardown.evidence import Use, use_shown_by
from eks_teardown.model import Resource
from eks_teardown.resources.kind import Item
from eks_teardown.resources.lookup import Lookup

# We list all that these services run in the region, so their use of a role tells nothing new.
_SEEN = ("eks", "eks-fargate-pods", "ec2", "lambda", "vpc-flow-logs", "rds", "autoscaling", "events")


def is_of_eks(issuer: str) -> bool:
    return issuer.startswith(("oidc.eks.", "oidc-eks."))


def has_unseen_users(trust: Item) -> bool:
    """Returns True if it trusts more than clusters, their pods and the services whose resources we read."""
    return not all(_is_seen(sort, name) for sort, name in _principals(trust))


def last_use_of(role: Resource, reader: Lookup) -> Use | None:
    question = Question("ResourceName", role.arn, since=role.created, uses=("AssumeRole",))
    return use_shown_by(role.facts.get("last_used"), reader.recall(question) if role.has_unseen_users else ())


def _is_seen(sort: str, name: str) -> bool:
    if sort == "Service":
        return name.partition(".amazonaws.")[0].rpartition(".")[2] in _SEEN
    return sort == "Federated" and is_of_eks(name.partition(":oidc-provider/")[2])


def _principals(trust: Item) -> Iterator[tuple[str, str]]:
    for statement in _listed(trust.get("Statement", [])):
        principal = statement.get("Principal", "*") if statement.get("Effect") == "Allow" else {}
        for sort, names in (principal if isinstance(principal, dict) else {"AWS": principal}).items():
            yield from ((sort, name) for name in _listed(names))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
