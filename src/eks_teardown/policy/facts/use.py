"""Who has used a role or a key, other than the run that made it. A leaked cluster uses its own for ever."""

from datetime import datetime, timedelta

from eks_teardown.evidence import Actor, Event, Use
from eks_teardown.model import Ref, Resource, split_ref
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.clusters import known_clusters
from eks_teardown.policy.facts.graph import Graph
from eks_teardown.values.times import format_time

SESSION = timedelta(hours=1)  # how long a role is usually assumed for


def is_the_caller(resource: Resource, case: Case) -> bool:
    caller = case.survey.evidence.caller
    return bool(caller and resource.is_global and is_role_of(caller, resource))


def is_role_of(actor: Actor, resource: Resource) -> bool:
    """A user counts as its own role. A session's ARN drops the role's path."""
    if actor.arn and actor.arn == resource.arn:
        return True
    has_its_name = bool(actor.role) and actor.role == resource.id and ":role/" in resource.arn
    return has_its_name and actor.arn.partition(":role/")[0] == resource.arn.partition(":role/")[0]


def use_by_others(resource: Resource, after: datetime, case: Case, graph: Graph) -> Use | None:
    """Returns its use since then, with the calls that are not its run's. With none, nobody is known."""
    use = case.survey.evidence.used.get(resource.ref)
    if use is None or use.time <= after or not resource.has_unseen_users:
        return None
    if use.credential:
        return use
    latest = [call for call in use.calls[:1] if call.time >= use.time - SESSION]
    calls = (call for call in use.calls if call.time > after or call in latest)
    if others := tuple(call for call in calls if not _is_its_own(call, resource, case, graph)):
        return Use(use.time if others[0] in latest else others[0].time, others)
    return None if latest or has_a_user_of_ours(resource, case, graph) else Use(use.time)


def has_a_user_of_ours(resource: Resource, case: Case, graph: Graph) -> bool:
    """Returns True if a cluster of this name, or something with its mark, stands or stood on it."""
    if any(resource.ref in cluster.uses for cluster in known_clusters(case, graph)):
        return True
    entry = case.entry_of(resource)
    return bool(entry and (entry.referred or entry.after)) or is_under_a_workload(resource, case, graph)


def is_under_a_workload(resource: Resource, case: Case, graph: Graph) -> bool:
    ours = (one for one in graph.resources.values() if one.claim or case.marks.borne_by(one.tags))
    users = (one for one in ours if not (one.is_global or one.neighbour_in or one is resource))
    return resource.ref in graph.needed_by(users)


def use_in_words(use: Use) -> str:
    who = f"by {use.calls[0].actor}" if use.calls else "and history does not say by whom"
    who = f"with {use.credential}" if use.credential else who
    return f"it was last used at {format_time(use.time)}, {who}"


def _is_its_own(call: Event, resource: Resource, case: Case, graph: Graph) -> bool:
    actor = call.actor
    if actor.is_aws:  # AWS's own calls do not say for whom they are
        return has_a_user_of_ours(resource, case, graph)
    clusters = known_clusters(case, graph)
    if actor.issuer and any(actor.issuer == cluster.issuer for cluster in clusters):
        return True
    roles = (one for one in graph.resources.values() if one.is_global and is_role_of(actor, one))
    footings = [one.uses for one in clusters if actor.role in map(_name_in, one.uses)]
    if role := next(roles, None):
        # Clusters may share a role, and each uses its own key under it.
        is_its_own = (
            case.marks.borne_by(role.tags) or role.claim or any(resource.ref in one for one in footings)
        )
        return not role.has_unseen_users and bool(is_its_own)
    if footings:
        return True  # the cluster's own role has gone, and a fresh runner has no inventory to know it by
    return any(entry.proof and entry.id == actor.role for entry in case.record.entries.values())


def _name_in(reference: Ref) -> str:
    return split_ref(reference)[1]
