"""One check's answer. A check that could not be made is no pass."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import AWS_ERRORS, Aws, code_of, explain, is_denied, is_gone
from eks_teardown.errors import BadInput

DEPLOY = "npx cdk deploy --all"  # `stack.with_its_own_fix` replaces it for a stack that CDK did not deploy
# CloudFormation does not notice what was deleted behind its back.
REBUILD = "Destroy this stack with the tool that deployed it, and deploy it again. The reports stay."


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"  # it works, within a limit that may matter
    FAILED = "failed"
    UNKNOWN = "unknown"
    SKIPPED = "skipped"  # an optional check that was not made. It fails nothing


@dataclass(frozen=True, kw_only=True)
class Check:
    region: str = ""  # empty: it is about the configuration, and so every region
    name: str = ""
    status: Status
    detail: str
    fix: str = ""
    command: str = ""


def passed(detail: str) -> Check:
    return Check(status=Status.OK, detail=detail)


def warned(detail: str, fix: str, command: str = "") -> Check:
    return Check(status=Status.WARNING, detail=detail, fix=fix, command=command)


def failed(detail: str, fix: str, command: str = "") -> Check:
    return Check(status=Status.FAILED, detail=detail, fix=fix, command=command)


def unknown(detail: str, fix: str, command: str = "") -> Check:
    return Check(status=Status.UNKNOWN, detail=detail, fix=fix, command=command)


def skipped(detail: str, fix: str) -> Check:
    return Check(status=Status.SKIPPED, detail=detail, fix=fix)


def unreadable(error: Exception) -> Check:
    if isinstance(error, ClientError) and is_denied(error):
        return unknown(explain(error), f"Run doctor with credentials that may call {error.operation_name}.")
    return unknown(explain(error), "Run doctor again once that call works.")


def made(name: str, region: str, checks: Callable[[], Iterable[Check]]) -> list[Check]:
    """A call that fails ends these checks, and no others."""
    found: list[Check] = []
    try:
        for check in checks():
            found.append(check)
    except (BadInput, *AWS_ERRORS) as error:
        found.append(unreadable(error))
    return [replace(check, name=name, region=region) for check in found]


def optional(checks: Callable[[], Iterable[Check]]) -> Callable[[], Iterator[Check]]:
    """For checks that need more rights than the others. A denial skips them."""

    def unless_denied() -> Iterator[Check]:
        try:
            yield from checks()
        except (BadInput, ClientError) as error:
            cause = error.__context__ if isinstance(error, BadInput) else error
            if not (isinstance(cause, ClientError) and is_denied(cause)):
                raise
            yield replace(unreadable(cause), status=Status.SKIPPED)

    return unless_denied


def of_part(what: str, check: Callable[[], Check]) -> Check:
    """For one part of the stack, which must exist. A call that fails ends only this check."""
    try:
        return unless_deleted(what, check)
    except AWS_ERRORS as error:
        return unreadable(error)


def unless_deleted(what: str, check: Callable[[], Check]) -> Check:
    try:
        return check()
    except ClientError as error:
        if is_gone(error) or code_of(error).endswith(("NonExistentQueue", "DoesNotExist")):
            return failed(f"{what} has been deleted.", REBUILD)
        raise


def aws_command(aws: Aws, *words: str) -> str:
    return shlex.join(["aws", *words, "--region", aws.place.region])
