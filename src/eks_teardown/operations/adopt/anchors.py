"""The runs of a name that `adopt` can go by, and what history says of their resources."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from eks_teardown.aws.history import Question
from eks_teardown.documents.record import Record
from eks_teardown.evidence import ONE_APPLY, Event, Session
from eks_teardown.model import CLUSTER, Ref, Resource, Takeover, ref
from eks_teardown.policy.adoption.lead import Anchor, Births
from eks_teardown.resources import names
from eks_teardown.resources.eks.refusals import cluster_as_recorded
from eks_teardown.resources.inquiry import clusters_in_history
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.reader import Reader
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.sessions import session_behind
from eks_teardown.values.times import ROUNDING

_A_MOMENT = timedelta(minutes=1)
_MOST_CREATES = 200


def clusters_of_the_name(reader: Lookup, live: Resource | None, saved: Record | None) -> list[Resource]:
    """Returns the last one, and each earlier unmarked one whose own VPC still stands."""
    known = [*filter(None, (live, saved.cluster if saved else None))]
    known += (cluster_as_recorded(reader, one) for one in clusters_in_history(reader))
    standing, chosen = {vpc.ref for vpc in reader.of(names.VPC)}, list[Resource]()
    for one in known:
        if not any(_is_same(one, other) for other in chosen):
            chosen.append(one)
    chosen.sort(key=lambda one: one.created or reader.now, reverse=True)
    return [
        one
        for index, one in enumerate(chosen)
        if not index
        or (
            one.vpc in standing - {later.vpc for later in chosen[:index]}
            and reader.config.tags.mark not in one.tags
        )
    ]


def _is_same(one: Resource, other: Resource) -> bool:
    return bool(one.created and other.created and abs(one.created - other.created) <= ROUNDING)


def anchor_at(reader: Lookup, cluster: Resource, saved: Record | None) -> Anchor:
    is_saved = saved and saved.cluster and _is_same(cluster, saved.cluster)
    remembered = saved.request.adoptable if saved and is_saved else {}
    if not (born := cluster.created):
        return Anchor(cluster, None, remembered=remembered)
    ends = [one.deleted for one in clusters_in_history(reader) if abs(one.created - born) <= ROUNDING]
    ends += [saved.started] if saved and is_saved else []
    is_there = any(_is_same(cluster, one) for one in reader.of(CLUSTER))
    clues = (
        Question("EventName", "CreateCluster", cluster.id, born - _A_MOMENT, born + _A_MOMENT),
        Question("EventName", "CreateNodegroup", cluster.id, born, born + ONE_APPLY),
    )
    ended = None if is_there else next(filter(None, ends), None)
    return Anchor(cluster, born, session_behind(reader, clues, _span(reader, born)), remembered, ended)


def with_far_clusters(reader: Lookup, anchor: Anchor, neighbours: Iterable[Resource]) -> Anchor:
    """A session's calls are read in two regions, but it may have created a cluster in a third."""
    if not ((session := anchor.session) and anchor.born):
        return anchor
    since, until = _span(reader, anchor.born)
    regions = {one.neighbour_in for one in neighbours if since <= (one.facts.get("began") or since) <= until}
    questions = (
        Question("EventName", "CreateCluster", "", since, until, _MOST_CREATES, region)
        for region in sorted(regions - {reader.aws.place.region})
    )
    its_own = (event for one in questions for event in reader.recall(one) if event.key == session.key)
    clusters = session.clusters.union(*(event.about for event in its_own))
    return replace(anchor, session=replace(session, clusters=clusters))


def anchor_in(reader: Lookup, vpc: Resource, born: datetime | None) -> Anchor:
    if born is None:
        return Anchor(vpc, None)
    span = _span(reader, born)
    clue = Question("EventName", "CreateVpc", vpc.id, *span)
    return Anchor(vpc, born, session_behind(reader, [clue], span))


def _span(reader: Lookup, born: datetime) -> tuple[datetime, datetime]:
    limit = reader.config.max_runtime_of(reader.cluster)
    return born - limit, born + limit


def births_of(reader: Reader, resources: Collection[Resource], anchors: Sequence[Anchor]) -> Births:
    """History is asked only about what no anchor's session is known to have made."""
    made = _by_sessions(anchor.session for anchor in anchors)
    dates = [_span(reader, anchor.born)[0] for anchor in anchors if anchor.born]
    since = min(dates) if len(dates) == len(anchors) > 0 else None
    open_ = [one for one in resources if one.kind in kinds() and _is_open(one, made, since)]
    unanswered: set[Ref] = set()
    for kind, question in _about_creates(reader, open_, since):
        asker = reader if reader.history_has_failed else reader.afresh()  # so that a gap is this question's
        for event in asker.recall(question):
            if event not in made.setdefault(ref(kind, event.made), []):
                made[ref(kind, event.made)].append(event)
        unanswered.update(ref(kind, one) for one in question.made if asker.history_gap)
    by_id = (one for one in open_ if one.ref not in made and one.kind in (names.VPC, names.ADDRESS))
    questions = {one.ref: Question("ResourceName", one.id, until=since, most=1) for one in by_id if since}
    return Births(
        {r: tuple(sorted(its, key=lambda event: event.time, reverse=True)) for r, its in made.items()},
        {reference: event for reference, one in questions.items() for event in reader.recall(one)},
        unanswered,
    )


def _by_sessions(sessions: Iterable[Session | None]) -> dict[Ref, list[Event]]:
    made: dict[Ref, list[Event]] = {}
    for session in filter(None, sessions):
        for reference, event in session.made.items():
            made.setdefault(reference, []).append(event)
    return made


def _is_open(resource: Resource, made: Collection[Ref], since: datetime | None) -> bool:
    """An undated name may have been created before or since, whoever is known to have made it once."""
    if resource.created and not resource.redated_by:
        return resource.ref not in made and not (since and resource.created < since)
    return resource.ref not in made or resource.reusable_id


def _about_creates(
    reader: Lookup, resources: Collection[Resource], since: datetime | None
) -> Iterator[tuple[str, Question]]:
    for kind in (kinds()[name] for name in sorted({one.kind for one in resources})):
        ids = tuple(sorted(one.id for one in resources if one.kind == kind.name))
        region = reader.aws.place.home_region if kind.is_global else None
        start = since if kind.takeover is Takeover.NONE else None
        for call in kind.created_by:
            yield kind.name, Question("EventName", call, "", start, None, _MOST_CREATES, region, made=ids)
