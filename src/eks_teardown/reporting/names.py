"""The answer about names, as a report tells it."""

from collections.abc import Collection

from eks_teardown.documents.report import Name
from eks_teardown.model import Ref, split_ref
from eks_teardown.policy.names.collisions import Holder, Names, names_barred
from eks_teardown.values.times import format_time

_MOST_TO_NAME = 5


def names_checked(names: Names) -> list[Name]:
    """Held names come first, then the cluster's own and any others that the inventory knows."""
    case, record = names.case, names.case.record
    answers = ((names.holders, True), (names.doubtful, None), (names.harmless, False))
    held = [
        Name(h.resource.kind, h.resource.name, answer, h.why, h.resource.label)
        for holders, answer in answers
        for h in holders
    ]
    labels = {entry.ref: entry.label for entry in record.entries.values()}
    known = {entry.ref: entry.name for entry in record.entries.values() if entry.name}
    held += (
        Name(kind, known.get(r, identifier), True, f"AWS bars it until {format_time(end)}", labels[r])
        for r, end in names_barred(case).items()
        for kind, identifier in [split_ref(r)]
    )
    taken = {(one.kind, one.name) for one in held}
    free = {
        (split_ref(r)[0], name): labels.get(r, "")
        for r, name in ({case.cluster_ref: case.name} | known).items()
        if case.survey.confirms_absent(r)
    }
    return [*held, *(Name(*n, False, "nothing has it", label) for n, label in free.items() if n not in taken)]


def warnings_about(names: Names, told: Collection[Ref] = ()) -> list[str]:
    """What fails nothing, and is still worth knowing. The report already speaks of what is `told`."""
    return [
        *names.gaps,
        *_each([h for h in names.doubtful if h.resource.ref not in told], "may collide"),
        *_each([h for h in names.harmless if h.resource.ref not in told], "is left, and should not collide"),
    ]


def _each(holders: list[Holder], what: str) -> list[str]:
    lines = [f"The {holder.resource} {what}: {holder.why}." for holder in holders[:_MOST_TO_NAME]]
    more = len(holders) - len(lines)
    return [*lines, f"The same goes for {more} more."] if more else lines
