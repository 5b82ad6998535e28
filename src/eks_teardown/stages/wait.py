"""Look again: a cheap read of just what we wait for, between waits."""

from dataclasses import replace

from eks_teardown.aws import AWS_ERRORS
from eks_teardown.model import Resource
from eks_teardown.policy.case import entry_key
from eks_teardown.record import Record, Watch
from eks_teardown.resources.reader import Reader
from eks_teardown.stages.context import Context
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.stages.step import note, stage, take_triggers, time_is_up

# Up to this many seconds into a deletion, this gap. In public logs, few end early and most by 10 min.
_GAPS = {
    Stage.NODEGROUPS: ((10, 10), (150, 35), (600, 9)),
    Stage.CLUSTER: ((10, 10), (80, 35), (600, 17)),
    Stage.SWEEP: ((120, 5), (600, 10)),
}
_LONG_GAP = 30.0
_READ_ALL_EVERY = 6


def begin_wait(context: Context, record: Record, cursor: Cursor, watch: Watch) -> Cursor:
    if record.watch and (record.watch.stage, record.watch.about) == (watch.stage, watch.about):
        watch.since = record.watch.since
    record.watch = watch
    note(context, record, Stage(watch.stage), f"wait for {watch.about}")
    return _wait(context, record, cursor, watch)


@stage
def look_again(context: Context, record: Record, cursor: Cursor) -> Cursor:
    watch = record.watch
    assert watch is not None  # only begin_wait leads here
    resume = replace(cursor, next=Stage(watch.stage))
    watch.polls += 1
    if (
        take_triggers(context, record)
        or time_is_up(context, record, cursor)
        or context.clock.now() >= watch.until
    ):
        return resume
    if watch.braked:
        return _wait(context, record, cursor, watch) if context.desk.brake(record) else resume
    try:
        if _something_changed(Reader(context.aws, context.config, record), watch):
            return resume
    except AWS_ERRORS:
        return resume  # a full look says what could not be seen
    if watch.then and not watch.things:
        return replace(cursor, next=Stage(watch.then))
    return _wait(context, record, cursor, watch)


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
        elif watch.then and watch.polls % _READ_ALL_EVERY:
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
    now = context.clock.now()
    waited = (now - watch.since).total_seconds()
    usual = next((gap for limit, gap in _GAPS.get(Stage(watch.stage), ()) if waited < limit), _LONG_GAP)
    gap = context.poll if context.poll is not None else watch.gap or usual
    ends = [end for end in (watch.until, record.deadline) if end > now]
    gap = min([gap, *((end - now).total_seconds() for end in ends)])
    return replace(cursor, next=Stage.WAIT, wait=gap, waiting_for=watch.about)
