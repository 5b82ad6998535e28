"""Selects what the triggers allow us to delete, before asking whether anything still needs it."""

from collections.abc import Collection

from eks_teardown.documents.request import Source, Trigger
from eks_teardown.model import Ref, Resource
from eks_teardown.policy.facts.conflicts import conflict_on
from eks_teardown.policy.facts.life import deferring
from eks_teardown.policy.facts.ties import of_another_run
from eks_teardown.policy.facts.triggers import created_after
from eks_teardown.policy.standings import Standings


class Selection:
    def __init__(self, standings: Standings) -> None:
        self.standings, facts = standings, standings.facts
        self.case = case = facts.case
        self._resources, self._proofs, self._void = case.survey.resources, facts.proofs, facts.triggers.void
        self._graph = facts.graph
        self._finishing = case.may_finish and standings.some_run_is_over
        self._went = {entry.ref for entry in case.record.entries.values() if entry.proof and entry.gone}
        over = (r for r, finding in standings.findings.items() if finding.is_over and case.may_finish)
        self.own = {reference: facts.proofs[reference] for reference in over}  # wanted on its own proof
        self.own |= self._to_unblock()
        self.reasons = self._with_dependents()

    def still_wanted(self, resource: Resource, going: Collection[Ref]) -> bool:
        return bool(self._reason(resource, going))

    def _to_unblock(self) -> dict[Ref, str]:
        case, cluster = self.case, self.case.live
        if (
            cluster is None
            or case.cluster_hold
            or all(self._is_about_another_run(t, cluster) for t in case.record.triggers)
        ):
            return {}
        attached = case.attached
        wanted = {resource.ref: why for resource in attached if (why := self._why_unblock(resource))}
        refused = any(
            trigger.source is Source.REFUSED_DELETE
            and not created_after(cluster, trigger)
            and trigger not in self._void
            and not any(trigger.at and sign.at > trigger.at for sign in deferring(case.run_of(cluster), case))
            for trigger in case.record.triggers
        )
        if refused and all(resource.ref in wanted or resource.leaving for resource in attached):
            leaving = {resource.ref: "its deletion is already under way" for resource in attached}
            wanted = leaving | wanted | {cluster.ref: "its owner's DeleteCluster was refused"}
        return wanted

    def _is_about_another_run(self, trigger: Trigger, cluster: Resource) -> bool:
        """Every trigger allows unblock, but a person who names a run means that run alone."""
        return trigger.by_a_person and trigger.run not in (None, self.case.run_of(cluster))

    def _why_unblock(self, resource: Resource) -> str:
        request = self.case.record.request
        if request.unblock_only and resource.ref not in request.unblock_only:
            return ""
        if resource.failed:
            return f"{self._proofs[resource.ref]}, as {resource.status}"
        if resource.ref in request.strays and not created_after(resource, request.trigger):
            return f"{self._proofs[resource.ref]}, and the Terraform state does not know it"
        entry = self.case.entry_of(resource)
        return entry.proof if entry and entry.proof and resource.leaving else ""

    def _with_dependents(self) -> dict[Ref, str]:
        reasons: dict[Ref, str] = {}
        queue = list(self._resources.values())
        while queue:
            resource = queue.pop()
            if resource.ref not in reasons and (reason := self._reason(resource, reasons)):
                reasons[resource.ref] = reason
                queue += self._graph.seen(self._graph.dependents.get(resource.ref, ()))
        return reasons

    def _reason(self, resource: Resource, going: Collection[Ref]) -> str:
        case, own = self.case, self.own.get(resource.ref, "")
        if resource.part_of and not case.survey.confirms_absent(resource.part_of):
            return (
                f"AWS removes it with {self._resources[resource.part_of]}"
                if resource.part_of in going
                else ""
            )
        leaders = self._graph.seen(resource.follows)
        if own and (resource.controlled or not leaders):
            return own
        if any(case.hold_on(leader) for leader in leaders):
            return ""
        leaders = [leader for leader in leaders if not self._graph.is_everyones(leader)]
        if as_dependent := self._as_dependent(resource, leaders, going):
            return own or as_dependent
        # A marked rule may be taken from a shared group, but not from one of ours that is still in use.
        ours = (leader.ref in self._proofs and leader.ref not in case.not_the_runs for leader in leaders)
        return "" if any(ours) else own

    def _as_dependent(self, resource: Resource, leaders: list[Resource], going: Collection[Ref]) -> str:
        case = self.case
        leaving = {leader.ref: leader for leader in leaders if leader.ref in going}
        if resource.follows_all and leaving.keys() != set(resource.follows):
            return ""
        entry, lost = case.entry_of(resource), [r for r in resource.points_at if r not in self._resources]
        if not all(map(self._went_with_the_run, lost)):
            return ""
        went = next(filter(self._has_gone, entry.leaders if entry else ()), next(iter(lost), ""))
        leader = next(iter(leaving.values()), None)
        is_anothers = resource.ref in case.not_the_runs and not resource.only_a_link
        if not (leader or (went and self._finishing)) or is_anothers or conflict_on(resource, case):
            return ""
        if leader:
            return f"a dependent of {leader}"
        return "" if of_another_run(resource, case) else f"left behind by {went}"

    def _went_with_the_run(self, reference: Ref) -> bool:
        """We deleted it, or else its owner did, and the inventory or a state knows it as this run's."""
        case, state = self.case, self.case.record.request.state
        in_state = bool(state and reference in state.dns) and not case.state.staleness
        was_tied = any(entry.tied for entry in case.record.entries.values() if entry.ref == reference)
        has_ended = not case.live or bool(self.standings.facts.triggers.ending_cluster)
        is_known = (in_state or was_tied) and has_ended
        return self._has_gone(reference) or (is_known and case.survey.confirms_absent(reference))

    def _has_gone(self, reference: Ref) -> bool:
        return reference in self._went and self.case.survey.confirms_absent(reference)
