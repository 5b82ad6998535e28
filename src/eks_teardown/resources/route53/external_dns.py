"""external-dns's owner records, and which records each speaks for.

It names one PREFIX + TYPE- + LABEL + SUFFIX, where LABEL is the first of the record's own. Before 0.12
there was no TYPE-, and for years it wrote both forms. Its flags set the affixes, which can hold the type
instead, and a word to stand for `*`. We cannot read those flags, so the names have to show them.
"""

import re
from collections.abc import Callable, Collection, Sequence
from enum import IntEnum

from eks_teardown.resources.route53.record_sets import RecordSet
from eks_teardown.values.dns import mentions

_OWNER = re.compile(r"heritage=external-dns,(?:.*,)?external-dns/owner=([^,]*).*")
# For years, `cname-` stood for an alias too.
_TYPES = {"a": ("A",), "aaaa": ("AAAA",), "cname": ("CNAME", "A", "AAAA")}
_OTHER_TYPES = ("ns", "mx", "srv", "ptr", "naptr", "dname")


class _Fit(IntEnum):
    NONE = 0
    WILDCARD = 1  # any name beside a wildcard may stand for it
    AFFIXED = 2  # the label is somewhere in it, as it may be in an unrelated name
    PREFIXED = 3  # it ends in TYPE-LABEL
    EXACT = 4


def owner_in(record: RecordSet) -> str | None:
    """Returns the id of the external-dns that wrote it, if it is an owner record and nothing else."""
    found = _OWNER.fullmatch(record.values[0]) if record.type == "TXT" and len(record.values) == 1 else None
    return found[1] if found else None


def owner_records(
    zone: Sequence[RecordSet], wanted: Collection[RecordSet], cluster: str
) -> dict[RecordSet, list[RecordSet]]:
    """Returns each owner record of one of `wanted`, with all the records in the zone that it speaks for."""
    owners = {text: owner for text in zone if (owner := owner_in(text)) is not None}

    def matched(least: Callable[[RecordSet], _Fit | None]) -> dict[RecordSet, list[RecordSet]]:
        needed = {text: fit for text in owners if (fit := least(text))}
        near = (text for text, fit in needed.items() if any(_fit(text, one) >= fit for one in wanted))
        best = {text: _best_fit(text, zone) for text in near}
        return {text: its for text, its in best.items() if any(one in wanted for one in its)}

    sure = matched(lambda text: _Fit.WILDCARD if mentions(owners[text], cluster) else _Fit.PREFIXED)
    # The old form has the same text as the new.
    texts = {text.values[0] for text in sure}
    return matched(lambda text: _Fit.AFFIXED if text.values[0] in texts else None) | sure


def is_plainly_for(text: RecordSet, record: RecordSet) -> bool:
    return _fit(text, record) >= _Fit.PREFIXED


def _best_fit(text: RecordSet, zone: Sequence[RecordSet]) -> list[RecordSet]:
    """`a-web` may be for `web` or for `a-web`, so it is for both. Otherwise the longest name explains it."""
    fits = {one: fit for one in zone if (fit := _fit(text, one))}
    if exact := [one for one, fit in fits.items() if fit is _Fit.EXACT]:
        return exact
    longest = max(fits, key=lambda one: (one.name.count("."), fits[one] > _Fit.WILDCARD, len(one.name)))
    return [one for one in fits if one.name == longest.name]


def _fit(text: RecordSet, record: RecordSet) -> _Fit:
    label, _, rest = record.name.partition(".")
    head = text.name.removesuffix(f".{rest}")
    is_apex_itself = record.type == "SOA" or (record.type == "NS" and head == label)
    if head == text.name or record.type == "TXT" or is_apex_itself:
        return _Fit.NONE
    if record.set_identifier != text.set_identifier:
        return _Fit.NONE
    before, found, after = head.rpartition(label)
    if not found:
        return _Fit.WILDCARD if label == "*" else _Fit.NONE
    named = re.search(rf"(aaaa|cname|{'|'.join(_OTHER_TYPES)}|a)-$", before) if not after else None
    if named is None:
        return _Fit.AFFIXED if before or after else _Fit.EXACT
    if record.type not in _TYPES.get(named[1], (named[1].upper(),)):
        return _Fit.NONE if named.start() == 0 else _Fit.AFFIXED
    if named.start() == 0:
        return _Fit.EXACT
    return _Fit.AFFIXED if before[named.start() - 1].isalnum() else _Fit.PREFIXED
