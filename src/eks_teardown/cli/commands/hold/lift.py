"""Removing a cluster's hold."""

from typing import NoReturn

from eks_teardown.cli.commands.hold.cluster import Answer, FoundCluster, tell
from eks_teardown.cli.commands.hold.value import key_for_reason
from eks_teardown.cli.output import Output
from eks_teardown.operations.deployed_stack import explained
from eks_teardown.policy.facts.expiry import why_expired


def lift_hold(found: FoundCluster, output: Output) -> NoReturn:
    cluster, reader = found.resource, found.reader
    holds = reader.marks.holds_in(cluster.tags)
    if keys := [*holds, *({key_for_reason(reader.config.tags.hold)} & set(cluster.tags))]:
        output.writes_have_begun = True
        with explained("remove the hold tag", "cluster"):
            reader.aws.call("eks", "untag_resource", resourceArn=cluster.arn, tagKeys=keys)
    removed = ", ".join(f"{key}={value}" for key, value in holds.items())
    reason = f"{cluster.id} is released: removed {removed}." if holds else f"{cluster.id} was not held."
    warnings = []
    if why := why_expired(
        reader.marks, cluster.tags, cluster.created, cluster.created, reader.config, found.now
    ):
        warnings.append(f"A deployed stack may now delete it, as {why}.")
    reason += " A hold on any other resource of its run stays, and a plan names it."
    tell(found, Answer(reason=reason, warnings=warnings, next_command=found.command("plan")), output)
