"""What deployed executions share through the table: the lease, the pause, the cap and signs of life."""

from contextlib import suppress

from eks_teardown.aws.calls import AWS_ERRORS, explain
from eks_teardown.config import Config
from eks_teardown.deployed.leases import Leases, name_of
from eks_teardown.documents.record import Life, Record
from eks_teardown.documents.serial import short_digest, to_data
from eks_teardown.stages.context import Coordinator, News, Turn
from eks_teardown.store.items import CAP, PAUSE, Asked, Cap, ClusterItem, Pause, limit_in_words


class SharedCoordinator(Coordinator):
    def __init__(self, leases: Leases, config: Config) -> None:
        self._leases, self._config = leases, config
        self._table, self._clock = leases.table, leases.clock

    def enter(self, record: Record) -> Turn:
        me = record.execution

        def take_or_wait(item: ClusterItem) -> Turn:
            if me in item.answers:
                return Turn(answered_by=item.answers[me])
            if item.holder != me:
                if self._leases.is_held(item):
                    item.ask(Asked(record.request.trigger, waiter=me))
                    return Turn(waiting_for=f"the execution {name_of(item.holder)}, which has the lease")
                item.lease_to(me, self._clock.now())
            item.last_admitted = me
            return Turn()

        try:
            return self._leases.change(record.request.cluster, take_or_wait)
        except AWS_ERRORS as error:
            return Turn(waiting_for=f"the lease, which could not be taken ({explain(error)})")

    def news(self, record: Record) -> News:
        # What is missed now stays on the item, and nothing is written while the table cannot be read.
        with suppress(*AWS_ERRORS):
            if not record.request.dry_run and (item := self._held_by(record)):
                return News(item.life, [asked.trigger for asked in item.asked], _digest_of(item))
        with suppress(*AWS_ERRORS):
            return News(self._leases.item(record.request.cluster).life, [])
        return News(Life(), [])

    def digest(self, cluster: str) -> str:
        with suppress(*AWS_ERRORS):
            return _digest_of(self._leases.item(cluster))
        return ""

    def brake(self, record: Record) -> str:
        try:
            pause = self._table.get(PAUSE, Pause)
            if pause.since:
                return "the pause to be lifted" + (f" ({pause.reason})" if pause.reason else "")
            if (item := self._held_by(record)) is None:
                return "the lease"
            if record.life.merged(item.life) != record.life:
                return "a fresh read, as a run has shown life"
            return self._cap(record)
        except AWS_ERRORS as error:
            return f"the pause to be readable ({explain(error)})"

    def _held_by(self, record: Record) -> ClusterItem | None:
        """A redrive skips admit, so it takes its lease again here, unless another has come between."""
        me = record.execution

        def keep_or_retake(item: ClusterItem) -> ClusterItem | None:
            if item.holder == me:
                return item
            if item.last_admitted != me or self._leases.is_held(item):
                record.ousted = "A later execution took the cluster over"
                return None
            if self._leases.status_of(me) != "RUNNING":
                return None  # a function goes on for a while after its execution is stopped
            item.lease_to(me, self._clock.now())
            record.deadline = max(record.deadline, self._clock.now() + self._config.deadline)
            return item

        return self._leases.change(record.request.cluster, keep_or_retake)

    def _cap(self, record: Record) -> str:
        if record.counted:
            return ""
        now, most = self._clock.now(), self._config.max_clusters_per_hour
        has_room = self._table.change(CAP, Cap, lambda cap: cap.count(record, now, most))
        record.counted = has_room and not record.sweeps_strays
        return "" if has_room else f"room under the cap ({limit_in_words(record, most)})"


def _digest_of(item: ClusterItem) -> str:
    news = [item.holder, to_data(item.asked), to_data(item.life)]
    return short_digest(repr(news))
