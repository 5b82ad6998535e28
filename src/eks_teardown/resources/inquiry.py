"""Asking AWS's records about what is left. With nothing left, it asks nothing."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from eks_teardown.aws.calls import AWS_ERRORS, explain, unless_gone
from eks_teardown.aws.events import actor_named
from eks_teardown.aws.history import REACH, Question
from eks_teardown.evidence import COPY_NO_TAGS, ONE_APPLY, ClusterRecord, Event, Evidence, KnownCluster, Use
from eks_teardown.model import CLUSTER, Ref, Resource, ref
from eks_teardown.resources import names
from eks_teardown.resources.kind import name_in, ref_if, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.undeleted.deletions import creations_of, fates_of

_MOST_CLUSTERS = 10
_A_MOMENT = timedelta(minutes=1)
_LOOK_BACK = timedelta(days=7)  # before the last cluster, for what a killed apply made


def evidence_on(reader: Lookup, resources: Collection[Resource]) -> Evidence:
    caller = actor_named(reader.aws.caller) if reader.aws.caller else None
    left = [one for one in resources if not (one.spent or one.adopted or one.neighbour_in or one.part_of)]
    declared = [one for one in left if reader.is_declared(one.kind, one.id, one.tags)]
    has_come_back = reader.record.request.is_from_a_runner and any(one.as_aws_left_it for one in left)
    if not (declared or has_come_back or any(one.claim and one.vpc for one in left)):
        return Evidence(caller)
    clusters = clusters_in_history(reader)
    shows_no_cluster = bool(reader.history_gap and not clusters)
    own = reader.own_cluster
    dates = [one.created for one in clusters] + ([own.created] if own and own.created else [])
    made = dict(_copies(reader, declared))
    before = max(dates, default=reader.record.started) - reader.config.max_runtime_of(reader.cluster)
    of_undated, mentioned, unrecorded = _ages(reader, declared, clusters, before)
    made |= of_undated
    used, use_unread = _last_uses(reader, declared)
    if any(one.creator for one in clusters) or not dates:
        made |= _makers(reader, declared, max(dates, default=None))
    made |= _first_makers(reader, declared, clusters, made)
    evidence = Evidence(caller, clusters, made, mentioned, used, use_unread, unrecorded=unrecorded)
    fates = fates_of(reader, declared, clusters)
    evidence = replace(evidence, deleted=tuple(fates.deleted), outlived=tuple(fates.outlived))
    if len(clusters) > 1:
        evidence = replace(evidence, named_at=dict(creations_of(reader, declared)))
    is_unread, is_denied = shows_no_cluster or reader.history_has_failed, bool(reader.record.history_denied)
    return replace(evidence, gap=reader.history_gap, is_unread=is_unread, is_denied=is_denied)


def clusters_in_history(reader: Lookup) -> tuple[KnownCluster, ...]:
    """Either of its two records is enough to know a cluster by."""
    own = reader.own_cluster
    until = own.created + _A_MOMENT if own and own.created else reader.record.started
    known: dict[int, KnownCluster] = {}
    for operation in ("CreateCluster", "DeleteCluster"):
        question = Question("EventName", operation, reader.cluster, until=until, most=_MOST_CLUSTERS)
        for event in reader.recall(question):
            if record := event.cluster:
                key, told = int(record.created.timestamp()), _known_by(record, event, reader)
                if operation == "CreateCluster":
                    known[key] = replace(told, creator=event.actor)
                else:
                    creator = known.get(key, told).creator
                    known[key] = replace(told, creator=creator, deleted=event.time, was_cleared=event.is_ours)
    return tuple(known[key] for key in sorted(known, reverse=True))


def _known_by(record: ClusterRecord, event: Event, reader: Lookup) -> KnownCluster:
    uses = (
        *refs(names.VPC, record.vpc),
        *refs(names.SUBNET, *record.subnets),
        *refs(names.SECURITY_GROUP, *record.security_groups),
        *refs(names.ROLE, *map(name_in, record.roles)),
        *(reference for key in record.keys for reference in names.key_refs(key)),
    )
    vpc, run = ref_if(names.VPC, record.vpc), reader.marks.run_of(event.tags)
    is_marked = event.tags.get(reader.config.tags.mark) == reader.cluster
    return KnownCluster(record.created, uses, vpc, record.issuer, run, is_marked=is_marked)


def _copies(reader: Lookup, declared: Collection[Resource]) -> Iterator[tuple[Ref, Event]]:
    """Yields the create of each store that may have its tags from something else."""
    for resource in declared:
        if operations := set(kinds()[resource.kind].created_by if resource.data_class else ()) - COPY_NO_TAGS:
            until = resource.created + _A_MOMENT if resource.created else None
            events = reader.recall(Question("ResourceName", resource.id, until=until))
            if made := next((event for event in events if event.name in operations), None):
                yield resource.ref, made


def _makers(
    reader: Lookup, declared: Collection[Resource], last: datetime | None
) -> Iterator[tuple[Ref, Event]]:
    """Yields the create of each resource that is dated, and did not come with the last cluster."""
    for one in (one for one in declared if one.kind in kinds() and not one.controlled):
        operations = kinds()[one.kind].created_by
        if one.data_class:  # `_copies` asks about the rest
            operations = tuple(sorted(COPY_NO_TAGS.intersection(operations)))
        came_with_it = one.created and last and abs(one.created - last) <= ONE_APPLY
        if one.created and not came_with_it and reader.now - one.created < REACH:
            region = reader.aws.place.home_region if one.is_global else None
            span = (one.created - _A_MOMENT, one.created + _A_MOMENT)
            for operation in operations:
                question = Question("EventName", operation, "", *span, 1, region, made=(one.id,))
                yield from ((one.ref, event) for event in reader.recall(question))


def _first_makers(
    reader: Lookup, declared: Collection[Resource], clusters: Collection[KnownCluster], made: Collection[Ref]
) -> Iterator[tuple[Ref, Event]]:
    """CI's lock binds only the pipeline's own runs. This asks who began each run that nothing else places."""
    ours, run_of = reader.record.request.exclusive_run, reader.marks.run_of
    placed = {
        None,
        ours,
        *(one.run for one in clusters),
        *(run_of(r.tags) for r in declared if r.ref in made),
    }
    for run in sorted(filter(None, {run_of(one.tags) for one in declared} - placed)) if ours else ():
        its_own = (one for one in declared if run_of(one.tags) == run and one.kind in kinds())
        dated = [one for one in its_own if one.created and kinds()[one.kind].created_by]
        yield from _makers(reader, sorted(dated, key=lambda one: one.created or reader.now)[:2], None)


def _ages(
    reader: Lookup, declared: Collection[Resource], clusters: Collection[KnownCluster], before: datetime
) -> tuple[dict[Ref, Event], dict[Ref, Event], tuple[Ref, ...]]:
    """For what AWS does not date, it returns the creates, calls that show old age, and what has no create."""
    undated = [one for one in declared if not (one.created or one.controlled or one.data_class)]
    undated = [one for one in undated if one.kind in kinds() and kinds()[one.kind].created_by]
    ran_in = {one.vpc for one in clusters} | {own.vpc for own in filter(None, [reader.own_cluster])}
    long_ago = {one.vpc for one in clusters if one.created < before}
    vpcs = [one for one in undated if one.ref in ran_in]
    mentioned = _mentions(reader, [vpc for vpc in vpcs if vpc.ref not in long_ago], before)
    is_old = any(one.created and one.created < before for one in declared)
    # With no run tag, only its date ties a root's second VPC to the cluster.
    is_untied = any(
        one.kind == names.VPC and one not in vpcs and not reader.marks.run_of(one.tags) for one in undated
    )
    dated = {one.vpc for one in declared if one.fixture and one.created}
    ageless = [vpc.ref for vpc in vpcs if not (vpc.ref in dated or reader.marks.run_of(vpc.tags))]
    is_in_doubt = vpcs and (is_old or is_untied or ageless or mentioned or long_ago & {v.ref for v in vpcs})
    if ran_in and not (is_in_doubt or _has_no_other_date(reader, declared)):
        own = {vpc.ref for vpc in vpcs}
        undated = [one for one in undated if not (one.vpc in own or (one.fixture and one.vpc))]
        undated = [one for one in undated if is_old or not one.used_by]
    made: dict[Ref, Event] = {}
    for kind in sorted({one.kind for one in undated}):
        ids = tuple(sorted(one.id for one in undated if one.kind == kind))
        for operation in kinds()[kind].created_by:
            question = Question("EventName", operation, since=before - _LOOK_BACK, most=len(ids), made=ids)
            made |= {ref(kind, event.made): event for event in reader.recall(question)}
    rest = [one for one in undated if one.ref not in made and one.kind != names.VPC]
    by_id = [one for one in rest if one.holds_name_in_vpc or one.kind == names.ADDRESS]
    loose = tuple(one.ref for one in rest if not (one.holds_name_in_vpc or (one.fixture and one.vpc)))
    recorded = {one.vpc for one in undated if (one.fixture or one.ref == one.vpc) and one.ref in made}
    unrecorded = (*loose, *(vpc for vpc in ageless if vpc not in recorded))
    return made, mentioned | _mentions(reader, by_id, before), unrecorded


def _has_no_other_date(reader: Lookup, declared: Collection[Resource]) -> bool:
    """A fresh runner has no earlier sighting. Only a cluster, or what has the same run tag, can stand in."""
    if not reader.record.request.is_from_a_runner or reader.of(CLUSTER):
        return False
    dated = {reader.marks.run_of(one.tags) for one in declared if one.created} - {None}
    return any(not one.created and reader.marks.run_of(one.tags) not in dated for one in declared)


def _mentions(reader: Lookup, resources: Collection[Resource], before: datetime) -> dict[Ref, Event]:
    questions = {one.ref: Question("ResourceName", one.id, until=before, most=1) for one in resources}
    return {reference: event for reference, one in questions.items() for event in reader.recall(one)}


def _last_uses(reader: Lookup, declared: Collection[Resource]) -> tuple[Mapping[Ref, Use], Mapping[Ref, str]]:
    used, unread = {}, {}
    for resource in (one for one in declared if one.kind in kinds() and not one.unreadable):
        kind = kinds()[resource.kind]
        try:
            with unless_gone(kind.not_found):
                if use := kind.last_use(reader, resource):
                    used[resource.ref] = use
        except AWS_ERRORS as error:
            unread[resource.ref] = explain(error)
    return used, unread
