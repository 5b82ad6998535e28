"""Placing a hold, and saying what it does and does not protect."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NoReturn

from eks_teardown.cli.commands.hold.cluster import NEVER, Answer, FoundCluster, tell
from eks_teardown.cli.commands.hold.value import fit_for_a_tag, key_for_reason, lasting_value, timed_value
from eks_teardown.cli.output import Output
from eks_teardown.model import NODEGROUP
from eks_teardown.operations.deployed_stack import explained
from eks_teardown.permissions.fence import enforces_hold
from eks_teardown.tags.marks import Tags
from eks_teardown.values.times import format_time

_BEYOND_OUR_REACH = (
    "It does not stop a plain `terraform destroy`, and a `terraform apply` removes the tag unless the "
    "provider's ignore_tags lists it."
)


def place_hold(found: FoundCluster, span: timedelta | None, reason: str, output: Output) -> NoReturn:
    cluster, marks, note = found.resource, found.reader.marks, fit_for_a_tag(reason)
    start = max(found.now, cluster.created or found.now)
    value = timed_value(start + span) if span else lasting_value(note)
    if written := _tags_to_write(found, value, note):
        output.writes_have_begun = True
        with explained("write the hold tag, so this hold is not in place", "cluster"):
            found.reader.aws.call("eks", "tag_resource", resourceArn=cluster.arn, tags=written)
    tags = {**cluster.tags, **written}
    if cluster.leaving:
        tell(found, _too_late(found), output, 1)

    key, longest = max(marks.holds_in(tags).items(), key=lambda pair: found.end_of(pair[1]))
    until, warnings = found.end_of(longest), []
    if until > found.end_of(value):
        warnings.append(f"The longer hold {key}={longest} stays. To shorten it, release the cluster first.")
    if note != reason:
        warnings.append(f'A tag cannot hold every character, so the reason reads "{note}".')
    warnings += _limits(found, tags)
    text = f"{_protection(found, until)} To end the hold, run the command below."
    answer = Answer(reason=text, until=until, warnings=warnings, next_command=found.command("release"))
    tell(found, answer, output)


def _tags_to_write(found: FoundCluster, value: str, note: str) -> dict[str, str]:
    key, tags = found.reader.config.tags.hold, found.resource.tags
    old = tags.get(key)
    # Without a new reason, someone else's is worth more than our stock words.
    stays = old is not None and (found.end_of(old) > found.end_of(value) or (enforces_hold(old) and not note))
    written = {} if stays else {key: value}
    if note and (found.end_of(value) != NEVER or key_for_reason(key) in tags):
        written[key_for_reason(key)] = note
    return written


def _protection(found: FoundCluster, until: datetime) -> str:
    run = found.reader.marks.run_of(found.resource.tags)
    when = "it is released" if until == NEVER else format_time(until)
    return (
        f"{found.resource.id} is held until {when}, with its node groups, all that it stands on and the "
        f"rest of {f'run {run}' if run else 'its run'}. No deployed stack, `run` or `destroy` "
        "will delete them."
    )


def _limits(found: FoundCluster, tags: Tags) -> Iterator[str]:
    if leaving := sorted(group.id for group in found.reader.of(NODEGROUP) if group.leaving):
        yield f"A hold cannot stop a deletion that is under way, as of the node group {', '.join(leaving)}."
    elif found.reader.blind_spots:
        yield "A hold cannot stop a deletion that is under way, and its node groups could not be read."
    if not enforces_hold(tags[found.reader.config.tags.hold]):
        yield "IAM does not enforce a timed hold: only the code does. Leave out --for to have both."
    yield _BEYOND_OUR_REACH


def _too_late(found: FoundCluster) -> Answer:
    reader = found.reader
    return Answer(
        reason=f"{found.resource.id} is already being deleted. A hold cannot stop that, and goes with it.",
        warnings=[
            f"To keep the rest of its run, put the tag {reader.config.tags.hold} on each resource that "
            "matters. Meanwhile, this stops a deployed stack:"
        ],
        next_command=f"eks-teardown pause --region {reader.aws.place.region}",
    )
