"""IAM is global, so a cluster in any region may be using a role, or own one with the same mark."""

from collections.abc import Iterable

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import AWS_ERRORS, code_of, is_denied_by_scp, message_of
from eks_teardown.model import OTHER_REGIONS, Resource, ref
from eks_teardown.resources import names
from eks_teardown.resources.eks.other_clusters import (
    AT_ONCE,
    READS,
    anything_to_protect,
    leftover_kinds,
    neighbour,
    only_the_cluster_can_go,
    roles_of_ours,
)
from eks_teardown.resources.kind import Kind
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.reader import reader_in
from eks_teardown.resources.registry import kind_of, kinds_in

# What an apply makes before its cluster, and a destroy does not leave.
_SIGNS_OF_A_ROOT = (names.VPC, names.SECURITY_GROUP, names.KEY, names.LOG_GROUP)


class ClustersElsewhere(Kind):
    name = OTHER_REGIONS
    label = "clusters in other regions"
    proof = "never deleted"
    reads = (*READS, "ec2:DescribeRegions", "tag:GetResources")

    def find(self, reader: Lookup) -> Iterable[Resource]:
        """One region that fails hides nothing of another."""
        if reader.record.looks >= reader.record.first_look and only_the_cluster_can_go(reader):
            return  # the first read has noted what only the live cluster can show
        if not anything_to_protect(reader, kinds_in(names.IAM) if reader.own_cluster else leftover_kinds()):
            return
        roles, errors = roles_of_ours(reader), []
        try:
            reader.record.regions = reader.record.regions or tuple(
                item["RegionName"] for item in reader.aws.items("ec2", "describe_regions", "Regions")
            )
        except AWS_ERRORS as error:
            errors.append(error)
        others = sorted({*reader.config.regions, *reader.record.regions} - {reader.aws.place.region})
        for found, failure in reader.aws.side_by_side(
            lambda region: _read_region(reader, region, roles), others
        ):
            yield from found
            errors += [failure] if failure else []
        if errors:
            raise errors[0]


def _read_region(
    reader: Lookup, region: str, roles: list[Resource]
) -> tuple[list[Resource], Exception | None]:
    found: list[Resource] = []
    is_listed = reader.asks_every_region or not reader.config.regions or region in reader.config.regions
    try:
        clusters = reader.aws.items("eks", "list_clusters", "clusters", region=region)
        found += filter(
            None,
            reader.aws.side_by_side(
                lambda name: neighbour(reader, region, name, roles, only_if_marked=not is_listed),
                clusters,
                AT_ONCE,
            ),
        )
        found += _being_built(
            reader, region, {reader.marks.run_of(c.tags) for c in found if reader.marks.borne_by(c.tags)}
        )
    except AWS_ERRORS as error:
        if not is_denied_by_scp(error):  # such a region can hold nothing of ours
            return found, _naming(region, error)
    return found, None


def _naming(region: str, error: Exception) -> Exception:
    if not isinstance(error, ClientError):
        return error  # it names the endpoint
    said = {"Code": code_of(error), "Message": f"{message_of(error)[:400]} (in {region})"}
    named: Exception = ClientError(error.response | {"Error": said}, error.operation_name)
    return named


def _being_built(reader: Lookup, region: str, known_runs: set[str | None]) -> Iterable[Resource]:
    """Yields one marked resource of each run that has no cluster there yet. Its roles may exist already."""
    there = reader_in(region, reader)
    if any(f":{region}:" in arn for arn in there.hints()):
        reader.record.marked_regions.add(region)
    for arn, tags in sorted(there.hints().items()):
        kind, identifier = kind_of(arn.removesuffix(":*")) or (None, "")
        if kind is None or kind.name not in _SIGNS_OF_A_ROOT or reader.marks.run_of(tags) in known_runs:
            continue
        resource = there.read(ref(kind.name, identifier))
        if resource and not resource.spent and reader.marks.borne_by(resource.tags):
            known_runs.add(reader.marks.run_of(resource.tags))
            yield Resource(
                kind=OTHER_REGIONS,
                id=f"{resource.id} in {region}",
                label=resource.label,
                tags=resource.tags,
                neighbour_in=region,
                facts={"began": resource.created},
            )
