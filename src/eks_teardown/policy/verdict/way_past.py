"""The "Next" of a teardown: a command that gets further, and what a person must decide first."""

from collections.abc import Iterable

from eks_teardown.model import (
    DataClass,
    Power,
    Ref,
    Resource,
)
from eks_teardown.policy.adoption.unmarked import may_be_adopted_now
from eks_teardown.policy.finding import Standing
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.rules.data import awaits_opt_in
from eks_teardown.policy.rules.in_use import Stay
from eks_teardown.policy.verdict.by_hand import commands_to_delete, goes_by_hand
from eks_teardown.policy.verdict.dns_records import zone_to_list, zones_for
from eks_teardown.policy.verdict.next_command import adopt_command, next_command
from eks_teardown.policy.verdict.precondition import (
    IS_DELETED,
    IS_MENDED,
    IS_THE_RUNS,
    IS_UNUSED,
    MAY_GO,
    READ_WORKS,
    precondition_for,
)

DATA_MAY_GO = "you have decided that its data may go"


def run_command(plan: Plan, with_run: bool = True, more_data: Iterable[DataClass] = ()) -> str:
    """Returns the command line that finishes this from a person's machine."""
    request = plan.case.record.request
    return next_command(
        "run",
        request,
        plan.case.record.place,
        state=request.state.source if request.state else "",
        run=request.trigger.run if with_run else None,
        unblock=request.trigger.power is Power.UNBLOCK,
        delete_data=(*plan.case.config.delete_data, *more_data),
        dns_zones=zones_for(plan.case),
    )


def after_a_plan(plan: Plan, has_work: bool) -> tuple[str, str]:
    """Returns the command that carries a plan out, with every class of data that it would be blocked on."""
    case, stores = plan.case, _awaiting_an_opt_in(plan)
    if case.record.request.adoptable.keys() & plan.stays.keys() and may_be_adopted_now(case):
        return adopt_command(case.name, case.record.place), ""  # while the cluster still shows what it uses
    if has_work:
        return _run_with_opt_ins(plan), DATA_MAY_GO * bool(stores)
    if not stores:
        return "", ""
    command, first = min((_past_its_opt_in(one, plan) for one in stores), key=lambda way: bool(way[1]))
    return command, first or DATA_MAY_GO


def way_past(resource: Resource, blocking: dict[Ref, Stay], plan: Plan) -> tuple[str, str]:
    """Returns a command that gets further, and what must come first. One that only reads stays in its row."""
    case, stay = plan.case, blocking[resource.ref]
    finding, entry = plan.standings.findings.get(resource.ref), case.entry_of(resource)
    if finding and finding.standing is Standing.UNSURE:
        return run_command(plan, with_run=False), IS_THE_RUNS
    if resource.is_stack and resource.spared and not stay.firm:
        is_in_doubt = any(case.survey.resources[one].facts.get("for_its_members") for one in blocking)
        return _commands_for_stacks(blocking, plan), DATA_MAY_GO * is_in_doubt
    if (stack := _outermost_stack(resource, plan)) and stack.ref not in plan.proofs:
        return stack.remedy, f"you have decided that all of the {stack} is the run's, as it has no mark"
    if holder := case.survey.resources.get(stay.held_by):
        return run_command(plan), precondition_for(holder, case) if case.hold_on(holder) else IS_UNUSED
    if stay.reason == resource.spared and resource.way_out:
        return after_its_way_out(resource, run_command(plan), "")
    if stay.reason == resource.spared and resource.came_back:
        return resource.delete_command, IS_UNUSED
    if stay.reason == resource.spared and goes_by_hand(resource, case):
        resources = (case.survey.resources[reference] for reference in sorted(blocking))
        alike = (one for one in resources if blocking[one.ref].reason == one.spared and not one.came_back)
        return commands_to_delete([resource, *alike], case), MAY_GO
    if stay.reason == resource.spared and zone_to_list(resource, case):
        return run_command(plan), ""  # which lists its zone
    if stay.held_by or stay.unanswered:
        return run_command(plan), READ_WORKS if stay.unanswered else IS_UNUSED
    if awaits_opt_in(resource, case.config) and not (stay.firm or resource.unreadable):
        if resource.claim:  # another machine may have no inventory to prove it by
            return resource.remedy, DATA_MAY_GO
        return _past_its_opt_in(resource, plan)
    first = precondition_for(resource, case)
    return run_command(plan), first or (IS_MENDED if entry and entry.failure else IS_DELETED)


def after_its_way_out(resource: Resource, command: str, first: str) -> tuple[str, str]:
    commands, decisions = (resource.way_out, command), (first, resource.way_out_once)
    return " && ".join(filter(None, commands)), ", and ".join(filter(None, decisions))


def _past_its_opt_in(store: Resource, plan: Plan) -> tuple[str, str]:
    """An opt-in alone gets no further if the store is also protected, stopped or in use."""
    case = plan.case
    has_a_user = any(one in case.survey.resources and one not in plan.proofs for one in store.used_by)
    first = precondition_for(store, case) or IS_UNUSED * has_a_user
    return after_its_way_out(store, _run_with_opt_ins(plan), first)  # which shows the plan, and asks


def _run_with_opt_ins(plan: Plan) -> str:
    classes = (one.data_class for one in _awaiting_an_opt_in(plan))
    return run_command(plan, more_data=filter(None, classes))


def _awaiting_an_opt_in(plan: Plan) -> list[Resource]:
    """No opt-in gets past a hold, or a doubt about whose it is."""
    case, in_doubt = plan.case, {one for one, its in plan.standings.findings.items() if not its.is_over}
    blocking = {one for one, stay in plan.stays.items() if stay.blocks_clean and not stay.firm}
    stores = (case.survey.resources[reference] for reference in sorted(blocking - in_doubt))
    return [one for one in stores if one.data_class and awaits_opt_in(one, case.config)]


def _outermost_stack(resource: Resource, plan: Plan) -> Resource | None:
    stack = plan.case.survey.resources.get(resource.part_of) if resource.in_stack else None
    return stack and (_outermost_stack(stack, plan) or stack)


def _commands_for_stacks(blocking: dict[Ref, Stay], plan: Plan) -> str:
    """Those that import from another go first."""
    resources = (plan.case.survey.resources[reference] for reference in sorted(blocking))
    stacks = [resource for resource in resources if resource.is_stack and not resource.part_of]
    return " && ".join(stack.remedy for stack in sorted(stacks, key=lambda stack: not stack.uses))
