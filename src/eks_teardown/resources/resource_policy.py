"""Whom a resource's own policy lets in: other accounts, and the sources that a service acts for."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from eks_teardown.model import User, ref
from eks_teardown.resources.kind import Item
from eks_teardown.resources.lookup import Lookup

PUBLIC = ref("general", "public")
_LETS_IN = "its policy lets in"
_ACCOUNT = re.compile(r"(?:arn:[\w-]+:(?:iam|sts)::)?([0-9]{12})(?::.*)?")
_ACCOUNT_KEYS = ("aws:principalaccount", "aws:sourceaccount", "aws:sourceowner")
_API = re.compile(r"arn:(?P<partition>[\w-]+):execute-api:(?P<region>[\w-]+):[0-9]{12}:(?P<id>\w+)(?:/.*)?")


def admitted_by(policy: str | None, reader: Lookup, how: str = _LETS_IN) -> Iterator[User]:
    """A role of this account is left out: a right that the root gave it shows no use. So is a wildcard."""
    for statement in _each(json.loads(policy or "{}").get("Statement")):
        # The bucket of a load balancer's logs admits an account of AWS's own.
        if statement.get("Effect") != "Allow" or _is_for_aws_logs(statement):
            continue
        principal = statement.get("Principal")
        principals = _each(principal.get("AWS")) if isinstance(principal, dict) else []
        for account in map(_ACCOUNT.fullmatch, (*principals, *_required(statement, *_ACCOUNT_KEYS))):
            if account and account[1] != reader.aws.place.account:
                yield User(ref("account", account[1]), how)
        for source in map(_owner_of, _required(statement, "aws:sourcearn")):
            if source.startswith("arn:") and not set(source) & set("*?$"):
                yield User(source, how, is_loose=True)


def admitted_unnamed(policy: str | None, reader: Lookup) -> Iterator[User]:
    """Yields those whom `admitted_by` may pass over: everyone, and whoever acts for no source we can ask."""
    for statement in _each(json.loads(policy or "{}").get("Statement")):
        sources = _required(statement, "aws:sourcearn")
        is_named = sources and not set("".join(map(_owner_of, sources))) & set("*?$")
        if statement.get("Effect") != "Allow" or (is_named and not _is_for_aws_logs(statement)):
            continue
        principal = statement.get("Principal", "*")  # NotPrincipal admits all the rest
        groups = principal.values() if isinstance(principal, dict) else [principal]
        for name in (name for group in groups for name in _each(group)):
            account = _ACCOUNT.fullmatch(name)
            if not (account and account[1] == reader.aws.place.account):
                yield User(PUBLIC if name == "*" else ref("principal", name), _LETS_IN)


def shared_with(accounts: Iterable[str]) -> Iterator[User]:
    """A snapshot has a list in place of a policy."""
    for account in accounts:
        yield User(PUBLIC if account == "all" else ref("account", account), "it is shared with")


def _is_for_aws_logs(statement: Item) -> bool:
    return any("/AWSLogs/" in resource for resource in _each(statement.get("Resource")))


def _required(statement: Item, *keys: str) -> list[str]:
    tests = (test for operator, test in statement.get("Condition", {}).items() if "Not" not in operator)
    given = (values for test in tests for key, values in test.items() if key.lower() in keys)
    return [str(value) for values in given for value in _each(values)]


def _owner_of(source: str) -> str:
    """Returns the ARN that bears its tags. A permission names an API by its routes."""
    if api := _API.fullmatch(source):
        return "arn:{partition}:apigateway:{region}::/apis/{id}".format(**api.groupdict())
    return source.removesuffix(":*") if ":log-group:" in source else source


def _each(one_or_many: Any) -> list[Any]:
    return one_or_many if isinstance(one_or_many, list) else [one_or_many] if one_or_many else []
