"""One round of the schedule: an execution for each name in scope that shows a sign of a leak."""

from dataclasses import replace
from datetime import timedelta

from eks_teardown.aws.calls import AWS_ERRORS, explain
from eks_teardown.documents.record import Life
from eks_teardown.documents.report import Report, Subject
from eks_teardown.model import Outcome
from eks_teardown.operations.deployed_stack import find_deployment
from eks_teardown.operations.listener import Listener
from eks_teardown.operations.runner import Ending
from eks_teardown.operations.unattended import Unattended
from eks_teardown.reporting.merged import severity
from eks_teardown.stages.context import Context
from eks_teardown.stages.leak_detection import cluster_named, detect_leak, search

_ROUTINE = {Outcome.REFUSED, Outcome.NOT_FOUND}  # nobody asked, so these lead only if nothing else happened


def reap_once(local: Context, listener: Listener, timeout: timedelta | None, yes: bool) -> Ending:
    """One name or search that fails stops no other."""
    unattended = Unattended(local, find_deployment(local.aws), listener, timeout)
    context = unattended.context
    leftovers, errors = search(context)
    plans = []
    for name, resources in leftovers.items():
        try:
            cluster = cluster_named(context, name)
            life = Life()
            if cluster:
                life = unattended.coordinator.note_cluster(
                    name, cluster["createdAt"], cluster.get("tags") or {}
                )
            if sign := detect_leak(context, name, cluster, resources, life).sign:
                listener.say(f"{name}: {sign.words}.")
                plans.append(unattended.plan(name, sign.words, dry_run=not yes))
        except AWS_ERRORS as error:
            errors.append(f"{name}: {explain(error)}")
    reports = unattended.runner.carry_out(plans)
    if not yes:  # a plan's own next command is an operator's, which needs no proof that the run is over
        reports = [replace(report, next_command="") for report in reports]
    listener.show_others(reports)
    return Ending(_summary(context, reports, errors, yes), unattended.runner.was_interrupted)


def _summary(context: Context, reports: list[Report], errors: list[str], yes: bool) -> Report:
    config, place = context.config, context.aws.place
    outcomes = {report.outcome for report in reports} | ({Outcome.BLOCKED} if errors else set())
    outcome = max(outcomes - _ROUTINE or outcomes, key=severity, default=Outcome.NOT_FOUND)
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
