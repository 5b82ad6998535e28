"""The schedule finds what no event tells of: a killed run sends none, and events get lost."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from aws_lambda_powertools.metrics import MetricUnit

from eks_teardown.aws import AWS_ERRORS, explain
from eks_teardown.config import Config
from eks_teardown.deployed.leak_detection import Sign, cluster_named, sign_of
from eks_teardown.deployed.runtime import Runtime
from eks_teardown.deployed.telemetry import Json, emit, logger
from eks_teardown.marks import Tags
from eks_teardown.request import Source
from eks_teardown.resources.marked_names import marked_names
from eks_teardown.store.items import DOCKET, Docket
from eks_teardown.triggers.notice import Notice

# An apply builds its network before its cluster, and a destroy removes it after.
_TIME_WITHOUT_A_CLUSTER = timedelta(minutes=30)
_LONGEST_BACK_OFF = timedelta(hours=6)
_MOST_DOUBLINGS = 10
_JITTER = timedelta(seconds=30)  # a tick that is a little early must not cost a whole period


def run_schedule(runtime: Runtime, _event: Json) -> Json:
    """One name or search that fails stops no other, but the run does not count as one."""
    aws, config = runtime.context.aws, runtime.context.config
    marked = marked_names(aws, config.tags.mark, config.in_scope)
    errors = [spot.error for spot in marked.blind_spots]
    names = set(marked.things)
    try:
        names.update(aws.items("eks", "list_clusters", "clusters"))
    except AWS_ERRORS as error:
        errors.append(explain(error))
    saw_all = not errors
    dockets = runtime.leases.table.all(DOCKET, Docket)
    names.update(
        name for name, docket in dockets.items() if docket.sign or docket.leak_since or docket.is_owed
    )

    started, leaks = [], []
    for name in sorted(filter(config.in_scope, names)):
        docket = dockets.get(name, Docket())
        try:
            if not runtime.leases.is_held(docket):
                docket, has_started = _visit(runtime, name, marked.things.get(name, {}), saw_all)
                started += [name] * has_started
        except AWS_ERRORS as error:
            errors.append(f"{name}: {explain(error)}")
        leaks += [docket.leak_since] if docket.leak_since else []

    now = runtime.context.clock.now()
    (logger.error if errors else logger.info)("The schedule ran", started=started, errors=errors)
    emit(runtime, "ScheduleRuns", 0 if errors else 1)
    emit(runtime, "OldestLeakAge", (now - min(leaks, default=now)).total_seconds(), MetricUnit.Seconds)
    return {"started": started, "errors": errors}


def _visit(runtime: Runtime, name: str, marked: Mapping[str, Tags], saw_all: bool) -> tuple[Docket, bool]:
    config, leases, now = runtime.context.config, runtime.leases, runtime.context.clock.now()
    cluster = cluster_named(runtime.context, name)
    sign = sign_of(runtime.context, name, marked)

    def note(docket: Docket) -> Docket:
        if cluster:
            docket.note_cluster(cluster["createdAt"], cluster.get("tags", {}).get(config.tags.run, ""), now)
        if sign or saw_all:  # a failed search is no proof that the leftovers have gone
            _note(docket, sign, now)
        return docket

    docket = leases.change(name, note)
    if not (sign or docket.is_owed) or (docket.not_before and now + _JITTER < docket.not_before):
        return docket, False
    words = sign.words if sign and not docket.is_owed else "earlier work is unfinished"
    notice = Notice(cluster=name, source=Source.SCHEDULE, at=now, occurrence="", detail=words)
    if leases.launch(runtime.settings.state_machine, notice)[0] != "started":
        return docket, False
    not_before = now + _gap_after(docket, sign, config, name)

    def back_off(fresh: Docket) -> None:
        if fresh.not_before != not_before:
            fresh.tries, fresh.not_before = fresh.tries + 1, not_before

    leases.change(name, back_off)
    return docket, True


def _note(docket: Docket, sign: Sign | None, now: datetime) -> None:
    owed, digest = docket.is_owed, sign.digest if sign else ""
    if digest != docket.sign or not (sign or owed):
        may_be_live = sign and not sign.is_leak and not owed
        docket.sign, docket.tries = digest, 0
        docket.not_before = now + _TIME_WITHOUT_A_CLUSTER if may_be_live else None
    elif owed and not docket.tries:
        docket.not_before = None
    disproved = docket.tries and docket.nothing_left  # such as an expired log group under keep_logs
    is_leak = owed or (sign and not disproved and (sign.is_leak or docket.would_delete))
    docket.leak_since = (docket.leak_since or now) if is_leak else None
    docket.would_delete &= sign is not None


def _gap_after(docket: Docket, sign: Sign | None, config: Config, name: str) -> timedelta:
    if sign and not sign.is_leak and not docket.is_owed:
        # This execution records the first sightings. Nothing more is due until those have aged.
        return config.max_runtime_of(name) + 2 * _JITTER + timedelta(minutes=1)
    doubled: timedelta = config.schedule * 2 ** min(docket.tries + 1, _MOST_DOUBLINGS)
    return min(doubled, _LONGEST_BACK_OFF)
