"""The answer about names, as a report tells it."""

from collections.abc import Collection

from eks_teardown.model import CLUSTER, Ref
from eks_teardown.policy.collisions import Holder, Names
from eks_teardown.report import Name

_MOST_TO_NAME = 5


def names_checked(names: Names) -> list[Name]:
    """Those that something holds, then the cluster's own and any others that the inventory knows."""
    case, record = names.case, names.case.record
    answers = ((names.holders, True), (names.doubtful, None), (names.harmless, False))
    held = [Name(h.thing.kind, h.thing.name, answer, h.why) for holders, answer in answers for h in holders]
    known = {(CLUSTER, case.name): case.cluster_ref} | {
        (entry.kind, entry.name): entry.ref for entry in record.entries.values() if entry.name
    }
    taken = {(one.kind, one.name) for one in held}
    absent = (named for named, reference in known.items() if case.survey.confirms_absent(reference))
    return [*held, *(Name(*named, False, "nothing has it") for named in absent if named not in taken)]


def warnings_about(names: Names, told: Collection[Ref] = ()) -> list[str]:
    """What fails nothing, and is still worth knowing. The report already speaks of what is `told`."""
    return [
        *names.gaps,
        *_each([h for h in names.doubtful if h.thing.ref not in told], "may collide"),
        *_each([h for h in names.harmless if h.thing.ref not in told], "is left, and should not collide"),
    ]


def _each(holders: list[Holder], what: str) -> list[str]:
    lines = [f"The {holder.thing} {what}: {holder.why}." for holder in holders[:_MOST_TO_NAME]]
    more = len(holders) - len(lines)
    return [*lines, f"The same goes for {more} more."] if more else lines
