"""What may go after a destroy that succeeded, and what fails it after all."""

from eks_teardown.model import Ref
from eks_teardown.policy.case import Case
from eks_teardown.policy.names.collisions import names_in
from eks_teardown.policy.plan import Plan


def has_only_stragglers(plan: Plan) -> bool:
    """What the cluster made is in no state, so no destroy removes it. Nor does one end a recovery window.

    The rest may be another root's.
    """
    resources = [step.resource for step in plan.steps if not step.automatic and not step.resource.lingers]
    return (
        bool(resources) and not plan.case.live and all(one.controlled or one.in_recovery for one in resources)
    )


def fails_a_good_destroy(plan: Plan) -> bool:
    """A failed read, another run's cluster and a leftover that cannot collide do not fail it."""
    colliding = {holder.resource.ref for holder in names_in(plan.case).holders}
    return own_cluster_lives(plan.case) or bool(colliding & leftovers_in(plan))


def own_cluster_lives(case: Case) -> bool:
    return bool(case.live and not case.state.staleness)


def leftovers_in(plan: Plan) -> set[Ref]:
    seen = plan.case.survey.resources
    staying = {r for r, stay in plan.stays.items() if stay.blocks_clean and not seen[r].unreadable}
    return staying | {step.resource.ref for step in plan.steps}
