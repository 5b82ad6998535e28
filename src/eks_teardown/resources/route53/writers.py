"""Who wrote a record while the run's root was being applied, as far as history shows."""

from enum import IntEnum

from eks_teardown.resources.links import calls_beside_the_apply
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.route53.record_sets import RecordSet
from eks_teardown.values.dns import fingerprint


class Writer(IntEnum):
    NOBODY = 0
    ANOTHER = 1
    THE_SAME_KEY = 2  # a user's or a person's, which also makes what must last
    THE_JOB = 3


def writer_of(reader: Lookup, record: RecordSet) -> Writer:
    return reader.once("DNS writers", lambda: _writers(reader)).get(fingerprint(record.id), Writer.NOBODY)


def _writers(reader: Lookup) -> dict[str, Writer]:
    home = reader.aws.place.home_region
    found: dict[str, Writer] = {}
    for call, is_the_creator in calls_beside_the_apply(reader, "ChangeResourceRecordSets", home):
        creator = Writer.THE_JOB if call.actor.role and not call.actor.is_person else Writer.THE_SAME_KEY
        writer = creator if is_the_creator else Writer.ANOTHER
        found |= {one: max(writer, found.get(one, writer)) for one in call.wrote}
    return found
