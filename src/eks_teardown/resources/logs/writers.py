"""The resources for which AWS creates log groups, until they have gone and once more after."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from eks_teardown.aws.calls import AWS_ERRORS
from eks_teardown.aws.history import REACH, Question
from eks_teardown.model import CLUSTER, DataClass, Ref, ref, split_ref
from eks_teardown.resources.kind import Kind, split_arn
from eks_teardown.resources.lambda_.listing import gone_functions
from eks_teardown.resources.logs.contents import created_at
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import FUNCTION, LOG_GROUP
from eks_teardown.resources.registry import kinds

_NEWEST = 5  # a group that collides is the last run's


@dataclass(frozen=True)
class Writer:
    ref: Ref
    exists: bool
    may_be_ours: bool = True
    created: datetime | None = None
    gone: datetime | None = None  # when we saw that

    @property
    def is_a_function(self) -> bool:
        """Roots often create its group too, as no other way sets a retention."""
        return split_ref(self.ref)[0] == FUNCTION


def cluster_as_writer(reader: Lookup) -> Writer:
    known, exists = reader.own_cluster, bool(reader.of(CLUSTER))
    return Writer(ref(CLUSTER, reader.cluster), exists, created=known.created if known else None)


def writers_by_prefix(reader: Lookup) -> dict[str, Writer]:
    """A prefix that does not end in a slash is a whole name."""
    writers = {}
    for kind in (kind for kind in kinds().values() if kind.log_prefix):
        before, _, after = kind.log_prefix.partition("{id}")
        marked = (name for name in once_marked(reader) if after and name.startswith(before))
        went = _went(kind, reader)
        for name in {name.removeprefix(before).partition(after)[0] for name in marked} | went:
            writers[kind.log_prefix.format(id=name)] = _gone(reader, ref(kind.name, name), name in went)
        for one in reader.of(kind.name):
            may_be_ours = reader.may_be_ours(one) and _is_opted_in(kind, reader)
            writers[kind.log_prefix.format(id=one.id)] = Writer(one.ref, True, may_be_ours)
    return writers


def _functions_by_history(reader: Lookup) -> set[str]:
    """On a fresh runner nothing else tells of one that has gone. Only names like the cluster's are tried."""
    if reader.own_cluster:
        return set()
    folder, stem = kinds()[FUNCTION].log_prefix.format(id=""), reader.cluster.rpartition("-")[0]
    like = reader.items(
        "logs", "describe_log_groups", "logGroups", logGroupNamePrefix=folder + (stem or reader.cluster)
    )
    recent = (item for item in like if reader.now - created_at(item) < REACH)
    names = {item["logGroupName"].removeprefix(folder) for item in sorted(recent, key=created_at)[-_NEWEST:]}
    names -= {one.id for one in reader.of(FUNCTION)} | gone_functions(reader)
    (operation,) = kinds()[FUNCTION].created_by
    made = (reader.recall(Question("EventName", operation, most=1, made=(name,))) for name in sorted(names))
    ours = (event.made for events in made for event in events if reader.marks.borne_by(event.tags))
    return {name for name in ours if reader.read_once(ref(FUNCTION, name)) is None}


def once_marked(reader: Lookup) -> set[str]:
    """Returns names that the root made itself, and will ask for again."""
    entries = reader.record.entries.values()
    names = {entry.id for entry in entries if entry.kind == LOG_GROUP and entry.proof and entry.tagged}
    with suppress(*AWS_ERRORS):  # this kind's own search of the index reports that
        return names | hinted(reader)
    return names


def hinted(reader: Lookup) -> set[str]:
    return {name.removesuffix(":*") for kind, name in map(split_arn, reader.hints()) if kind == LOG_GROUP}


def _is_opted_in(kind: Kind, reader: Lookup) -> bool:
    """Either class gives the right to delete its groups. A function's are looked for without it."""
    return kind.name == FUNCTION or any(
        map(reader.config.deletes, filter(None, (kind.data_class, DataClass.LOGS)))
    )


def _went(kind: Kind, reader: Lookup) -> set[str]:
    """A state names what Terraform has deleted."""
    if kind.name == FUNCTION:
        return gone_functions(reader) | _functions_by_history(reader)
    if not _is_opted_in(kind, reader):
        return set()
    return reader.to_go(kind.name) | reader.in_state(kind.name)


def _gone(reader: Lookup, reference: Ref, was_ours: bool) -> Writer:
    entries = (entry for entry in reader.record.entries.values() if entry.ref == reference)
    entry = max(entries, key=lambda entry: entry.first_seen, default=None)
    return Writer(reference, False, was_ours, entry.created if entry else None, entry.gone if entry else None)
