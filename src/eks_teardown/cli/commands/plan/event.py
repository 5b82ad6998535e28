"""`plan --event`: what the deployed stack would make of one event, once grace has passed."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import NoReturn

from eks_teardown.cli.commands.plan.wrappers import Unwrapped, unwrap
from eks_teardown.cli.connection import connect
from eks_teardown.cli.inputs import read_bytes, read_config
from eks_teardown.cli.output import Output
from eks_teardown.cli.outside import Outside
from eks_teardown.cli.progress import Progress
from eks_teardown.config import Config
from eks_teardown.documents.report import Report
from eks_teardown.documents.request import Source, parse_input
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome, Power
from eks_teardown.operations.runner import Runner, execution_name
from eks_teardown.reporting.terminal import Page
from eks_teardown.stages.admit import admit
from eks_teardown.stages.context import Context
from eks_teardown.store.records import MemoryBlobs, Records
from eks_teardown.triggers.detection import Detected, detect
from eks_teardown.triggers.notice import Ignored, Notice, Started
from eks_teardown.triggers.patterns import NO_MATCH, notices_by_name
from eks_teardown.triggers.payload import MAX_BYTES
from eks_teardown.values.times import format_duration, format_time

_OBSERVING = 'mode is "observe", so the stack would only report. This is what "finish" would do.'


def refuse_beside_event(given: Mapping[str, object]) -> None:
    for name, value in given.items():
        if value is not None and value is not False:
            raise BadInput(f"--event: the event and teardown.toml say it all. Leave out {name}.")


def plan_event(
    output: Output,
    outside: Outside,
    file: str,
    config_file: str | None,
    profile: str | None,
    region: str | None,
) -> NoReturn:
    config = read_config(config_file)
    found = _read(file, config, outside)
    if isinstance(found.reading, Started):
        _explain_start(output, found, found.reading, config)
    notices = _in_reach(found.reading, config)
    _introduce(output, found.source, [] if isinstance(notices, Ignored) else notices, config)
    if isinstance(notices, Ignored):
        output.conclude(Outcome.PLANNED, f"This event allows nothing. {notices.reason}")

    output.about(notices[0].cluster)
    # A webhook's body names no place: it is for the stack that gets it.
    only_stack = config.regions[0] if len(config.regions) == 1 else None
    aws = connect(outside, profile, region, notices[0].region or only_stack)
    output.announce(aws.place)
    notices = list(notices_by_name(notices, aws, config))
    if not notices:
        output.conclude(Outcome.PLANNED, f"This event allows nothing. {NO_MATCH}")
    # The stack knows nothing of the inventories on this machine.
    context = Context(
        aws=aws, config=config, records=Records(MemoryBlobs()), unattended=True, clock=outside.clock
    )
    warnings = [text for text in (found.caveat, _OBSERVING if config.mode is Power.OBSERVE else "") if text]
    with Progress(output.stderr, context.clock):
        reports = [_plan(context, notice, warnings) for notice in notices]

    # One report leads and gives the exit code: that of the cluster which fares worst.
    leading, *others = sorted(reports, key=lambda report: -report.outcome.exit_code)
    output.show_others(others)
    output.finish(leading)


def _read(file: str, config: Config, outside: Outside) -> Detected:
    if not file.strip():
        raise BadInput("--event: the file's name is empty.")
    name = "standard input" if file == "-" else file
    try:
        return _one_of(unwrap(read_bytes(file, MAX_BYTES)), config, outside.clock.now())
    except OSError as error:
        raise BadInput(f"--event: {name}: cannot read it: {error.strerror}.") from None
    except BadInput as error:
        raise BadInput(f"--event: {name}: {error}") from None


def _one_of(found: Unwrapped, config: Config, now: datetime) -> Detected:
    """The only event, or the only trigger among many."""
    events, errors = [], [item for item in found.events if isinstance(item, BadInput)]
    for payload in (item for item in found.events if isinstance(item, dict)):
        try:
            events.append(detect(payload, config, now))
        except BadInput as error:
            errors.append(error)
    triggers = [event for event in events if not isinstance(event.reading, Ignored)]
    if len(triggers) == 1 or (len(events) == 1 and not errors):
        return (triggers or events)[0]
    if not found.wrapper:
        raise errors[0]
    if triggers:
        raise BadInput(f"it is {found.wrapper}, with {len(triggers):,} triggers. Give one of them.")
    if errors:
        raise BadInput(f"it is {found.wrapper}, and what it holds cannot be read: {errors[0]}")
    raise BadInput(f"it is {found.wrapper}, with {len(events):,} events and no trigger. Give one event.")


def _explain_start(output: Output, found: Detected, started: Started, config: Config) -> NoReturn:
    event = _introduce(output, found.source, [], config)
    at, clusters = format_time(started.at), ", ".join(started.clusters)
    output.more_json["event"] = event | {"run": started.run, "at": at, "clusters": started.clusters}
    reason = (
        f"This event is a sign of life, and starts nothing. Run {started.run} was at work at {at}. "
        f"For {clusters}, that voids its earlier triggers and restarts max_runtime. {found.caveat}"
    )
    output.conclude(Outcome.PLANNED, reason.rstrip())


def _in_reach(reading: list[Notice] | Ignored, config: Config) -> list[Notice] | Ignored:
    """What intake would drop by name needs no credentials. A pipeline's clusters are all in scope."""
    if isinstance(reading, Ignored):
        return reading
    first = reading[0]
    if not config.in_scope(first.cluster):
        scope = (
            f"clusters = {', '.join(config.clusters)}"
            if config.clusters
            else "no teardown.toml sets clusters"
        )
        return Ignored(f"{first.cluster} is out of scope: {scope}.")
    if first.region and config.regions and first.region not in config.regions:
        return Ignored(
            f"It is from {first.region}, which has no stack: regions = {', '.join(config.regions)}."
        )
    return reading


def _introduce(output: Output, source: str, notices: list[Notice], config: Config) -> dict[str, object]:
    """Returns what the JSON will say of the event."""
    first = notices[0] if notices else None
    clusters = [notice.cluster for notice in notices]
    power = Power.UNBLOCK if config.mode is Power.UNBLOCK else Power.FINISH
    event: dict[str, object] = {
        "source": source,
        "run": first.run if first else None,
        "at": format_time(first.at) if first else None,
        "clusters": clusters,
        "power": power.value if first else None,
        "mode": config.mode.value,
    }
    output.more_json["event"] = event
    lines = {"Source": source}
    if first:
        run = first.run or "whichever made the cluster"
        lines |= {"Run": run, "Clusters": ", ".join(clusters), "Power": _power_in_words(first, config)}
    page = Page(output.stderr if output.as_json else output.stdout)
    for label, text in lines.items():
        page.line((f"{label:10}", "dim"), (text, ""))
    return event


def _power_in_words(notice: Notice, config: Config) -> str:
    if config.mode is Power.UNBLOCK:
        return 'unblock alone, because mode is "unblock"'
    earned = f"unblock at once, finish after grace ({format_duration(config.grace)})"
    if notice.source is Source.RUN_OVER:
        earned = "finish at once"
    return f'{earned}; none while mode is "observe"' if config.mode is Power.OBSERVE else earned


def _plan(context: Context, notice: Notice, warnings: list[str]) -> Report:
    request = parse_input(notice.execution_input | {"dry_run": True}, notice.at)
    report = Runner(context).follow(admit(context, request, execution_name()))
    return replace(report, warnings=[*warnings, *report.warnings])
