"""What shows that a resource's run is over. Each returns why. One is enough, if no veto speaks."""

from eks_teardown.documents.request import Source, Trigger
from eks_teardown.model import Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.expiry import expiry_counts, expiry_of
from eks_teardown.policy.facts.gather import Facts
from eks_teardown.policy.facts.triggers import Age, age_of, covers, trigger_in_words
from eks_teardown.policy.rules.table import Table


def cluster_ended(resource: Resource, facts: Facts) -> str | None:
    """It is the cluster or is attached to it, and the cluster has gone, or a trigger or expiry ended it."""
    if not resource.is_of_cluster:
        return None
    if not facts.case.live:
        return "its cluster has gone"
    return next(map(trigger_in_words, facts.triggers.ending_cluster), None)


def tied_to_ended_cluster(resource: Resource, facts: Facts) -> str | None:
    """It is tied to that cluster, and is older than the trigger or a controller made it."""
    if resource.ref not in facts.ties.tied:
        return None
    reaching = (trigger for trigger in facts.triggers.ending_cluster if _reaches(trigger, resource, facts))
    return next(map(trigger_in_words, reaching), None)


def marked_and_named(resource: Resource, facts: Facts) -> str | None:
    """It is marked, and older than a trigger that names its run or than a person's request."""
    if resource.ref not in facts.declared:
        return None
    covering = (trigger for trigger in facts.triggers.ready if covers(trigger, resource, facts.case))
    return next((trigger_in_words(t) for t in covering if not _may_have_come_after(t, resource, facts)), None)


def marked_and_expired(resource: Resource, facts: Facts) -> str | None:
    """It is marked, and past its expiry tag or, with none, its run has been quiet for `max_runtime`."""
    return _expiry(resource, facts) if resource.ref in facts.declared else None


def claimed_in_ended_vpc(resource: Resource, facts: Facts) -> str | None:
    """It has only a claim, and is in the own VPC of a run that is over."""
    is_inside = resource.ref in facts.claims.whereabouts and resource.vpc in facts.claims.ended_vpcs
    return "the run of its VPC is over" if is_inside else None


def ownerless_log_group(resource: Resource, facts: Facts) -> str | None:
    """It is the log group that EKS made again after its cluster had gone, and it is not data."""
    return "EKS left it after its cluster had gone" if resource.ref in facts.claims.ownerless else None


def claimed_and_named(resource: Resource, facts: Facts) -> str | None:
    """It has only a claim, and is older than a trigger that names its run or than a person's request."""
    if resource.ref not in facts.claims.whereabouts:
        return None
    return next((trigger_in_words(t) for t in facts.triggers.ready if covers(t, resource, facts.case)), None)


def expired_orphan(resource: Resource, facts: Facts) -> str | None:
    """A controller made it, no cluster has the name, and it and its run have been quiet for `max_runtime`."""
    awaits_an_apply = resource.claimed_by_name and facts.claims.is_being_built
    is_left = _is_an_orphan(resource, facts) and not (awaits_an_apply or _its_run_lives(facts.case))
    return _expiry(resource, facts) if is_left else None


def orphan_of_ended_run(resource: Resource, facts: Facts) -> str | None:
    """A controller made it, no cluster has the name, some run is over, and it is in no living run's VPC."""
    if not _is_an_orphan(resource, facts) or resource.vpc in facts.claims.living_vpcs:
        return None
    return _of_an_ended_run(facts)


def nodes_of_a_past_cluster(resource: Resource, facts: Facts) -> str | None:
    """It is a run's own self-managed group or template, with no cluster. It ends as a controller's does."""
    if facts.case.live or resource.ref not in facts.claims.self_managed or facts.triggers.waiting:
        return None
    return _of_an_ended_run(facts) or (None if facts.claims.is_being_built else _expiry(resource, facts))


ENDINGS = Table(
    cluster_ended,
    tied_to_ended_cluster,
    marked_and_named,
    marked_and_expired,
    claimed_in_ended_vpc,
    ownerless_log_group,
    claimed_and_named,
    expired_orphan,
    orphan_of_ended_run,
    nodes_of_a_past_cluster,
)


def _expiry(resource: Resource, facts: Facts) -> str | None:
    return (expiry_of(resource, facts.case) or None) if expiry_counts(facts.case) else None


def _its_run_lives(case: Case) -> bool:
    """Returns True if the run of the cluster that has gone has made something within `max_runtime`."""
    lived = case.pinned and case.record.life.last_sign_of(case.run_of(case.pinned))
    return bool(lived and case.now - lived <= case.max_runtime)


def _of_an_ended_run(facts: Facts) -> str | None:
    has_ended = facts.triggers.ready or facts.claims.some_run_has_ended
    return "its cluster has gone, and a run of that name is over" if has_ended else None


def _reaches(trigger: Trigger, resource: Resource, facts: Facts) -> bool:
    case = facts.case
    has_own_expiry = case.marks.expiries_in(resource.tags)
    if trigger.source is Source.EXPIRY and has_own_expiry and not expiry_of(resource, case):
        return False
    return resource.controlled or age_of(resource, trigger, case) is not Age.NEWER


def _may_have_come_after(trigger: Trigger, resource: Resource, facts: Facts) -> bool:
    """A VPC has no creation time. If we first saw it beside a key that came late, it may have too."""
    entry, resumed = facts.case.entry_of(resource), facts.resumed[trigger].get(facts.case.run_of(resource))
    return bool(entry and resumed and not resource.created and resumed <= entry.first_seen)


def _is_an_orphan(resource: Resource, facts: Facts) -> bool:
    if facts.case.live or not (resource.controlled and resource.ref in facts.claims.whereabouts):
        return False
    # A log group that came back holds the name of a run that is over, whatever else is still in grace.
    return not facts.triggers.waiting or (bool(facts.triggers.ready) and resource.holds_name)
