"""Vetoes on what has only a claim. People type controllers' tags too, and misname controllers."""

from eks_teardown.model import Resource
from eks_teardown.policy.facts.claims import Whereabouts
from eks_teardown.policy.facts.conflicts import conflict_on
from eks_teardown.policy.facts.gather import Facts
from eks_teardown.policy.facts.graph import closure
from eks_teardown.policy.facts.ties import is_under_our_own
from eks_teardown.policy.finding import Finding, Standing
from eks_teardown.tags import claims
from eks_teardown.values.times import ROUNDING

_TYPED = "its tag names the cluster, but nothing shows that a controller made it"


def serves_a_stranger(resource: Resource, facts: Facts) -> Finding | None:
    """It has only a claim, and sends traffic to someone else's target."""
    served = _strangers_served_by(resource, facts) if resource.ref in facts.claims.whereabouts else []
    return _anothers(f"serves the {served[0]}, which is not the run's") if served else None


def guards_a_strangers_balancer(resource: Resource, facts: Facts) -> Finding | None:
    """It has only a claim, and is the security group of such a load balancer."""
    is_a_claimed_group = resource.holds_name_in_vpc and resource.ref in facts.claims.whereabouts
    if not is_a_claimed_group or claims.EKS.is_on(resource.tags, facts.case.name):
        return None
    for server in facts.claims.servers:
        if resource.ref in server.uses and _strangers_served_by(server, facts):
            return _anothers(f"guards the {server}, which is not the run's")
    return None


def unread_targets(resource: Resource, facts: Facts) -> Finding | None:
    """It has only a claim, its targets cannot be read, and someone else's workload is in its VPC."""
    if resource.ref not in facts.claims.whereabouts:
        return None
    for server in filter(lambda one: one.serves_unread, _with_all_it_serves(resource, facts)):
        beside = (one for one in facts.graph.resources.values() if one.tenant and one.vpc == server.vpc)
        if not all(_could_be_ours(one, facts) for one in beside):
            reason = f"could not check whom it serves: {server.serves_unread}"
            return Finding(Standing.UNSURE, reason, is_a_doubt=True)
    return None


def in_another_vpc(resource: Resource, facts: Facts) -> Finding | None:
    """It has only a claim, and is in another VPC than the cluster, and no ended run owns that VPC."""
    whereabouts = facts.claims.whereabouts.get(resource.ref)
    if whereabouts is Whereabouts.OUTSIDE:
        return _anothers("is outside the cluster's VPC")
    return _anothers("is in another cluster's VPC") if whereabouts is Whereabouts.WITH_A_NEIGHBOUR else None


def older_than_its_cluster(resource: Resource, facts: Facts) -> Finding | None:
    """It has only a claim, is not in the run's own VPC, and is older than the cluster."""
    pinned, entry = facts.case.pinned, facts.case.entry_of(resource)
    born = resource.created or (entry.first_seen if entry else None)
    is_older = pinned and pinned.created and born and born + ROUNDING < pinned.created
    return _anothers("is older than it") if is_older and _is_on_shared_ground(resource, facts) else None


def typed_claim(resource: Resource, facts: Facts) -> Finding | None:
    """It has only a claim that anyone can type, and is neither in the run's own VPC nor in its groups."""
    is_ours = resource.controlled or is_under_our_own(resource, facts.case, facts.ties)
    if is_ours or not _is_on_shared_ground(resource, facts):
        return None
    if facts.case.pinned and resource.created:  # it may well be the cluster's self-managed group
        return Finding(Standing.UNSURE, _TYPED, is_a_doubt=True)
    return Finding(Standing.OTHERS, _TYPED)


def in_an_unknown_vpc(resource: Resource, facts: Facts) -> Finding | None:
    """It has only a claim, and nothing shows that the cluster ran in its VPC."""
    if facts.claims.whereabouts.get(resource.ref) is not Whereabouts.UNKNOWN:
        return None
    reason = "it names the cluster, but nothing shows that the cluster ran in its VPC"
    return Finding(Standing.UNSURE, reason, is_a_doubt=True)


ON_A_CLAIM = (
    serves_a_stranger,
    guards_a_strangers_balancer,
    unread_targets,
    in_another_vpc,
    older_than_its_cluster,
    typed_claim,
    in_an_unknown_vpc,
)


def _anothers(but: str) -> Finding:
    return Finding(Standing.OTHERS, f"it names the cluster, but {but}")


def _is_on_shared_ground(resource: Resource, facts: Facts) -> bool:
    return facts.claims.whereabouts.get(resource.ref) is Whereabouts.WITH_THE_CLUSTER


def _with_all_it_serves(server: Resource, facts: Facts) -> list[Resource]:
    resources = facts.graph.resources
    served = closure(server.serves, lambda one: resources[one].serves if one in resources else ())
    return [server, *facts.graph.seen(sorted(served))]


def _strangers_served_by(server: Resource, facts: Facts) -> list[Resource]:
    return [one for one in _with_all_it_serves(server, facts)[1:] if not _could_be_ours(one, facts)]


def _could_be_ours(resource: Resource, facts: Facts) -> bool:
    whole = facts.graph.resources.get(resource.part_of)
    is_proved = resource.ref in facts.proofs and not conflict_on(resource, facts.case)
    return is_proved or (whole is not None and _could_be_ours(whole, facts))
