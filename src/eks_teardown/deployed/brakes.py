"""What deployed executions share through the table: the lease, the pause, the cap and signs of life."""

from contextlib import suppress

from eks_teardown.aws import AWS_ERRORS, explain
from eks_teardown.config import Config
from eks_teardown.deployed.leases import Leases, name_of
from eks_teardown.record import Life, Record
from eks_teardown.request import Trigger
from eks_teardown.serial import short_digest, to_data
from eks_teardown.stages.context import Desk, News, Turn
from eks_teardown.store.items import CAP, PAUSE, Asked, Cap, Docket, Pause


class SharedDesk(Desk):
    def __init__(self, leases: Leases, config: Config) -> None:
        self._leases, self._config = leases, config
        self._table, self._clock = leases.table, leases.clock

    def enter(self, record: Record) -> Turn:
        me = record.execution

        def take_or_wait(docket: Docket) -> Turn:
            if me in docket.answers:
                return Turn(answered_by=docket.answers[me])
            if docket.holder != me:
                if self._leases.is_held(docket):
                    docket.ask(Asked(record.request.trigger, waiter=me))
                    return Turn(waiting_for=f"the execution {name_of(docket.holder)}, which has the lease")
                docket.lease_to(me, self._clock.now())
            docket.last_admitted = me
            return Turn()

        try:
            return self._leases.change(record.request.cluster, take_or_wait)
        except AWS_ERRORS as error:
            return Turn(waiting_for=f"the lease, which could not be taken ({explain(error)})")

    def news(self, record: Record) -> News:
        # What is missed now stays on the docket, and nothing is written while the table cannot be read.
        with suppress(*AWS_ERRORS):
            if not record.request.dry_run and (docket := self._held_by(record)):
                return News(docket.life, [asked.trigger for asked in docket.asked], _digest_of(docket))
        with suppress(*AWS_ERRORS):
            return News(self._leases.docket(record.request.cluster).life, [])
        return News(Life(), [])

    def triggers(self, record: Record) -> list[Trigger]:
        return self.news(record).triggers

    def life(self, record: Record) -> Life:
        return self.news(record).life

    def digest(self, cluster: str) -> str:
        with suppress(*AWS_ERRORS):
            return _digest_of(self._leases.docket(cluster))
        return ""

    def brake(self, record: Record) -> str:
        try:
            pause = self._table.get(PAUSE, Pause)
            if pause.since:
                return "the pause to be lifted" + (f" ({pause.reason})" if pause.reason else "")
            if (docket := self._held_by(record)) is None:
                return "the lease"
            if record.life.merged(docket.life) != record.life:
                return "a fresh read, as a run has shown life"
            return self._cap(record)
        except AWS_ERRORS as error:
            return f"the pause to be readable ({explain(error)})"

    def _held_by(self, record: Record) -> Docket | None:
        """A redrive skips admit, so it takes its lease again here, unless another has come between."""
        me = record.execution

        def keep_or_retake(docket: Docket) -> Docket | None:
            if docket.holder == me:
                return docket
            if docket.last_admitted != me or self._leases.is_held(docket):
                record.ousted = "A later execution took the cluster over"
                return None
            if self._leases.status_of(me) != "RUNNING":
                return None  # a function goes on for a while after its execution is stopped
            docket.lease_to(me, self._clock.now())
            record.deadline = max(record.deadline, self._clock.now() + self._config.deadline)
            return docket

        return self._leases.change(record.request.cluster, keep_or_retake)

    def _cap(self, record: Record) -> str:
        if record.counted:
            return ""
        now, most = self._clock.now(), self._config.max_clusters_per_hour
        record.counted = self._table.change(CAP, Cap, lambda cap: cap.count(record, now, most))
        return "" if record.counted else f"room under the cap (max_clusters_per_hour = {most})"


def _digest_of(docket: Docket) -> str:
    news = [docket.holder, to_data(docket.asked), to_data(docket.life)]
    return short_digest(repr(news))
