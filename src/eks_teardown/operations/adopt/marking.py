"""Writing the mark, or removing it. Each resource is read again first, as the question may have waited."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from eks_teardown.aws.calls import AWS_ERRORS, explain
from eks_teardown.documents.adoption import Line, Marking
from eks_teardown.model import CLUSTER, Resource, split_ref
from eks_teardown.operations.listener import Listener
from eks_teardown.operations.tagging import Taggable, remove_tag, write_tag
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import split_arn
from eks_teardown.resources.names import KEY, LOG_GROUP
from eks_teardown.resources.reader import Reader
from eks_teardown.resources.registry import kinds

INDEX_PATIENCE, _INDEX_POLL = timedelta(minutes=6), 5


class Changed(Exception):
    """The resource is no longer the one that the user said yes to."""


def line_for(resource: Resource, action: Marking, reason: str) -> Line:
    return Line(
        kind=resource.kind,
        id=resource.id,
        action=action,
        reason=reason,
        label=resource.label,
        arn=resource.arn,
        name_tag=resource.tags.get("Name") or resource.unique_name,
        data=resource.data,
        hourly_cost=resource.hourly_cost,
    )


def mark(reader: Reader, resource: Resource) -> Marking:
    fresh = as_it_is_now(reader, resource)
    if fresh is None:
        return Marking.GONE
    write_tag(reader.aws, _taggable(reader, resource), reader.config.tags.mark, reader.cluster)
    return Marking.MARKED


def unmark(reader: Reader, resource: Resource) -> Marking:
    remove_tag(reader.aws, _taggable(reader, resource), reader.config.tags.mark)
    return Marking.UNMARKED


def as_it_is_now(reader: Reader, resource: Resource) -> Resource | None:
    """Raises `Changed`. A type that we never delete has no read of its own."""
    if resource.kind not in kinds():
        return resource
    fresh, key = reader.afresh().read(resource.ref), reader.config.tags.mark
    if fresh is None or fresh.spent:
        return None
    if fresh.pin and resource.pin and fresh.pin != resource.pin and not fresh.redated_by:
        raise Changed("another of its name has taken its place")
    if hold := reader.marks.hold_on(fresh.tags, reader.now, fresh.created):
        raise Changed(f"it is now {hold}")
    if fresh.tags.get(key, reader.cluster) != reader.cluster:
        raise Changed(f"it now has another mark, {key}={fresh.tags[key]}")
    if fresh.kind == CLUSTER and fresh.protected:
        raise Changed(f"it now has {fresh.protected}")
    return fresh


def write_each(
    reader: Reader, todo: Sequence[tuple[Resource, Line]], write: Callable[[Reader, Resource], Marking]
) -> Iterator[Line]:
    """Yields each line as it ends, and stops after the first that fails."""
    for resource, line in todo:
        try:
            yield replace(line, action=write(reader, resource))
        except (Changed, *AWS_ERRORS) as error:
            cause = str(error) if isinstance(error, Changed) else explain(error)
            yield replace(line, action=Marking.FAILED, reason=cause)
            return


def wait_for_the_index(reader: Reader, marked: Sequence[Resource], listener: Listener) -> list[Resource]:
    """Some kinds are found only through the tag index, which lags. Returns those that it still lacks."""
    clock, awaited = reader.aws.clock, [one for one in marked if _is_found_by_the_index(one)]
    until, has_told = clock.now() + INDEX_PATIENCE, False
    while awaited:
        with suppress(*AWS_ERRORS):
            fresh, home = reader.afresh(), reader.aws.place.home_region
            listed = {arn.removesuffix(":*") for arn in fresh.hints()}
            listed.update(fresh.hints(home) if any(one.is_global for one in awaited) else ())
            awaited = [one for one in awaited if one.arn not in listed]
        if not awaited or clock.now() >= until:
            break
        if not has_told:
            listener.say("Waiting until AWS's tag index lists the marks, as a teardown looks there.")
        has_told = True
        clock.sleep(_INDEX_POLL)
    return awaited


def _is_found_by_the_index(resource: Resource) -> bool:
    kind = kinds().get(resource.kind)
    return kind is None or (
        kind.in_tag_index and (isinstance(kind, Indexed) or kind.name in (KEY, LOG_GROUP))
    )


def _taggable(reader: Reader, resource: Resource) -> Taggable:
    is_ec2s = split_ref(resource.ref)[0].startswith("ec2:")
    ec2_id = split_arn(resource.arn)[1] if is_ec2s else ""
    return Taggable(resource.kind, resource.id, resource.arn, reader.aws.place, ec2_id)
