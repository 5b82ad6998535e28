"""What history's record of a create, or the lack of one, says of a marked resource."""

from eks_teardown.evidence import ONE_APPLY, Event
from eks_teardown.model import Resource
from eks_teardown.policy.facts.clusters import was_at_work
from eks_teardown.policy.facts.copies import as_a_copy
from eks_teardown.policy.facts.proof import is_own_vpc
from eks_teardown.policy.facts.standing.ages import Ages
from eks_teardown.policy.facts.use import is_role_of


def made_by_another(resource: Resource, ages: Ages) -> Event | None:
    """Returns its create, if that was no part of an apply of the test root. People paste `default_tags`."""
    case, clusters = ages.case, ages.clusters
    evidence, run = case.survey.evidence, case.run_of(resource)
    made, creators = evidence.made.get(resource.ref), [one.creator for one in clusters if one.creator]
    if not made or made.actor.is_aws:
        return None
    # The run's pods make stores too, and a copy of the run's data says nothing of a root.
    if resource.data_class and (not made.actor.is_person or as_a_copy(resource, case)):
        return None
    entry = case.entry_of(resource)
    # With no creator to compare, any role may be the pipeline's. We delete what showed an apply.
    if not creators and (clusters or not made.actor.is_person or (entry and entry.proof)):
        return None
    marked = [one for one in case.survey.resources.values() if case.marks.borne_by(one.tags)]
    applies = [one.created for one in marked if one.is_for_a_cluster and one.created]
    applies += (last.created for last in clusters[:1])
    is_a_runs = (
        any(one and one.is_same_as(made.actor) for one in (evidence.caller, *creators))
        or any(is_role_of(made.actor, one) and not one.has_unseen_users for one in marked)
        or any(abs(made.time - time) <= ONE_APPLY for time in applies)
        or any(resource.ref in one.uses or (run and run == one.run) for one in clusters)
        or any(resource.vpc == last.vpc and is_own_vpc(last.vpc, case) for last in clusters[:1])
    )
    return None if is_a_runs else made


def may_be_of_an_older_root(resource: Resource, ages: Ages) -> bool:
    """Returns True if nothing dates it, and it has nothing to do with what a run made."""
    case, clusters, graph = ages.case, ages.clusters, ages.graph
    evidence, entry = case.survey.evidence, case.entry_of(resource)
    if resource.ref not in evidence.unrecorded:
        return False
    if resource.ref in evidence.mentioned:
        return True
    near = graph.seen((*resource.uses, *resource.feeds, *resource.used_by))
    near += (one for one in graph.resources.values() if resource.ref in one.uses)
    dates = [one.created for one in near if one.created and case.marks.borne_by(one.tags)]
    return not (entry and (entry.proof or entry.referred)) and not any(
        resource.ref in last.uses or any(was_at_work(last, date, case) for date in dates)
        for last in clusters[:1]
    )
