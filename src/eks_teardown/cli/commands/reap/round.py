"""One round of the schedule: an execution for each name in scope that shows a sign of a leak."""

from dataclasses import replace
from typing import NoReturn

from eks_teardown.aws.calls import AWS_ERRORS, explain
from eks_teardown.cli.output import INTERRUPTED, Output
from eks_teardown.cli.unattended.executions import Executions
from eks_teardown.documents.record import Life
from eks_teardown.documents.report import Report, Subject
from eks_teardown.model import Outcome
from eks_teardown.stages.leak_detection import cluster_named, detect_leak, search

# The round ends as the first of these that any cluster did.
_WORST_FIRST = (Outcome.BLOCKED, Outcome.PLANNED, Outcome.UNBLOCKED, Outcome.CLEAN, Outcome.REFUSED)


def reap_once(executions: Executions, output: Output, yes: bool) -> NoReturn:
    """One name or search that fails stops no other."""
    context = executions.context
    leftovers, errors = search(context)
    plans = []
    for name, resources in leftovers.items():
        try:
            cluster = cluster_named(context, name)
            life = executions.coordinator.note_cluster(name, cluster) if cluster else Life()
            if sign := detect_leak(context, name, cluster, resources, life).sign:
                output.say(f"{name}: {sign.words}.")
                plans.append(executions.plan(name, sign.words, dry_run=not yes))
        except AWS_ERRORS as error:
            errors.append(f"{name}: {explain(error)}")
    reports = executions.carry_out(plans)
    if not yes:  # a plan's own next command is an operator's, which needs no proof that the run is over
        reports = [replace(report, next_command="") for report in reports]
    output.show_others(reports)
    summary = _summary(executions, reports, errors, yes)
    has_failed = summary.outcome is Outcome.BLOCKED  # a refusal is routine
    output.finish(summary, INTERRUPTED if executions.were_interrupted else int(has_failed))


def _summary(executions: Executions, reports: list[Report], errors: list[str], yes: bool) -> Report:
    config, place = executions.context.config, executions.context.aws.place
    outcomes = {report.outcome for report in reports} | ({Outcome.BLOCKED} if errors else set())
    outcome = next((one for one in _WORST_FIRST if one in outcomes), Outcome.NOT_FOUND)
    sentences = [f"{report.cluster.name}: {report.outcome}." for report in reports]
    sentences += (f"Could not read everything: {error.rstrip('.')}." for error in errors)
    if outcome is Outcome.PLANNED and yes:
        sentences.append(f'No write was made, as mode = "{config.mode}".')
    may_go_on = outcome is Outcome.PLANNED and not yes
    data = "".join(f" --delete-data {data_class}" for data_class in config.delete_data)
    return Report(
        outcome=outcome,
        reason=" ".join(sentences) or f"No sign of a leak among {', '.join(config.clusters)} in {place}.",
        next_command=f"eks-teardown reap --region {place.region}{data} --yes" if may_go_on else "",
        cluster=Subject("", place.region, place.account, partition=place.partition),
    )
