"""A cheap read of just what we wait for, between waits."""

from dataclasses import replace

from eks_teardown.aws.calls import AWS_ERRORS
from eks_teardown.documents.record import Record, Watch
from eks_teardown.model import Resource
from eks_teardown.policy.case import entry_key
from eks_teardown.resources.reader import Reader
from eks_teardown.stages.context import Context
from eks_teardown.stages.cursor import Cursor, Poll, Stage
from eks_teardown.stages.poll import READ_ALL_EVERY, poll_for, quiet_poll, resume, waiting
from eks_teardown.stages.step import note, stage, take_triggers, time_is_up


def begin_wait(context: Context, record: Record, cursor: Cursor, watch: Watch) -> Cursor:
    if record.watch and (record.watch.stage, record.watch.about) == (watch.stage, watch.about):
        watch.since = record.watch.since
    record.watch = watch
    note(context, record, Stage(watch.stage), f"wait for {watch.about}")
    return _wait(context, record, cursor, watch)


def look_again(context: Context, cursor: Cursor) -> Cursor:
    return (cursor.poll and quiet_poll(context, cursor, cursor.poll)) or _poll_with_record(context, cursor)


@stage
def _poll_with_record(context: Context, record: Record, cursor: Cursor) -> Cursor:
    watch = record.watch
    assert watch is not None  # only begin_wait leads here
    if cursor.poll:
        _catch_up(record, watch, cursor.poll)
    cursor = replace(cursor, poll=None)
    back = resume(cursor, watch, context.clock.now())
    watch.polls += 1
    if (
        take_triggers(context, record)
        or time_is_up(context, record, cursor)
        or context.clock.now() >= watch.until
    ):
        return back
    if watch.braked:
        return _wait(context, record, cursor, watch) if context.coordinator.brake(record) else back
    try:
        if _something_changed(Reader(context.aws, context.config, record), watch):
            return resume(cursor, watch, context.clock.now(), changed=True)
    except AWS_ERRORS:
        return back  # a full read says what could not be seen
    if watch.then and not watch.things:
        return replace(cursor, next=Stage(watch.then))
    return _wait(context, record, cursor, watch)


def _catch_up(record: Record, watch: Watch, poll: Poll) -> None:
    """Take in what the polls that had no record saw."""
    seen = {one.ref: one.seen for one in poll.awaited}
    watch.polls, watch.things = (
        poll.watch.polls,
        [resource for resource in watch.things if resource.ref in seen],
    )
    for entry in record.entries.values():
        if seen.get(entry.ref):
            entry.doubts = 0


def _something_changed(reader: Reader, watch: Watch) -> bool:
    """Drops from the watch what has gone."""
    for before in list(watch.things):
        fresh = reader.read(before.ref)
        if fresh is None or fresh.spent:
            if not watch.then:
                return True
            watch.things.remove(before)
        elif not _still_waiting(reader, before, fresh):
            return True
        elif watch.then and watch.polls % READ_ALL_EVERY:
            break  # all must go, so one that has not is answer enough
    return any(reader.read(reference) for reference in watch.absent)


def _still_waiting(reader: Reader, before: Resource, fresh: Resource) -> bool:
    if (fresh.pin, fresh.tags) != (before.pin, before.tags):
        return False
    entry = reader.record.entries.get(entry_key(fresh, reader.marks))
    if entry and entry.requested and not fresh.leaving:
        entry.doubts = max(entry.doubts - 1, 0)
        return entry.doubts > 0
    if entry and entry.requested:
        entry.doubts = 0
        return True
    return (fresh.status, fresh.lingers) == (before.status, before.lingers)


def _wait(context: Context, record: Record, cursor: Cursor, watch: Watch) -> Cursor:
    return waiting(context, replace(cursor, poll=poll_for(context, record, watch)), watch, record.deadline)
