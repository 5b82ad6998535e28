"""May the deployed roles delete what a marked cluster has now? IAM's policy simulator answers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial

from eks_teardown import deployment as outputs
from eks_teardown.aws import Aws
from eks_teardown.cli.commands.doctor.check import Check, failed, passed, skipped, unless_deleted, warned
from eks_teardown.cli.commands.doctor.parts import Parts
from eks_teardown.cli.commands.doctor.scope import Clusters
from eks_teardown.config import Config
from eks_teardown.model import Phase, Power, Resource
from eks_teardown.names import Place
from eks_teardown.permissions.fence import is_read
from eks_teardown.permissions.functions import DELETING, kinds_deleted_by
from eks_teardown.policy.decision import Plan
from eks_teardown.reporting.text import counted
from eks_teardown.request import Request, Source, Trigger
from eks_teardown.resources.kind import Fence
from eks_teardown.resources.registry import kinds
from eks_teardown.stages.admit import first_look, new_record
from eks_teardown.stages.context import Context
from eks_teardown.store.records import MemoryBlobs, Records
from eks_teardown.times import Clock

_MOST_CLUSTERS = 3  # each costs a full read of the region
_MOST_NAMED = 3
_BATCH = 20  # ARNs in one call


@dataclass(frozen=True)
class Question:
    """What one call can ask about many ARNs."""

    function: str
    actions: tuple[str, ...]
    tags: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Denial:
    function: str
    action: str
    arn: str
    by_organization: bool


def check_rights(parts: Parts, config: Config, clock: Clock) -> Iterator[Check]:
    if parts.deployment.outputs.get(outputs.CONFIG_OUTPUT) != outputs.digest_of(config):
        yield skipped("What the roles must delete depends on the configuration.", "Pass the deployed one.")
        return
    if config.mode is Power.OBSERVE:
        yield passed("In observe mode, the roles need no right to delete.")
        return
    names = Clusters([parts.aws], config).marked
    if not names:
        yield passed("No marked cluster is here now to test the roles against.")
    for name in names[:_MOST_CLUSTERS]:
        yield from _of_cluster(parts, config, _plan_for(name, parts.aws, config, clock))
    if rest := names[_MOST_CLUSTERS:]:
        detail = f"The roles were not tested against {counted(len(rest), 'older cluster')}."
        yield skipped(detail, "Run doctor when fewer are up.")


def _plan_for(name: str, aws: Aws, config: Config, clock: Clock) -> Plan:
    """All that would go if its run were over. Nothing is saved."""
    finishing = replace(config, mode=Power.FINISH)
    context = Context(aws=aws, config=finishing, records=Records(MemoryBlobs()), deployed=True, clock=clock)
    request = Request(cluster=name, trigger=Trigger(Source.OPERATOR), dry_run=True)
    return first_look(context, new_record(context, request, "doctor", None))


def _of_cluster(parts: Parts, config: Config, plan: Plan) -> Iterator[Check]:
    name = plan.case.name
    if plan.refusal:
        yield passed(f"Nothing of {name} would be deleted. {plan.refusal.reason}")
        return
    if resources := [step.thing for step in plan.steps_in(*Phase)]:
        yield unless_deleted("A role of the stack", partial(_verdict, parts, config, name, resources))
    if unread := plan.case.survey.blind_spots:
        yield skipped(
            f"{counted(len(unread), 'kind')} of resource could not be read for {name}. {unread[0].error}",
            "Run doctor with credentials that can run `eks-teardown plan`.",
        )


def _verdict(parts: Parts, config: Config, name: str, resources: Sequence[Resource]) -> Check:
    questions = _questions(resources, config, parts.aws.place)
    denials = [
        denial
        for question, arns in questions.items()
        for start in range(0, len(arns), _BATCH)
        for denial in _denials(parts, question, arns[start : start + _BATCH])
    ]
    if not denials:
        asked = counted(len({arn for arns in questions.values() for arn in arns}), "resource")
        return passed(f"IAM's policy simulator allows the roles to delete {asked} of {name}.")
    named = [f"{one.action} on {one.arn} to the {one.function} role" for one in denials[:_MOST_NAMED]]
    more = f", and {len(denials) - len(named)} more" if denials[_MOST_NAMED:] else ""
    detail = f"IAM's policy simulator denies {'; '.join(named)}{more}."
    if all(one.by_organization for one in denials):
        # The simulator lacks much of a real request's context, on which such a policy often depends.
        return warned(detail, "Ask whether a service control policy denies this to the stack's roles.")
    fix = (
        f'Tag it {config.tags.mark}={name}, or add "{name}" to clusters and deploy. If it has that tag, '
        "check the role's policies and permissions boundary."
    )
    return warned(detail, fix) if config.strict_fence else failed(detail, fix)


def _questions(resources: Sequence[Resource], config: Config, place: Place) -> dict[Question, list[str]]:
    questions = defaultdict(list)
    for function, phases in DELETING.items():
        its_kinds = {kind.name for kind in kinds_deleted_by(function, config)}
        for one in resources:
            is_its_turn = one.phase in phases or (one.beside_cluster and Phase.CLUSTER in phases)
            if is_its_turn and one.kind in its_kinds and (actions := _actions_on(one, config, place)):
                questions[Question(function, actions, tuple(sorted(one.tags.items())))].append(one.arn)
    return questions


def _actions_on(resource: Resource, config: Config, place: Place) -> tuple[str, ...]:
    """Those that IAM judges by the resource's own ARN. It judges a group's rule, say, by the group's."""

    def covers(form: str) -> bool:
        service, _, rest = form.format(cluster="*", bucket="*", region=place.region).partition(":")
        return bool(resource.arn) and (form == "*" or fnmatchcase(resource.arn, place.arn(service, rest)))

    grants = (
        one for one in kinds()[resource.kind].grants if one.when(config) and one.fence is not Fence.STACK
    )
    actions = {action for one in grants if any(map(covers, one.resources)) for action in one.actions}
    return tuple(sorted(action for action in actions if not is_read(action)))


def _denials(parts: Parts, question: Question, arns: list[str]) -> Iterator[Denial]:
    """The simulator reads no resource, so it must be told the tags."""
    place = parts.aws.place
    context = {f"aws:ResourceTag/{key}": value for key, value in question.tags}
    context |= {"aws:RequestedRegion": place.region, "s3:ResourceAccount": place.account}
    results = parts.aws.items(
        "iam",
        "simulate_principal_policy",
        "EvaluationResults",
        PolicySourceArn=parts.role_of(question.function),
        ActionNames=list(question.actions),
        ResourceArns=arns,
        ContextEntries=[
            {"ContextKeyName": key, "ContextKeyValues": [value], "ContextKeyType": "string"}
            for key, value in context.items()
        ],
    )
    for result in results:
        by_organization = result.get("OrganizationsDecisionDetail", {}).get("AllowedByOrganizations") is False
        for one in result.get("ResourceSpecificResults") or [result]:
            if one.get("EvalResourceDecision", result["EvalDecision"]) != "allowed":
                yield Denial(
                    question.function, result["EvalActionName"], one["EvalResourceName"], by_organization
                )
