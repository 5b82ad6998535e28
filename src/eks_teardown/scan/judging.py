"""What we would do about one name. The policy that decides a run decides this too."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from eks_teardown.aws.calls import Aws
from eks_teardown.model import CLUSTER, LOG_GROUP, Outcome, Resource
from eks_teardown.operations.unasked import NOT_SHOWN, Unasked
from eks_teardown.policy.case import Case
from eks_teardown.policy.decide import decide
from eks_teardown.policy.facts.expiry import is_overdue
from eks_teardown.policy.facts.neighbours import neighbour_in_words
from eks_teardown.policy.names.collisions import names_in
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.next_command import next_command
from eks_teardown.policy.verdict.outcome import verdict_of
from eks_teardown.policy.verdict.remarks import decided_without, remarks_in
from eks_teardown.scan.confirming import EVERY_NAME, Confirmer
from eks_teardown.scan.neighbours import Neighbourhood
from eks_teardown.scan.reads import Sighting, Terms
from eks_teardown.scan.result import FailedGroup, Found, Would
from eks_teardown.values.names import CLUSTER_NAME
from eks_teardown.values.times import format_duration


def judge(
    name: str,
    aws: Aws,
    terms: Terms,
    own: Sighting,
    marked: Sequence[Resource],
    claimed: Sequence[Resource],
    others: Neighbourhood,
    confirmer: Confirmer,
) -> Found:
    """`own` is the cluster with its node groups. What is `claimed` counts only towards the cost."""
    # With no configuration there is no scope yet: show what a stack would do that had this name in it.
    config = terms.config if terms.config.clusters else replace(terms.config, clusters=(EVERY_NAME,))
    alone = Case(own.survey(*marked), terms.record_for(name, aws), config, terms.now, unattended=True)
    case = replace(alone, survey=own.survey(*marked, *others.of(alone.marks, aws.place.region)))
    left = [resource for resource in marked if not resource.spent]
    plan, _ = decide(case)
    is_open = case.live and not (plan.refusal or plan.run.is_over)
    was_refused = bool(is_open and case.live and confirmer.refusals[aws.place.region].of(case.live))
    would, reason, confirmed = _confirmed(
        plan, left, partial(confirmer.decide_unasked, name, aws), was_refused
    )
    left = [_as_read_in(confirmed, resource) for resource in left]
    survey = replace(case.survey, resources={**case.survey.resources, **{one.ref: one for one in left}})
    survey = replace(survey, names_unread=confirmed.case.survey.names_unread)
    case = replace(case, survey=survey, not_the_runs=confirmed.case.not_the_runs)
    left = [resource for resource in left if resource.ref not in case.not_the_runs]
    resources = [case.live] if case.live else left
    created = min((resource.created for resource in resources if resource.created), default=None)
    runs = {run for resource in resources if (run := case.run_of(resource))}
    priced = {resource.ref: resource.hourly_cost for resource in (*own.resources, *left, *claimed)}
    has_gone = case.survey.confirms_absent(case.cluster_ref)
    overdue = any(case.marks.borne_by(resource.tags) and is_overdue(resource, case) for resource in resources)
    return Found(
        name=name,
        region=aws.place.region,
        status=case.live.status if case.live else None,
        would=would,
        reason=reason,
        marked=any(case.marks.borne_by(resource.tags) for resource in (resources if case.live else marked)),
        run=runs.pop() if len(runs) == 1 else None,
        created=created,
        age_seconds=terms.age_of(created),
        failed_nodegroups=[
            _failure(resource) for resource in own.resources if resource.failed and resource is not case.live
        ],
        hourly_cost=round(sum(priced.values()), 4),
        leftovers=[{"kind": resource.kind, "id": resource.id} for resource in left] if has_gone else [],
        next_command=_plan_command(case) if would in (Would.FINISH, Would.UNBLOCK, Would.BLOCKED) else "",
        remarks=[*_remarks(plan, overdue and would is not Would.FINISH), *_unread_in(confirmed)],
        overdue=overdue,
        next_run_can_start=names_in(case).next_run_can_start,
    )


def _as_read_in(whole: Plan, resource: Resource) -> Resource:
    """Of a log group with no mark, the shared read has only the name."""
    is_only_named = resource.kind == LOG_GROUP and not resource.tags
    return whole.case.survey.resources.get(resource.ref, resource) if is_only_named else resource


def _remarks(plan: Plan, stays_overdue: bool) -> Iterator[str]:
    case = plan.case
    yield from remarks_in(case, plan.proofs)
    if unconfirmed := [one for one in case.survey.resources.values() if one.only_indexed]:
        more = f" The same goes for {len(unconfirmed) - 1} more." * (len(unconfirmed) > 1)
        yield f"The {unconfirmed[0]} may have gone: {unconfirmed[0].unreadable.rstrip('.')}.{more}"
    if stays_overdue:
        limit = format_duration(case.config.max_runtime_of(case.name))
        yield f"It is overdue: it is older than max_runtime ({limit})."
    if case.neighbours:
        first, *rest = case.neighbours
        more = f", and for {len(rest)} more" if rest else ""
        yield f"What is not surely its own stays for {neighbour_in_words(first, case)}{more}."


def _unread_in(plan: Plan) -> Iterator[str]:
    case = plan.case
    unanswered = (
        r for r, stay in plan.stays.items() if stay.unanswered and r not in case.survey.evidence.use_unread
    )
    for reason, reference in {plan.stays[r].reason: r for r in unanswered}.items():
        yield f"The {case.survey.resources[reference]} would stay: {reason}"
    yield from decided_without(case)
    yield from case.survey.names_unread
    for reference, error in case.survey.evidence.use_unread.items():
        yield f"The {case.survey.resources[reference]} would stay, as its last use could not be read: {error}"


def _confirmed(
    seeming: Plan, left: Sequence[Resource], confirm: Callable[[], Unasked], was_refused: bool
) -> tuple[Would, str, Plan]:
    """More reading can date leftovers. It can only show a cluster to be alive, unless that `was_refused`.

    Also returns the fullest plan that it had.
    """
    case = seeming.case
    if seeming.refusal:
        return Would.LEAVE, seeming.refusal.reason, seeming
    for spot in case.survey.blind_spots:
        what = "cluster" if spot.kind == CLUSTER else "node groups"
        return Would.UNKNOWN, f"Its {what} could not be read.", seeming
    if not CLUSTER_NAME.fullmatch(case.name):
        if "=" not in case.name:
            return Would.LEAVE, f"The value of {case.config.tags.mark} is not a cluster's name.", seeming
        return *_decision(seeming, left, "Its run seems over, but it names no cluster"), seeming
    if case.live and not (seeming.run.is_over or was_refused):
        return *_decision(seeming, left), seeming
    unasked = confirm()
    plan = unasked.plan
    if plan and plan.refusal:
        return Would.LEAVE, plan.refusal.reason, plan
    if plan is None or (unasked.doubt and (plan.run.is_over or not plan.case.live)):
        lead = "Its run seems over, but" if (plan or seeming).run.is_over else "Its run may be over:"
        return Would.UNKNOWN, f"{lead} {unasked.doubt}.", plan or seeming
    return *_decision(plan, [_as_read_in(plan, resource) for resource in left]), plan


def _decision(plan: Plan, left: Sequence[Resource], if_over: str = "Its run is over") -> tuple[Would, str]:
    case, why = plan.case, plan.run.why
    is_over = plan.run.is_over_for(names_in(case).of_the_leading_run)
    if plan.steps and plan.run.is_over and case.may_finish:
        in_part = f"Part of it would go: {why}. {NOT_SHOWN}, so the rest stays."
        return Would.FINISH, f"{if_over}: {why}." if is_over else in_part
    if any(step.resource.failed and step.resource.is_of_cluster for step in plan.steps):
        return Would.UNBLOCK, "A node group has failed, and would make EKS refuse to delete the cluster."
    verdict = verdict_of(plan)
    is_about_another_run = plan.run.is_due and not plan.run.is_over
    if verdict.outcome is Outcome.BLOCKED and not is_about_another_run:
        return Would.BLOCKED, verdict.reason if is_over else f"{verdict.reason} {NOT_SHOWN}."
    if left and not case.live and all(one.ref in case.not_the_runs for one in left):
        return (
            Would.LEAVE,
            f"No run made what has its mark. The {left[0]}: {case.not_the_runs[left[0].ref].reason}.",
        )
    if (
        left
        and not case.live
        and all(one.spared_by_choice and not one.claim and one.controlled for one in left)
    ):
        return Would.LEAVE, f"The {left[0]} stays: {left[0].spared}."
    if case.neighbours and not case.live and not any(one.ref in plan.run.may_be_ours for one in left):
        return Would.LEAVE, "All that is tagged with its mark belongs to a living cluster."
    if case.live or any(resource.created for resource in left):
        return Would.WAIT, f"Its run is not known to be over.{plan.run.life_in_words}"
    return Would.WAIT, "AWS does not tell its age, so max_runtime counts from a stack's first sight of it."


def _failure(group: Resource) -> FailedGroup:
    return FailedGroup(group.id, group.status, [f"{issue.code}: {issue.message}" for issue in group.issues])


def _plan_command(case: Case) -> str:
    name = case.name if CLUSTER_NAME.fullmatch(case.name) else "CLUSTER"
    request, resources = case.record.request, case.survey.resources.values()
    used_tags = {
        k: value for k, value in request.tags.items() if any(t.tags.get(k) == value for t in resources)
    }
    return next_command("plan", replace(request, cluster=name, tags=used_tags), case.record.place)
