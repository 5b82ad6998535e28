"""A claim proves only what the cluster could have made. People type controllers' tags too."""

from collections.abc import Collection, Mapping

from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.proof import conflict_on, is_declared
from eks_teardown.policy.finding import Finding, Standing
from eks_teardown.policy.same_run import needed_by
from eks_teardown.tags import claims
from eks_teardown.values.times import ROUNDING

_OUTSIDE = Finding(Standing.OTHERS, "it names the cluster, but is outside the cluster's VPC")
_TYPED = "its tag names the cluster, but nothing shows that a controller made it"


class Claimed:
    """Judges resources whose only proof is a claim."""

    def __init__(self, case: Case, proofs: Collection[Ref]) -> None:
        self._case, self._proofs, self._resources = case, proofs, case.survey.resources
        proved = [self._resources[reference] for reference in proofs]
        self._where_it_ran = {
            t.vpc for t in proved if t.vpc and (is_declared(t, case) or claims.EKS.is_on(t.tags, case.name))
        }
        self._with_neighbours = {cluster.vpc for cluster in case.neighbours}
        # With what those stand on, such as a group's launch template.
        within = (
            resource for resource in proved if self._is_own(resource.vpc) or self._is_in_our_groups(resource)
        )
        self.under_our_own = needed_by(within, self._resources)
        self.outside: set[Ref] = set()
        self.placed: set[Ref] = set()
        self._servers = [
            resource for resource in proved if resource.serves and not is_declared(resource, case)
        ]

    def doubt_about(self, resource: Resource, findings: Mapping[Ref, Finding]) -> Finding | None:
        """`findings` has those of the declared resources."""
        if doubt := self._serves_another(resource) or self._guards_anothers_balancer(resource):
            return doubt
        vpc = findings.get(resource.vpc)
        is_over = vpc is not None and vpc.standing is Standing.OVER
        if self._is_own(resource.vpc) and (is_over or not self._is_outside(resource)):
            return None
        if (
            resource.claimed_by_name or resource.is_stack
        ):  # eksctl's stack is older than the cluster that it makes
            return None
        doubt = self._doubt_about_place(resource) or self._doubt_about_maker(resource)
        if not doubt and resource.vpc in self._where_it_ran:
            self.placed.add(resource.ref)
        return doubt

    def _is_own(self, vpc: Ref) -> bool:
        """A root can tag the default VPC, which is everyone's."""
        return vpc in self._proofs and vpc not in self._with_neighbours and not self._resources[vpc].spared

    def _is_in_our_groups(self, resource: Resource) -> bool:
        """Self-managed nodes have no controller, but they are in the run's own security groups."""
        members = filter(None, map(self._resources.get, resource.parts))
        used = filter(
            None, (self._resources.get(reference) for member in members for reference in member.uses)
        )
        return not resource.is_stack and any(
            one.holds_name_in_vpc and is_declared(one, self._case) for one in used
        )

    def _serves_another(self, resource: Resource) -> Finding | None:
        for served in filter(None, map(self._resources.get, resource.serves)):
            if not self._could_be_ours(served):
                return Finding(
                    Standing.OTHERS, f"it names the cluster, but serves the {served}, which is not the run's"
                )
            if doubt := self._serves_another(served):
                return doubt
        if resource.serves_unread and any(
            t.tenant and t.vpc == resource.vpc and not self._could_be_ours(t)
            for t in self._resources.values()
        ):
            return Finding(Standing.UNSURE, f"could not check whom it serves: {resource.serves_unread}")
        return None

    def _guards_anothers_balancer(self, resource: Resource) -> Finding | None:
        """A misnamed controller tags its balancer's security group as it tags the balancer."""
        if not resource.holds_name_in_vpc or claims.EKS.is_on(resource.tags, self._case.name):
            return None
        for server in self._servers:
            doubt = self._serves_another(server) if resource.ref in server.uses else None
            if doubt and doubt.standing is Standing.OTHERS:
                return Finding(
                    Standing.OTHERS, f"it names the cluster, but guards the {server}, which is not the run's"
                )
        return None

    def _could_be_ours(self, resource: Resource) -> bool:
        whole = self._resources.get(resource.part_of)
        is_proved = resource.ref in self._proofs and not conflict_on(resource, self._case)
        return is_proved or (whole is not None and self._could_be_ours(whole))

    def _doubt_about_place(self, resource: Resource) -> Finding | None:
        pinned = self._case.pinned
        if self._is_outside(resource):
            self.outside.add(resource.ref)
            return _OUTSIDE
        if not resource.vpc or resource.vpc in self._where_it_ran or (pinned and resource.vpc == pinned.vpc):
            return None
        if (entry := self._case.entry_of(resource)) and entry.placed:
            return None  # what showed that the cluster ran here is among what we delete
        if resource.vpc in self._with_neighbours:
            return Finding(Standing.OTHERS, "it names the cluster, but is in another cluster's VPC")
        return Finding(
            Standing.UNSURE, "it names the cluster, but nothing shows that the cluster ran in its VPC"
        )

    def _doubt_about_maker(self, resource: Resource) -> Finding | None:
        pinned, entry = self._case.pinned, self._case.entry_of(resource)
        born = resource.created or (entry.first_seen if entry else None)
        if pinned and pinned.created and born and born + ROUNDING < pinned.created:
            return Finding(Standing.OTHERS, "it names the cluster, but is older than it")
        if resource.controlled or resource.ref in self.under_our_own or (entry and entry.under_our_own):
            return None
        # One that came after the cluster may well be its self-managed group.
        return Finding(Standing.UNSURE if pinned and resource.created else Standing.OTHERS, _TYPED)

    def _is_outside(self, resource: Resource) -> bool:
        """Once found outside, it stays so: the VPC that showed it is among what we delete."""
        pinned, record, entry = self._case.pinned, self._case.record, self._case.entry_of(resource)
        if not resource.vpc or (pinned and resource.vpc == pinned.vpc):
            return False
        if entry and entry.outside:
            return True
        # Since an earlier execution saw the pinned cluster go, another may have come and gone elsewhere.
        is_later = entry and record.cluster_seen and record.cluster_look < record.first_look <= entry.look
        if pinned and not is_later:
            return True
        return bool(self._where_it_ran) and resource.vpc not in self._where_it_ran
