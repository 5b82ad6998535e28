"""The addresses by which a DNS record can point at something of the run's, there or gone."""

from collections import defaultdict
from functools import cached_property

from eks_teardown.model import CLUSTER, Ref, Resource, split_ref
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import (
    ADDRESS,
    CLASSIC_LOAD_BALANCER,
    DNS_RECORD,
    ENDPOINT,
    HOSTED_ZONE,
    LOAD_BALANCER,
)
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.route53.record_sets import RecordSet
from eks_teardown.values.dns import fingerprint

# We list all of these in the region, so a name of theirs that none has leads nowhere.
_LISTED_WHOLE = {"elb": "elasticloadbalancing:", "rds": "rds:"}
# AWS draws their addresses anew. Any other's follows from its name, or can be asked for again as an elastic
# address can, so a record made once may serve every night.
_NEVER_AGAIN = (LOAD_BALANCER, CLASSIC_LOAD_BALANCER, ENDPOINT, CLUSTER, HOSTED_ZONE)


class Targets:
    def __init__(self, reader: Lookup) -> None:
        self._reader = reader

    @cached_property
    def seen(self) -> dict[Ref, Resource]:
        with_addresses = {name for name, kind in kinds().items() if any(one.dns for one in kind.terraform)}
        names = sorted((with_addresses | {HOSTED_ZONE}) - {DNS_RECORD})
        return {one.ref: one for name in names for one in self._reader.of(name)}

    @cached_property
    def of_the_run(self) -> dict[str, tuple[Ref, ...]]:
        """The key is an address's fingerprint. What has an address now outranks what once had it."""
        record, once = self._reader.record, dict[str, tuple[Ref, ...]]()
        for reference, known in record.request.state.dns.items() if record.request.state else ():
            if not reference.startswith(DNS_RECORD):
                once |= dict.fromkeys(known, (reference,))
        for entry in (one for one in record.entries.values() if one.proof or one.tied):
            once |= dict.fromkeys(map(fingerprint, entry.addresses), (entry.ref,))
        now = {
            address: tuple(one.ref for one in bearers)
            for address, bearers in self._bearers.items()
            if any(map(self._may_be_ours, bearers))
        }
        return {address: its for address, its in once.items() if address not in self._bearers} | now

    def of(self, record: RecordSet) -> list[tuple[Ref, ...]]:
        """Returns, for each of its addresses, what of the run's has it."""
        return [self.of_the_run.get(fingerprint(address), ()) for address in record.addresses]

    def may_repeat(self, record: RecordSet) -> bool:
        """What the next run makes can have one of its addresses again."""
        return any(split_ref(one)[0] not in _NEVER_AGAIN for its in self.of(record) for one in its)

    def dangles(self, record: RecordSet) -> bool:
        """It leads to a balancer, database or IP address that this account does not have in this region."""
        if len(record.addresses) != 1 or fingerprint(record.addresses[0]) in self._bearers:
            return False
        labels, unread = record.addresses[0].split("."), [spot.kind for spot in self._reader.blind_spots]
        if record.is_to_an_ip:
            return ADDRESS not in unread
        if self._reader.aws.place.region not in labels or any(one.startswith("proxy-") for one in labels):
            return False
        services = (service for label, service in _LISTED_WHOLE.items() if label in labels[1:])
        return any(not any(kind.startswith(service) for kind in unread) for service in services)

    @cached_property
    def _bearers(self) -> dict[str, list[Resource]]:
        bearers = defaultdict(list)
        for resource in self.seen.values():
            for address in resource.addresses:
                bearers[fingerprint(address)].append(resource)
        return dict(bearers)

    def _may_be_ours(self, resource: Resource) -> bool:
        whole = self.seen.get(resource.part_of)
        return resource.kind == CLUSTER or any(
            self._reader.may_be_ours(one) for one in (resource, whole) if one
        )
