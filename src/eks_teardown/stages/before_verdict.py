"""What must be waited for before a verdict, once nothing is left to delete."""

from dataclasses import replace
from datetime import datetime, timedelta

from eks_teardown.documents.record import Record, Watch
from eks_teardown.model import Ref, ref
from eks_teardown.policy.decide import decide
from eks_teardown.policy.names.collisions import names_barred
from eks_teardown.policy.noting.part_read import note_cluster_gone
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.outcome import blind_spots_of
from eks_teardown.resources.eks.cluster import log_groups_of
from eks_teardown.resources.names import LOG_GROUP, SECURITY_GROUP
from eks_teardown.resources.reader import Reader
from eks_teardown.stages.context import Context
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.stages.step import case_from, take_triggers, time_is_up

_MAX_BLIND_TRIES = 3
_GAP = 10.0
_NOTICE_RETRY = timedelta(minutes=2)
_INTERFACE_LAG = timedelta(minutes=10)


def next_wait(context: Context, plan: Plan) -> Watch | None:
    return (
        _blind_wait(plan)
        or _notice_wait(plan)
        or _grace_wait(plan)
        or _straggler_wait(plan)
        or _release_wait(plan)
        or settle_wait(context, plan)
    )


def grace_after_cluster(context: Context, record: Record, cursor: Cursor) -> Watch | None:
    """The cluster's going starts grace again, and a read of the cluster alone shows that."""
    if not (record.watch and (record.watch.stage, record.watch.then) == (Stage.CLUSTER, Stage.VERIFY)):
        return None
    take_triggers(context, record)
    if time_is_up(context, record, cursor) or any(trigger.look > record.looks for trigger in record.triggers):
        return None  # a new trigger covers what the next full read finds, so that must not wait
    case = case_from(context, Reader(context.aws, context.config, record), ())
    if not case.survey.confirms_absent(case.cluster_ref):
        return None
    plan, noted = decide(case)
    if plan.refusal or plan.run.is_due or not plan.run.ready_at:
        return None
    note_cluster_gone(record, noted)
    return _grace_wait(plan)


def _blind_wait(plan: Plan) -> Watch | None:
    record, now = plan.case.record, plan.case.now
    unread = [spot.kind for spot in blind_spots_of(plan)]
    unread += (f"who uses {reference}" for reference, stay in plan.stays.items() if stay.unanswered)
    record.blind_tries = record.blind_tries + 1 if unread else 0
    if not 0 < record.blind_tries < _MAX_BLIND_TRIES:
        return None
    return Watch(stage=Stage.VERIFY, about=f"another read of {unread[0]}", since=now, until=now, gap=_GAP)


def _notice_wait(plan: Plan) -> Watch | None:
    record, now = plan.case.record, plan.case.now
    error, record.notice_error = record.notice_error, ""
    if not plan.run.unannounced:
        return None
    about = f"the notice to be delivered ({error})"
    return Watch(stage=Stage.VERIFY, about=about, since=now, until=now + _NOTICE_RETRY, gap=60)


def _grace_wait(plan: Plan) -> Watch | None:
    """The run's own destroy may still succeed. Meanwhile a node group may fail, or the cluster empty."""
    if (ends := plan.run.ready_at) is None:
        return None
    resources = [t for t in plan.case.survey.resources.values() if t.is_of_cluster]
    about = "the grace period to pass"
    watch = Watch(stage=Stage.VERIFY, about=about, since=plan.case.now, until=ends, gap=60, things=resources)
    return replace(watch, at_end=Stage.SWEEP) if plan.case.may_finish and not plan.case.live else watch


def _straggler_wait(plan: Plan) -> Watch | None:
    """A managed interface that we cannot place, such as a Fargate pod's, may be the cluster's and lagging."""
    case, pinned, gone = plan.case, plan.case.pinned, plan.case.record.cluster_gone
    if not (pinned and gone and case.now < gone + _INTERFACE_LAG):
        return None
    its_group = ref(SECURITY_GROUP, pinned.security_group)
    holders = (case.survey.resources.get(held_by) for held_by in {s.held_by for s in plan.stays.values()})
    resources = [t for t in holders if t and t.lingers and its_group in t.uses and not t.used_by]
    about, until = "interfaces that AWS manages", gone + _INTERFACE_LAG
    return (
        Watch(stage=Stage.VERIFY, about=about, since=case.now, until=until, things=resources)
        if resources
        else None
    )


def _release_wait(plan: Plan) -> Watch | None:
    """A service lets go of its interfaces some time after their owner has gone, as Lambda does."""
    case = plan.case
    holders = (
        case.survey.resources.get(held_by)
        for held_by in {s.held_by for s in plan.stays.values() if s.blocks_clean}
    )
    since = case.record.cluster_gone or case.record.started
    ends = {t.ref: since + timedelta(seconds=t.lingers_for) for t in holders if t and t.lingers_for}
    resources = [
        case.survey.resources[reference] for reference, end in sorted(ends.items()) if end > case.now
    ]
    if not resources or case.live:
        return None
    about, until = "interfaces that AWS manages", max(ends.values())
    return Watch(stage=Stage.VERIFY, about=about, since=case.now, until=until, things=resources)


def settle_wait(context: Context, plan: Plan) -> Watch | None:
    """One not-found is not final, and EKS re-creates its log group after the cluster has gone."""
    case, record = plan.case, plan.case.record
    if case.live or not (plan.run.is_due and case.may_finish):
        return None
    ends: list[datetime] = []
    if record.cluster_gone:
        ends.append(record.cluster_gone + timedelta(seconds=2 * (context.poll or _GAP)))
    logs = [ref(LOG_GROUP, name) for name in log_groups_of(case.name)]
    absent = [] if case.config.keep_logs else [r for r in logs if r not in case.survey.resources]
    if absent and (last := _last_chance_of_logs(plan, logs)):
        ends.append(last + case.config.settle)
    ends += names_barred(case).values()
    if not case.config.keep_logs and (last := _last_chance_of_other_logs(record)):
        ends.append(last + case.config.settle)
    if not ends or max(ends) <= case.now:
        return None
    about = "anything that comes back"
    watch = Watch(stage=Stage.VERIFY, about=about, since=case.now, until=max(ends), gap=30, absent=absent[:1])
    # Later returns go through a read of verify's, which counts the rounds.
    is_back_again = any(entry.reborn for entry in record.entries.values() if entry.ref in logs)
    return watch if is_back_again else replace(watch, on_change=Stage.SWEEP)


def settle_again(context: Context, record: Record, cursor: Cursor) -> Watch | None:
    """The sweep has just read everything, and deleted only the log group that came back. Watch on."""
    watch = record.watch
    if (
        not (watch and watch.on_change == Stage.SWEEP)
        or record.spoiled
        or time_is_up(context, record, cursor)
    ):
        return None
    match [entry for entry in record.entries.values() if entry.proof and not entry.gone]:
        case [logs] if logs.ref in watch.absent and logs.accepted and logs.requested:
            until = max(watch.until, logs.requested + context.config.settle)
            return replace(watch, until=until, on_change="") if until > context.clock.now() else None
    return None


def _last_chance_of_logs(plan: Plan, logs: list[Ref]) -> datetime | None:
    record = plan.case.record
    moments = [entry.requested for entry in record.entries.values() if entry.ref in logs]
    if record.cluster:
        if not record.cluster.facts.get("logs") and not any(
            entry.ref in logs[1:] for entry in record.entries.values()
        ):
            return None
        moments.append(record.cluster_gone)
    return max(filter(None, moments), default=None)


def _last_chance_of_other_logs(record: Record) -> datetime | None:
    """A database's or a flow log's groups come back as the cluster's do."""
    entries = record.entries.values()
    if not (went := [entry.gone for entry in entries if entry.writes_logs and entry.proof and entry.gone]):
        return None
    return max(
        *went, *(entry.requested for entry in entries if entry.kind == LOG_GROUP and entry.requested), went[0]
    )
