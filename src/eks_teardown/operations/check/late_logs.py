"""A job that follows a destroy at once must outwait the log group that EKS may yet create again."""

from contextlib import suppress
from datetime import datetime, timedelta

from eks_teardown.aws.calls import AWS_ERRORS
from eks_teardown.errors import BadInput
from eks_teardown.model import CLUSTER, ref
from eks_teardown.operations.check.wait import Check
from eks_teardown.resources.eks.cluster import log_groups_of
from eks_teardown.resources.names import KEY, LOG_GROUP
from eks_teardown.resources.reader import Reader
from eks_teardown.values.times import format_time

_GAP = 45.0
_DAY = timedelta(days=1)


def end_of_watch(check: Check, reader: Reader) -> datetime | None:
    """A cluster's key goes just after it, and waits whole days. So its date tells when, with no history."""
    group = log_groups_of(reader.cluster)[0]
    is_asked_for = not check.plan or any(one.name == group for one in check.plan.names)
    if reader.config.keep_logs or not is_asked_for or reader.of(CLUSTER):
        return None
    keys = (key for key in reader.of(KEY) if key.created and reader.may_be_ours(key))
    newest = max(keys, key=lambda key: key.created or reader.now, default=None)
    if not (newest and (goes := newest.facts.get("goes"))):
        return None
    scheduled: datetime = reader.now - (reader.now - goes) % _DAY
    return scheduled + reader.config.settle


def comes_back(check: Check, reader: Reader, until: datetime) -> bool:
    clock, group = check.context.clock, ref(LOG_GROUP, log_groups_of(reader.cluster)[0])
    if clock.now() < until:
        told = "A cluster of this name seems to have only just gone, and EKS may create its log group again."
        check.listener.say(f"{told} Watching until {format_time(until)}.")
    while (left := (until - clock.now()).total_seconds()) > 0:
        clock.sleep(min(check.context.poll or _GAP, left))
        with suppress(*AWS_ERRORS, BadInput):  # the names were free, so this must not fail the job
            if reader.afresh().read(group):
                return True
    return False
