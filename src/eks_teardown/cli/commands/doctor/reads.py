"""May the deployed roles ask what keeps a resource? They ask only about a leak, so no probe tells."""

from collections.abc import Iterator
from dataclasses import replace

from eks_teardown import deployment as outputs
from eks_teardown.cli.commands.doctor.check import Check, failed, passed, skipped, unless_deleted, warned
from eks_teardown.cli.commands.doctor.parts import Parts
from eks_teardown.cli.commands.doctor.rights import Denial, Question, denials_of
from eks_teardown.config import Config
from eks_teardown.permissions.functions import reads_in_doubt
from eks_teardown.reporting.text import counted

_FUNCTION = "sweep"  # every function that decides has the same reads


def check_reads(parts: Parts, config: Config) -> Iterator[Check]:
    if parts.deployment.outputs.get(outputs.CONFIG_OUTPUT) != outputs.digest_of(config):
        yield skipped("What the roles must read depends on the configuration.", "Pass the deployed one.")
    else:
        yield unless_deleted("A role of the stack", lambda: _verdict(parts, config))


def _verdict(parts: Parts, config: Config) -> Check:
    arns_of: dict[str, list[str]] = {}
    for one in reads_in_doubt(replace(config, clusters=config.clusters[:1]), parts.aws.place):
        for action in () if "aws:ResourceTag" in str(one.get("Condition")) else one["Action"]:
            arns_of.setdefault(
                action, [arn if arn == "*" else arn.replace("*", "any") for arn in one["Resource"]]
            )
    denials: list[Denial] = []
    for action, arns in sorted(arns_of.items()):
        found = list(denials_of(parts, Question(_FUNCTION, action, ()), arns))
        denials += found[:1] if len(found) == len(arns) else []  # it may take only one of these types
    if not denials:
        return passed(
            f"IAM's policy simulator allows {counted(len(arns_of), 'read')} of history, life and use."
        )
    detail = (
        f"IAM's policy simulator denies {', '.join(one.action for one in denials)} to the {_FUNCTION} role."
    )
    if all(one.by_organization for one in denials):
        return warned(detail, "Ask whether a service control policy denies this to the stack's roles.")
    return failed(detail, "Check the role's policies and permissions boundary.")
