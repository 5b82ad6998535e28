"""What the record keeps of a survey: the cluster, signs of life, sightings and triggers."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from eks_teardown.documents.record import Life, key_prefix
from eks_teardown.documents.request import Source, Trigger
from eks_teardown.model import CLUSTER, Ref, Resource
from eks_teardown.policy.case import Case, entry_key
from eks_teardown.policy.facts.expiry import expiry_counts, expiry_of
from eks_teardown.policy.facts.life import life_in
from eks_teardown.policy.facts.lock import runs_under_the_lock
from eks_teardown.policy.facts.neighbours import vouches
from eks_teardown.policy.facts.proof import is_declared
from eks_teardown.policy.facts.use import is_the_caller
from eks_teardown.policy.noting.progress import note_progress
from eks_teardown.policy.noting.record import entry_for, withdraw_notice


def note_survey(case: Case, proofs: Collection[Ref]) -> None:
    record = case.record
    record.looks, record.part_read = record.looks + 1, None
    record.blind |= {spot.kind: record.looks for spot in case.survey.blind_spots}
    record.unasked = tuple(dict.fromkeys((*record.unasked, *case.survey.unasked)))
    _pin_what_has_gone(case, proofs)
    _note_cluster(case)
    proved = [case.survey.resources[reference] for reference in proofs]
    _note_life(case, proved)
    _note_sightings(case, proved)
    _note_changes(case)
    _note_lock(case, proved)


def note_standing(case: Case, signs: Mapping[Ref, str]) -> None:
    """What showed it may go with the cluster. Who we are says nothing of the next execution."""
    for reference, why in signs.items():
        if not is_the_caller(resource := case.survey.resources[reference], case):
            entry_for(resource, case).standing = why


def _pin_what_has_gone(case: Case, proofs: Collection[Ref]) -> None:
    """A cluster that has gone still tells, through its state or history, which leftovers are its own."""
    record = case.record
    left = any(not case.survey.resources[reference].spent for reference in proofs)
    if left and record.known_cluster and case.survey.confirms_absent(case.cluster_ref):
        record.cluster = record.known_cluster
        if not case.entry_of(record.cluster):
            entry_for(record.cluster, case)


def _note_cluster(case: Case) -> None:
    record, cluster = case.record, case.live
    never_read = record.looks == record.first_look or record.blind.get(CLUSTER) == record.looks - 1
    if cluster and record.cluster is None and never_read:
        record.cluster = cluster
    if cluster and case.is_pinned(cluster):
        record.cluster, record.cluster_gone = cluster, None
        record.cluster_look, record.cluster_seen = record.looks, case.now
    elif record.cluster and not case.survey.is_blind_to(CLUSTER):
        has_gone = cluster is None or cluster.pin != record.cluster.pin
        record.cluster_gone = (record.cluster_gone or case.now) if has_gone else None


def _note_life(case: Case, proved: list[Resource]) -> None:
    record, cluster = case.record, case.live
    _forget_misread_signs(case, proved)
    record.life = record.life.merged(
        life_in(case, (resource for resource in proved if is_declared(resource, case)))
    )
    prefix = key_prefix(cluster.ref, cluster.pin) if cluster and not case.entry_of(cluster) else None
    before = [entry for key, entry in record.entries.items() if prefix and key.startswith(prefix)]
    if cluster and before:
        # The change came after we last saw the old tag, and no later than now.
        run, unchanged = (
            case.run_of(cluster) or "",
            max(entry.last_seen or entry.first_seen for entry in before),
        )
        record.life = record.life.merged(Life(active={run: unchanged}, retagged={run: case.now}))


def _forget_misread_signs(case: Case, proved: list[Resource]) -> None:
    """A name that AWS has created again can show its predecessor's tags for a moment."""
    record, active = case.record, dict(case.record.life.active)
    for resource in (resource for resource in proved if resource.reusable_id and not resource.tags):
        for run, made in record.life.active.items():
            entry = record.entries.get(key_prefix(resource.ref, resource.pin) + run)
            if run and made == resource.created and entry and entry.reborn:
                active.pop(run, None)
    record.life = replace(record.life, active=active)


def _note_sightings(case: Case, proved: list[Resource]) -> None:
    record = case.record
    names = {entry.ref for entry in record.entries.values()}
    for resource in proved:
        _retire_namesake(resource, case)
        if case.entry_of(resource) is None and not (resource.ref in names and _repin(resource, case)):
            entry_for(resource, case).reborn = resource.ref in names
        if case.live and resource.pin and case.state.proves(resource):
            entry_for(resource, case).in_checked_state = True
        if resource is case.live:
            entry_for(resource, case).last_seen = case.now
        record.vouched = record.vouched or vouches(resource, case)
        if case.live and case.is_pinned(case.live):
            known = {(issue.nodegroup, issue.code, issue.message) for issue in record.issues}
            record.issues += [i for i in resource.issues if (i.nodegroup, i.code, i.message) not in known]
    if case.live and not case.marks.borne_by(case.live.tags):
        record.vouched = False


def _retire_namesake(resource: Resource, case: Case) -> None:
    """With no time or id to pin it by, a name that was seen gone and is back is another resource."""
    entries, key = case.record.entries, entry_key(resource, case.marks)
    if resource.reusable_id and not resource.pin and key in entries and entries[key].gone:
        entries[f"{key}#{case.record.looks}"] = entries.pop(key)


def _repin(resource: Resource, case: Case) -> bool:
    """What could not be read, or what an earlier release read less of, was noted under a weaker pin."""
    entries = case.record.entries
    if resource.created is None:
        return False
    for weaker in (replace(resource, unique_id=""), replace(resource, unique_id="", created=None)):
        entry = entries.get(key := entry_key(weaker, case.marks))
        if entry and not entry.gone and resource.created <= entry.first_seen:
            entries[entry_key(resource, case.marks)] = entries.pop(key)
            return True
    return False


def _note_changes(case: Case) -> None:
    record = case.record
    for key, entry in record.entries.items():
        resource = case.survey.resources.get(entry.ref)
        if resource is None:
            if case.survey.confirms_absent(entry.ref):
                entry.gone = entry.gone or case.now
        elif entry_key(resource, case.marks) == key:
            note_progress(entry, resource, case)
        elif not resource.unreadable and not key.startswith(key_prefix(resource.ref, resource.pin)):
            entry.gone = entry.gone or case.now  # another bears its name now
    may_expire = expiry_counts(case) and not case.cluster_hold
    if case.pinned and may_expire and (why := expiry_of(case.pinned, case)):
        record.add_trigger(Trigger(Source.EXPIRY, detail=why, look=record.looks))
        if _has_lived_since_its_notice(case):  # an expiry tag outlasts a sign of life
            withdraw_notice(record)
    elif (case.live or may_expire) and any(trigger.source is Source.EXPIRY for trigger in record.triggers):
        record.triggers = [trigger for trigger in record.triggers if trigger.source is not Source.EXPIRY]
        withdraw_notice(record)


def _note_lock(case: Case, proved: list[Resource]) -> None:
    """A lock is this job's word alone, and history may yet show that a run is not the pipeline's."""
    record, runs = case.record, runs_under_the_lock(case, proved)
    ours, asked = record.request.exclusive_run, record.request.trigger
    record.triggers = [
        one
        for one in record.triggers
        if one.source is not Source.LOCK or (ours and one.at == asked.at and not runs.get(one.run or ""))
    ]
    for run in (run for run, unlocked in runs.items() if not unlocked):
        record.add_trigger(
            Trigger(Source.LOCK, asked.at, run, detail=f"held by run {ours}", look=record.first_look)
        )


def _has_lived_since_its_notice(case: Case) -> bool:
    due, lived = case.record.notice_due, case.live and case.record.life.last_sign_of(case.run_of(case.live))
    return bool(due and lived and lived > due - case.config.grace)
