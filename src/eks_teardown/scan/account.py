"""The scan itself: the regions side by side, and IAM once, as it belongs to none of them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from eks_teardown.aws.calls import AWS_ERRORS, Aws, explain
from eks_teardown.model import CLUSTER, BlindSpot, Resource
from eks_teardown.scan.confirming import Confirmer
from eks_teardown.scan.grouping import by_mark
from eks_teardown.scan.judging import judge
from eks_teardown.scan.neighbours import Neighbourhood
from eks_teardown.scan.reads import Sighting, Terms, read_global_kinds
from eks_teardown.scan.refusals import Refusals
from eks_teardown.scan.regions import WHOLE_REGION, Region, list_region, read_region, unread_in
from eks_teardown.scan.result import GLOBAL, Found, Scan, Unread, Would
from eks_teardown.scan.sharing import SharingAws
from eks_teardown.scan.suspects import Suspects
from eks_teardown.stages.context import Context

_AT_ONCE = 20
_WHOLE_READS_AT_ONCE = 8
_REGION_LIST = "the list of regions"
_OWNERS = "whether a cluster there owns what is left in IAM"
_HISTORY_GAP = "A cluster in {} whose delete was refused may be missed, as history was not all read: {}."
Groups = dict[str, list[Resource]]
_Judgement = Callable[[], Found]


def scan_account(
    aws: Aws, terms: Terms, context_for: Callable[[Aws], Context], asked: Sequence[str] = ()
) -> Scan:
    """Scan the regions `asked`, else the configured ones, else every enabled one."""
    aws = SharingAws(aws)
    unread: list[Unread] = []
    names = list(dict.fromkeys(asked or terms.config.regions or _enabled(aws, unread) or [aws.place.region]))
    with ThreadPoolExecutor(_AT_ONCE) as pool, ExitStack() as on_leaving:
        on_leaving.callback(terms.abandoned.set)
        regions = list(pool.map(list_region, map(aws.in_region, names)))
        if not (asked or terms.config.regions):  # a closed region can hold nothing, unless all seem closed
            regions = [region for region in regions if not region.is_closed] or regions
        iam = pool.submit(_read_iam, aws, terms, regions)
        list(pool.map(lambda region: read_region(region, terms), regions))
        unread += unread_in(iam.result(), GLOBAL)
        in_iam = _without_a_cluster(by_mark(iam.result().resources, terms), regions)
        elsewhere: list[Region] = []
        if in_iam and asked:
            unasked = set(terms.config.regions or _enabled(aws, unread)).difference(names)
            elsewhere += pool.map(lambda name: list_region(aws.in_region(name), _OWNERS), unasked)
            elsewhere = [region for region in elsewhere if not region.is_closed]
            in_iam = _without_a_cluster(in_iam, elsewhere)
    unread += (one for region in (*regions, *elsewhere) for one in region.unread)
    is_sure = not any(one.what in (_OWNERS, _REGION_LIST, WHOLE_REGION) for one in unread)

    refusals = {one.aws.place.region: Refusals(partial(context_for, one.aws), terms.now) for one in regions}
    confirmer = Confirmer(terms, context_for, refusals)
    judging = partial(judge, terms=terms, others=Neighbourhood(regions), confirmer=confirmer)
    regional = [one for region in regions for one in _names_in(region, in_iam, judging)]
    # What no region has taken is all that its run left.
    doubt = Sighting(blind_spots=[] if is_sure else [BlindSpot(CLUSTER, "a region could not be read")])
    only_in_iam = [
        partial(judging, name, regions[0].aws, own=doubt, marked=resources, claimed=())
        for name, resources in in_iam.items()
    ]
    found = _with_suspects(_side_by_side(regional), regions, terms, refusals)
    found += (replace(one, region=GLOBAL) for one in _side_by_side(only_in_iam))
    unread += confirmer.unread
    found.sort(key=lambda one: (list(Would).index(one.would), -one.hourly_cost, one.name, one.region))
    commands = [*(one.suspect.command for one in found if one.suspect), *(one.next_command for one in found)]
    return Scan(
        account=aws.place.account,
        regions=[region.aws.place.region for region in regions],
        at=terms.now,
        mode=terms.config.mode if terms.config.clusters else None,
        clusters=found,
        unread=sorted(set(unread)),
        hourly_cost=round(sum(one.hourly_cost for one in found), 4),
        warnings=[
            _HISTORY_GAP.format(name, one.gap.rstrip(".")) for name, one in refusals.items() if one.gap
        ],
        next_command=next(filter(None, commands), ""),
    )


def _enabled(aws: Aws, unread: list[Unread]) -> list[str]:
    try:
        return sorted(item["RegionName"] for item in aws.items("ec2", "describe_regions", "Regions"))
    except AWS_ERRORS as error:
        unread.append(Unread(GLOBAL, _REGION_LIST, explain(error)))
        return []


def _side_by_side(judgements: Sequence[_Judgement]) -> list[Found]:
    with ThreadPoolExecutor(_WHOLE_READS_AT_ONCE) as pool:
        return list(pool.map(lambda judgement: judgement(), judgements))


def _with_suspects(
    rows: list[Found], regions: list[Region], terms: Terms, refusals: dict[str, Refusals]
) -> list[Found]:
    def in_region(region: Region) -> list[Found]:
        name = region.aws.place.region
        return Suspects(region, terms, refusals[name]).among([row for row in rows if row.region == name])

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return [row for found in pool.map(in_region, regions) for row in found]


def _names_in(region: Region, in_iam: Groups, judging: Callable[..., Found]) -> Iterator[_Judgement]:
    """Take out of `in_iam` what belongs with this region's leftovers."""
    for name in sorted({*region.clusters, *region.marked}):
        own, marked = region.clusters.get(name), region.marked.get(name, [])
        if own is None and all(resource.spent or resource.adopted for resource in marked):
            continue  # a pending key with no alias is no leftover, nor is the default VPC
        marked = [*marked, *(() if own else in_iam.pop(name, ()))]
        claimed = region.claimed.get(name, ())
        yield partial(judging, name, region.aws, own=own or Sighting(), marked=marked, claimed=claimed)


def _read_iam(aws: Aws, terms: Terms, regions: list[Region]) -> Sighting:
    if all(region.names is None for region in regions):
        return Sighting()
    return read_global_kinds(aws, terms, [name for region in regions for name in region.names or ()])


def _without_a_cluster(groups: Groups, regions: list[Region]) -> Groups:
    alive = {name for region in regions for name in (*(region.names or ()), *region.stand_ins)}
    return {name: resources for name, resources in groups.items() if name not in alive}
