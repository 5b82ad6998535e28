"""Which resources are tied to the pinned cluster. Two runs can share one mark, so the mark does not say."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from eks_teardown.documents.request import Source
from eks_teardown.model import Phase, Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.proof import is_declared
from eks_teardown.policy.facts.triggers import Age, age_of


def of_another_run(resource: Resource, case: Case) -> bool:
    ours = case.pinned and case.run_of(case.pinned)
    return bool(ours) and case.run_of(resource) not in (None, ours) and resource.phase is not Phase.ATTACHED


def referred_to(case: Case, proofs: Collection[Ref]) -> set[Ref]:
    """What the cluster refers to, itself or through what is its own."""
    if case.pinned is None:
        return set()
    known = [
        resource
        for resource in case.survey.resources.values()
        if resource.phase is Phase.ATTACHED or ((entry := case.entry_of(resource)) and entry.referred)
    ]
    its_own = (resource for resource in known if resource.ref in proofs or resource.part_of)
    return {resource.ref for resource in known} | reach([case.live or case.pinned, *its_own], case, proofs)


def tied_in(case: Case, proofs: Collection[Ref], referred: Collection[Ref]) -> set[Ref]:
    pinned = case.pinned
    if pinned is None:
        return set()
    proved = [case.survey.resources[reference] for reference in proofs]
    # A newcomer under the same run tag, or under none, shows that those no longer tell runs apart.
    overlap = any(
        case.run_of(resource) == case.run_of(pinned) and _is_newcomer(resource, case) for resource in proved
    )
    seeds = [
        resource
        for resource in proved
        if not of_another_run(resource, case) and _is_tied(resource, pinned, case, proofs, overlap)
    ]
    return {*referred, *reach(seeds, case, proofs)}


def _is_newcomer(resource: Resource, case: Case) -> bool:
    if resource.controlled:
        return False
    # A run with no expiry of its own lasts at most max_runtime, so what came later is another's.
    pinned = case.pinned
    born = pinned.created if pinned and not case.marks.expiries_in(pinned.tags) else None
    if born and resource.created and resource.created - born > case.config.max_runtime_of(case.name):
        return True
    # A later trigger that says nothing about its run, as the schedule, does not make a newcomer old.
    triggers, runs = case.record.triggers, (None, case.run_of(resource))
    telling = [t for t in triggers if t.source is not Source.SCHEDULE and t.run in runs]
    return all(age_of(resource, trigger, case) is Age.NEWER for trigger in telling or triggers)


def _is_tied(
    resource: Resource, pinned: Resource, case: Case, proofs: Collection[Ref], overlap: bool
) -> bool:
    entry = case.entry_of(resource)
    if entry is None:
        return False
    inside = bool(resource.vpc) and resource.vpc == pinned.vpc
    claimed_here = bool(resource.claim) and (inside or not resource.vpc)
    # A name may be another resource's by the time that it can be seen. An id cannot.
    was_tied = entry.tied or (resource.ref in case.record.tied_unseen and not resource.holds_name)
    if was_tied or (inside and pinned.vpc in proofs) or (resource.controlled and claimed_here):
        return True
    born = resource.created or entry.first_seen
    if is_declared(resource, case) and pinned.created and born < pinned.created:
        return True
    same_run = case.run_of(resource) is not None and case.run_of(resource) == case.run_of(pinned)
    return (inside or same_run or claimed_here) and not overlap and _coexisted(resource, case)


def _coexisted(resource: Resource, case: Case) -> bool:
    entry, record = case.entry_of(resource), case.record
    if case.live or (entry and entry.look <= record.cluster_look):
        return True
    return bool(resource.created and record.cluster_seen and resource.created < record.cluster_seen)


def reach(seeds: Iterable[Resource], case: Case, proofs: Collection[Ref]) -> set[Ref]:
    """Follow references, but only through what is ours: a shared role's policies are not."""
    resources = case.survey.resources
    needs = _declared_by_the_needed(resources)
    queue = list(seeds)
    reached = {resource.ref for resource in queue}
    while queue:
        resource = queue.pop()
        for reference in (
            *resource.uses,
            *resource.relies_on,
            *resource.feeds,
            *resource.parts,
            *needs.get(resource.ref, ()),
        ):
            other = resources.get(reference)
            if other is None and not case.survey.confirms_absent(reference):
                reached.add(reference)
            if other is None or reference in reached or of_another_run(other, case):
                continue
            # A reference by name may have outlived what it named.
            if other.holds_name and not other.controlled and not _coexisted(other, case):
                continue
            reached.add(reference)
            if reference in proofs or other.part_of == resource.ref:
                queue.append(other)
    return reached


def needed_by(users: Iterable[Resource], resources: Mapping[Ref, Resource]) -> set[Ref]:
    """These, and all that they stand on, whoever's it is."""
    needs, queue = _declared_by_the_needed(resources), list(users)
    found = {resource.ref for resource in queue}
    while queue:
        resource = queue.pop()
        new = {*resource.uses, *resource.relies_on, *needs.get(resource.ref, ())} - found
        found |= new
        queue += filter(None, map(resources.get, new))
    return found


def _declared_by_the_needed(resources: Mapping[Ref, Resource]) -> Mapping[Ref, list[Ref]]:
    needs = defaultdict(list)
    for resource in resources.values():
        for user in (*resource.used_by, resource.part_of):
            needs[user].append(resource.ref)
    return needs
