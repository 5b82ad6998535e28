"""For each resource with a proof: is its run over?"""

from collections.abc import Mapping
from datetime import datetime
from functools import cached_property

from eks_teardown.documents.request import Source, Trigger
from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.claimed import Claimed
from eks_teardown.policy.facts.expiry import expiry_counts, expiry_of
from eks_teardown.policy.facts.life import lived_after
from eks_teardown.policy.facts.ownerless import is_being_built, ownerless_among
from eks_teardown.policy.facts.proof import conflict_on, is_declared
from eks_teardown.policy.facts.triggers import (
    Age,
    age_of,
    covers,
    created_after,
    ready_at,
    sorted_triggers,
)
from eks_teardown.policy.finding import Finding, Standing
from eks_teardown.policy.live_cluster import lives_with_cluster
from eks_teardown.policy.neighbours import SharedMark
from eks_teardown.policy.same_run import of_another_run, referred_to, tied_in

_OVER = Finding(Standing.OVER)


class Coverage:
    def __init__(self, case: Case, proofs: Mapping[Ref, str]) -> None:
        self._case = case
        self._proved = [case.survey.resources[reference] for reference in proofs]
        self.referred = referred_to(case, proofs)
        self.tied = tied_in(case, proofs, self.referred)
        self._lives_with_cluster = {*self.tied, *lives_with_cluster(case, self._proved)}
        self.shared_mark = SharedMark(case, proofs, self.referred)
        self.claimed = Claimed(case, proofs)
        self.triggers = sorted_triggers(case, [t for t in self._proved if is_declared(t, case)])
        self.ready, self._waiting = self.triggers.ready, self.triggers.waiting
        self.overtaken = self.triggers.overtaken
        self._latecomers: dict[Trigger, list[tuple[str | None, datetime]]] = {}

        # What the cluster itself made is judged by its surroundings, so those come first.
        self.findings: dict[Ref, Finding] = {}
        self._anything_over = self.cluster_over
        for resource in sorted(self._proved, key=lambda resource: not is_declared(resource, case)):
            self.findings[resource.ref] = finding = self._judge(resource)
            self._anything_over |= finding == _OVER and not resource.spent

    @cached_property
    def ownerless(self) -> set[Ref]:
        """Ask only once the declared resources have been judged."""
        return ownerless_among(self._proved, self.findings, self._case)

    @property
    def cluster_over(self) -> bool:
        return bool(self.triggers.ending_cluster)

    @property
    def in_force(self) -> bool:
        """Whether some run is known to be over."""
        return self._anything_over or bool(self.ready)

    @property
    def ends_beside_a_hold(self) -> bool:
        """The cluster is held, but something of another run's is to go, now or after grace."""
        resources = self._case.survey.resources
        is_due = any(finding == _OVER and not resources[r].spent for r, finding in self.findings.items())
        return bool(self._case.cluster_hold and (is_due or self.grace_ends))

    @property
    def grace_ends(self) -> datetime | None:
        """When the next trigger that has something to finish may do so."""
        case = self._case
        left = [t for t in self._proved if not t.spent and self.findings[t.ref] != _OVER]
        if case.cluster_hold:
            left = [resource for resource in left if of_another_run(resource, case)]
        elif case.pinned and not self.cluster_over:
            left.append(case.pinned)
        useful = (t for t in self._waiting if any(covers(t, resource, case) for resource in left))
        return min((ready_at(trigger, case) for trigger in useful), default=None)

    def _judge(self, resource: Resource) -> Finding:
        """Whose it is, then whether that run is over. A doubt matters only once it is."""
        is_only_claimed = not (resource.is_of_cluster or is_declared(resource, self._case))
        doubt = self.claimed.doubt_about(resource, self.findings) if is_only_claimed else None
        if finding := self._given_away(resource) or (
            doubt if doubt and doubt.standing is Standing.OTHERS else None
        ):
            return finding
        finding = self._by_its_run(resource)
        return (doubt or self.shared_mark.doubt_about(resource) or finding) if finding == _OVER else finding

    def _given_away(self, resource: Resource) -> Finding | None:
        case = self._case
        if conflict := conflict_on(resource, case):
            return Finding(Standing.OTHERS, conflict)
        entry = case.entry_of(resource)
        if anothers := case.state.gives_away(resource, bool(entry and entry.in_checked_state)):
            return Finding(Standing.OTHERS, anothers)
        if case.state.cannot_vouch_for(resource):
            return Finding(Standing.UNSURE, "could not check that no later run has reused the state's names")
        return None

    def _by_its_run(self, resource: Resource) -> Finding:
        case, is_its_own = self._case, resource.is_of_cluster
        if case.cluster_hold and not (
            of_another_run(resource, case) or self.findings.get(resource.vpc) == _OVER
        ):
            return Finding(Standing.LIVE, f"{case.name} is {case.cluster_hold}, and its whole run with it")
        if case.live and not self.cluster_over and resource.ref in self._lives_with_cluster:
            return Finding(Standing.LIVE, f"the run of {case.name} is not known to be over")
        if is_its_own or self._ends_with_cluster(resource):
            return _OVER
        if not is_declared(resource, case):
            return self._judge_claim(resource)
        covering = [trigger for trigger in self.ready if covers(trigger, resource, case)]
        if not all(self._may_have_come_after(resource, trigger) for trigger in covering):
            return _OVER
        if expiry_counts(case) and expiry_of(resource, case):
            return _OVER
        if covering and not case.run_of(resource):
            return Finding(Standing.UNSURE, "a run began just after the request, and it may be that run's")
        return self._uncovered(resource)

    def _may_have_come_after(self, resource: Resource, trigger: Trigger) -> bool:
        """A VPC has no creation time. If we first saw it beside a key that came late, it may have too."""
        case, entry = self._case, self._case.entry_of(resource)
        if resource.created or entry is None:
            return False
        if trigger not in self._latecomers:
            self._latecomers[trigger] = [
                (case.run_of(other), other.created)
                for other in self._proved
                if other.created and created_after(other, trigger) and is_declared(other, case)
            ]
        run = case.run_of(resource)
        return any(its == run and made <= entry.first_seen for its, made in self._latecomers[trigger])

    def _ends_with_cluster(self, resource: Resource) -> bool:
        return resource.ref in self.tied and any(
            self._reaches(t, resource) for t in self.triggers.ending_cluster
        )

    def _reaches(self, trigger: Trigger, resource: Resource) -> bool:
        case = self._case
        has_own_expiry = case.marks.expiries_in(resource.tags)
        if trigger.source is Source.EXPIRY and has_own_expiry and not expiry_of(resource, case):
            return False
        return resource.controlled or age_of(resource, trigger, case) is not Age.NEWER

    def _judge_claim(self, resource: Resource) -> Finding:
        """A claim names the cluster, but not the run: where the resource stands must say which."""
        case = self._case
        if self.findings.get(resource.vpc) == _OVER or resource.ref in self.ownerless:
            return _OVER
        if self.ownerless and case.unattended and not case.record.vouched:
            return Finding(Standing.OTHERS, "nothing shows that its cluster had the mark")
        if any(covers(trigger, resource, case) for trigger in self.ready):
            return _OVER
        # A log group that came back holds the name of a run that is over, whatever else is still in grace.
        is_due = not self._waiting or (bool(self.ready) and resource.holds_name)
        is_orphan = not case.live and resource.controlled and is_due
        awaits_an_apply = resource.claimed_by_name and is_being_built(self._proved, self.findings, case)
        if is_orphan and expiry_counts(case) and expiry_of(resource, case) and not awaits_an_apply:
            return _OVER
        if resource.vpc in self.findings and case.run_of(case.survey.resources[resource.vpc]):
            return self.findings[resource.vpc]
        return _OVER if is_orphan and self.in_force else self._uncovered(resource)

    def _uncovered(self, resource: Resource) -> Finding:
        case, run = self._case, self._case.run_of(resource)
        if all(age_of(resource, trigger, case) is Age.NEWER for trigger in case.record.triggers):
            return Finding(Standing.OTHERS, "it appeared after the trigger, so it is the next run's")
        ended = {trigger.run for trigger in self.ready if trigger.run}
        if case.pinned and self.cluster_over and (pinned_run := case.run_of(case.pinned)):
            ended.add(pinned_run)
        if run and (of_another_run(resource, case) or (ended and run not in ended)):
            return Finding(Standing.OTHERS, f"it is run {run}'s, which is not known to be over")
        if run and self.ready and all(lived_after(trigger, run, case) for trigger in self.ready):
            return Finding(Standing.LIVE, "its run has shown life since the request")
        if not self.ready or self._waiting or (case.live and not self.cluster_over):
            return Finding(Standing.LIVE, "its run is not known to be over")
        if case.marks.expiries_in(resource.tags) and all(t.source is Source.EXPIRY for t in self.ready):
            return Finding(Standing.LIVE, "its own expiry has not passed, or cannot be read")
        if self._is_a_second_copy(resource):
            return Finding(Standing.OTHERS, "nothing ties it to this cluster, so it is another run's")
        return Finding(Standing.UNSURE, "nothing shows whether it is this run's or another's")

    def _is_a_second_copy(self, resource: Resource) -> bool:
        """The next run builds a VPC and a key of its own before it collides on a name."""
        case = self._case
        if case.pinned is None or case.run_of(resource) or resource.kind in case.record.blind:
            return False
        if resource.holds_name or resource.reusable_id:
            return False
        clusters_vpc = case.survey.resources.get(case.pinned.vpc)
        if resource.vpc and clusters_vpc and not is_declared(clusters_vpc, case):
            return False  # a root that borrows its network builds no copy of it
        return resource.vpc != case.pinned.vpc or not resource.vpc
