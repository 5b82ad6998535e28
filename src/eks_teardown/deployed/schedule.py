"""The schedule finds what no event tells of: a killed run sends none, and events get lost."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from aws_lambda_powertools.metrics import MetricUnit

from eks_teardown.config import Config
from eks_teardown.deployed.runtime import Runtime
from eks_teardown.deployed.strays import next_batch
from eks_teardown.deployed.telemetry import Json, emit, logger
from eks_teardown.documents.record import Life
from eks_teardown.documents.request import Source
from eks_teardown.stages.leak_detection import (
    STRAY,
    Detection,
    Sign,
    cluster_named,
    detect_leak,
    noting,
    search,
)
from eks_teardown.stages.recent_refusals import REFUSAL, RecentRefusals
from eks_teardown.store.items import CLUSTER_PREFIX, REMINDER_GAP, STRAYS, ClusterItem, Strays
from eks_teardown.tags.marks import Marks, Tags
from eks_teardown.triggers.notice import Notice

# An apply builds its network before its cluster, and a destroy removes it after.
_TIME_WITHOUT_A_CLUSTER = timedelta(minutes=30)
_LONGEST_BACK_OFF = timedelta(hours=6)
_MOST_DOUBLINGS = 10
_TRIES_TO_AGE = 2  # one that sights the leftovers, and one after max_runtime
_JITTER = timedelta(seconds=30)  # a tick that is a little early must not cost a whole period


@dataclass(frozen=True)
class _Due:
    """The round will start an execution for this name."""

    name: str
    words: str
    note_start: Callable[[ClusterItem], None]


def run_schedule(runtime: Runtime, _event: Json) -> Json:
    """One name or search that fails stops no other, but the run does not count as one."""
    config, table = runtime.context.config, runtime.leases.table
    leftovers, errors = search(runtime.timed_context)
    saw_all, scanned = not errors, table.scan()
    items = table.all(CLUSTER_PREFIX, ClusterItem, scanned)
    noted = [name for name, one in items.items() if one.sign or one.kept or one.leak_since or one.is_owed]
    unfound = sorted(filter(config.in_scope, set(noted) - leftovers.keys()))
    lapsed = runtime.context.clock.now() - config.deadline
    refusals = RecentRefusals(runtime.timed_context, since=lapsed)

    started, leaks, running, strays = list[str](), [], set(), {}
    for name in (*unfound, *leftovers):
        item = items.get(name, ClusterItem())
        with noting(errors, name):
            if runtime.leases.is_held(item):
                running.add(name)
            else:
                item, due = _check_name(runtime, name, leftovers.get(name, {}), saw_all, refusals)
                if due and due.words == STRAY:
                    strays[name] = due
                elif due:
                    started += _start(runtime, due)
        leaks += [item.leak_since] if item.leak_since else []
    with noting(errors, "stray log groups"):
        known = table.all(STRAYS, Strays, scanned).get("", Strays())
        for name in next_batch(runtime, known, list(strays), running):
            with noting(errors, name):
                started += _start(runtime, strays.get(name) or _Due(name, STRAY, lambda _item: None))

    if refusals.gap:  # no error, as all else is found without it
        logger.warning("History may hold refusals that were not read", cause=refusals.gap)
    now = runtime.context.clock.now()
    (logger.error if errors else logger.info)("The schedule ran", started=started, errors=errors)
    emit(runtime, "ScheduleRuns", 0 if errors else 1)
    emit(runtime, "OldestLeakAge", (now - min(leaks, default=now)).total_seconds(), MetricUnit.Seconds)
    return {"started": started, "errors": errors}


def _start(runtime: Runtime, due: _Due) -> list[str]:
    """Returns its name, unless another execution has come first."""
    now = runtime.context.clock.now()
    notice = Notice(cluster=due.name, source=Source.SCHEDULE, at=now, occurrence="", detail=due.words)
    if runtime.leases.launch(runtime.settings.state_machine, notice)[0] != "started":
        return []
    runtime.leases.change(due.name, due.note_start)
    return [due.name]


def _check_name(
    runtime: Runtime, name: str, marked: Mapping[str, Tags], saw_all: bool, refusals: RecentRefusals
) -> tuple[ClusterItem, _Due | None]:
    config, leases, now = runtime.context.config, runtime.leases, runtime.context.clock.now()
    cluster, life = cluster_named(runtime.timed_context, name), Life()
    if cluster:
        run = Marks(name, config.tags).run_of(cluster.get("tags") or {}) or ""
        life = leases.change(name, lambda item: item.note_cluster(cluster["createdAt"], run, now))
    detected = detect_leak(runtime.timed_context, name, cluster, marked, life)
    sign = detected.sign

    def note(item: ClusterItem) -> ClusterItem:
        if sign or saw_all:  # a failed search is no proof that the leftovers have gone
            _note_sign(item, sign, now)
        if detected.is_overdue or saw_all:
            _note_kept(item, detected, now)
        return item

    item = leases.change(name, note)
    has_work = _has_work(item, sign, now)
    refused = (
        refusals.last_of(cluster["name"], cluster["createdAt"])
        if detected.seems_well and not has_work
        else None
    )
    if refused and not (item.refused and refused <= item.refused):
        return item, _Due(name, REFUSAL, lambda fresh: fresh.note_refusal(refused))
    if has_work:
        words = sign.words if sign and (sign.is_stray or not item.is_behind) else "earlier work is unfinished"
    elif detected.kept and _is_time_to_remind(item, now) and not _is_about_to_age(item, sign, now):
        words = "a hold or an unreadable expiry keeps something"
    else:
        return item, None
    not_before = now + _gap_after(item, sign, config, name)
    remind_at = now + REMINDER_GAP
    if not (detected.is_overdue or item.kept_sighted):
        remind_at = min(remind_at, now + _time_to_age(config, name))

    def back_off(fresh: ClusterItem) -> None:
        if has_work and fresh.not_before != not_before:
            fresh.tries, fresh.not_before = fresh.tries + 1, not_before
        if detected.kept and (not has_work or _is_time_to_remind(item, now)):
            fresh.remind_at, fresh.kept_sighted = remind_at, True

    return item, _Due(name, words, back_off)


def _has_work(item: ClusterItem, sign: Sign | None, now: datetime) -> bool:
    if not (sign or item.is_owed) or (item.not_before and now + _JITTER < item.not_before):
        return False
    awaits_aging = sign and not sign.is_leak and not item.unfinished and item.tries < _TRIES_TO_AGE
    return bool(item.is_behind or awaits_aging or not item.rests_until or now >= item.rests_until)


def _is_time_to_remind(item: ClusterItem, now: datetime) -> bool:
    return item.remind_at is not None and now >= item.remind_at and item.may_remind(now)


def _is_about_to_age(item: ClusterItem, sign: Sign | None, now: datetime) -> bool:
    """Says whether an execution is soon due for leftovers that will have expired. A reminder waits for it."""
    is_sighted = sign and not sign.is_leak and not item.is_owed and item.tries == 1
    return bool(is_sighted and item.not_before and item.not_before - now < _LONGEST_BACK_OFF)


def _note_kept(item: ClusterItem, detected: Detection, now: datetime) -> None:
    if detected.kept != item.kept:
        item.kept, item.rests_until = detected.kept, None
    if not detected.kept:
        item.remind_at, item.kept_sighted = None, False
    elif item.remind_at is None:
        item.remind_at = now if detected.is_overdue else now + _TIME_WITHOUT_A_CLUSTER


def _note_sign(item: ClusterItem, sign: Sign | None, now: datetime) -> None:
    owed, digest = item.is_behind, sign.digest if sign else ""
    if sign and digest != item.sign:
        item.rests_until = None
    if digest != item.sign or not (sign or owed):
        may_be_live = sign and not sign.is_leak and not owed
        item.sign, item.tries = digest, 0
        item.not_before = now + _TIME_WITHOUT_A_CLUSTER if may_be_live else None
    elif owed and not item.tries:
        item.not_before = None
    # Such as an expired log group under keep_logs, or an expiry from before the resource was made.
    disproved = item.rests_until or (item.tries and item.nothing_left)
    is_leak = owed or (sign and not disproved and (sign.is_leak or item.would_delete))
    item.leak_since = (item.leak_since or now) if is_leak else None
    item.would_delete &= sign is not None


def _time_to_age(config: Config, name: str) -> timedelta:
    return config.max_runtime_of(name) + 2 * _JITTER + timedelta(minutes=1)


def _gap_after(item: ClusterItem, sign: Sign | None, config: Config, name: str) -> timedelta:
    if sign and not sign.is_leak and not item.is_behind:
        # This execution records the first sightings. Nothing more is due until those have aged.
        return _time_to_age(config, name)
    doubled: timedelta = config.schedule * 2 ** min(item.tries + 1, _MOST_DOUBLINGS)
    return min(doubled, _LONGEST_BACK_OFF)
