"""Looking for the run's records in zones that `dns_zones` does not list, at a bounded cost.

Nothing goes there, so a failure only leaves the answer open. Route 53 gives an account five calls a second.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from math import ceil

from eks_teardown.aws.calls import AWS_ERRORS, explain, is_denied, unless_gone
from eks_teardown.documents.record import ZoneSearch
from eks_teardown.documents.serial import short_digest
from eks_teardown.model import CLUSTER, Resource
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import HOSTED_ZONE
from eks_teardown.resources.route53.listed_zones import NO_SUCH_ZONE
from eks_teardown.resources.route53.record_sets import BUILT_IN
from eks_teardown.resources.route53.targets import Targets

_IN_A_PAGE = 300
_MOST_PAGES, _WITH_NO_LEAK = 10, 3
_MOST_ZONES = 100  # one page of them


def in_other_zones(
    reader: Lookup, targets: Targets, look_in: Callable[[str], list[Resource]]
) -> list[Resource]:
    """Until the run has another address, an execution's later reads return only to where it found some."""
    record, found = reader.record, dict[str, list[Resource]]()
    try:
        search = record.zone_search = record.zone_search or _zones_to_search(reader)
        if search.pages:
            made_for = short_digest(repr((sorted(targets.of_the_run), bool(reader.of(CLUSTER)))))
            if made_for != search.made_for:
                search = _within_means(reader, replace(search, made_for=made_for), bool(targets.of_the_run))
            for zone in search.found_in:
                with unless_gone([NO_SUCH_ZONE]):
                    found[zone] = look_in(zone)
            record.zone_search = replace(search, found_in=tuple(zone for zone in found if found[zone]))
    except AWS_ERRORS as error:
        search = ZoneSearch({}, gap=f"Did not look for DNS records of the run's: {explain(error)}")
        record.zone_search = search if is_denied(error) else record.zone_search
    reader.names_unread += filter(None, [search.gap])
    return [one for its in found.values() for one in its]


def _zones_to_search(reader: Lookup) -> ZoneSearch:
    page = reader.aws.call("route53", "list_hosted_zones", MaxItems=str(_MOST_ZONES))
    counts = {
        one["Id"].rpartition("/")[2]: one.get("ResourceRecordSetCount", 0) for one in page["HostedZones"]
    }
    pages = {
        zone: ceil(count / _IN_A_PAGE)
        for zone, count in counts.items()
        if count > len(BUILT_IN) and zone not in reader.config.dns_zones
    }
    return ZoneSearch(pages)


def _within_means(reader: Lookup, search: ZoneSearch, is_beside_a_leak: bool) -> ZoneSearch:
    """The smallest zones come first. The records in a zone of the run's own go or stay with that."""
    own = {one.id for one in reader.ours(HOSTED_ZONE)}
    zones = sorted(search.pages.keys() - own, key=lambda zone: (search.pages[zone], zone))
    most = _MOST_PAGES if is_beside_a_leak else _WITH_NO_LEAK
    totals = accumulate(search.pages[zone] for zone in zones)
    chosen = tuple(zone for zone, total in zip(zones, totals, strict=True) if total <= most)
    gap = f"Looked for DNS records of the run's in {len(chosen)} of {len(zones)} zones. Set dns_zones."
    # A list is the user's word on where the run's records are.
    is_open = is_beside_a_leak and len(chosen) < len(zones) and not reader.config.dns_zones
    return replace(search, found_in=chosen, gap=gap * is_open)
