"""Parameters. The id is the end of the ARN, which drops a name's leading slash. No value is ever read."""

from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta

from eks_teardown.aws.calls import in_batches, unless_denied, unless_gone
from eks_teardown.model import STACK, DataClass, Resource, ref
from eks_teardown.resources.grants import opt_in_read, opted_in
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Grant, Item, TerraformType, Unique, aws_command, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import KEY, key_refs

_OPTED_IN = opted_in(DataClass.SECRETS)
_ADVANCED = "advanced parameter"
_NAMES_IN_A_FILTER = 50
_INDEXED_WITHIN = timedelta(minutes=15)


class Parameter(Indexed):
    name = "ssm:parameter"
    label = "parameter"
    proof = "the mark, and only with `secrets`"
    prices = {_ADVANCED: 0.000068}
    terraform = (TerraformType("aws_ssm_parameter", "arn", plan_name="name", plan_overwrites="overwrite"),)
    cloudformation = ("AWS::SSM::Parameter",)
    unique = Unique.ID
    free_after = timedelta(seconds=30)
    data_class = DataClass.SECRETS
    batch_size = 10
    not_found = ("ParameterNotFound", "InvalidResourceId")
    may_use = (KEY,)
    reads = ("ssm:DescribeParameters", "tag:GetResources")
    opt_in_reads = (opt_in_read(data_class, "ssm:ListTagsForResource"),)
    grants = (Grant(("ssm:DeleteParameter", "ssm:DeleteParameters"), ("ssm:parameter/*",), when=_OPTED_IN),)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        wanted = reader.remembered(self.name) | self._hinted(reader).keys()
        with unless_denied():
            items = _described(reader, wanted)
            return list(self._each_of(reader, items, self._as_indexed(reader, items)))
        return super().find(reader)  # one at a time, to name each that we may not read

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        return next(iter(self.read_batch(reader, [identifier])), None)

    def read_batch(self, reader: Lookup, identifiers: Collection[str]) -> Iterable[Resource]:
        return self._each_of(reader, _described(reader, identifiers), set())

    def _each_of(self, reader: Lookup, items: dict[str, Item], indexed: set[str]) -> Iterator[Resource]:
        for identifier, item in items.items():
            name, arn = item["Name"], self.arn_of(reader, identifier)
            is_asked = _OPTED_IN(reader.config) and identifier not in indexed
            with unless_gone(self.not_found):
                yield self.resource(
                    reader,
                    identifier,
                    _tags_of(reader, name) if is_asked else reader.hints().get(arn, {}),
                    arn=arn,
                    unique_name=name,
                    created=item.get("LastModifiedDate"),  # so one that a later run overwrote counts as new
                    redated_by="a new value" if item.get("Version", 1) > 1 else "",
                    uses=key_refs(item.get("KeyId")),
                    hourly_cost=self.prices[_ADVANCED] if item.get("Tier") == "Advanced" else 0,
                    remedy=aws_command(reader, "ssm", "delete-parameter", "--name", name),
                )

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        return super().holders_of(reader, name.removeprefix("/"), within)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("ssm", "delete_parameter", Name=resource.name)

    def delete_batch(self, reader: Lookup, resources: Collection[Resource]) -> Collection[Resource]:
        reply = reader.aws.call("ssm", "delete_parameters", Names=[one.name for one in resources])
        return [one for one in resources if one.name in reply.get("DeletedParameters", ())]

    def _as_indexed(self, reader: Lookup, items: dict[str, Item]) -> set[str]:
        """SSM gives tags for one at a time. With many, a survey takes the index's. A delete never does."""
        if len(items) <= self.batch_size:
            return set()
        entries = reader.record.entries.values()
        misread = {entry.id for entry in entries if entry.kind == self.name and entry.changed}
        settled = reader.now - _INDEXED_WITHIN  # or the index may have the last of its name
        old = {its_id for its_id, item in items.items() if item.get("LastModifiedDate", reader.now) < settled}
        # These go with their stack, so no read of their own comes before the delete.
        members = {part for stack in reader.of(STACK) for part in stack.parts}
        return {
            one for one in old & self._hinted(reader).keys() - misread if ref(self.name, one) not in members
        }

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("ssm", f"parameter/{identifier}")

    def id_in_stack(self, physical_id: str, cluster: str) -> str:
        return physical_id.removeprefix("/")


def _described(reader: Lookup, identifiers: Collection[str]) -> dict[str, Item]:
    """Returns the descriptions by id. Only a name with no other slash may lack the leading one."""
    names = [name for one in sorted(identifiers) for name in (f"/{one}", *[one] * ("/" not in one))]
    found: dict[str, Item] = {}
    for some in in_batches(names, _NAMES_IN_A_FILTER):
        wanted = [{"Key": "Name", "Option": "Equals", "Values": some}]
        paging = {"PageSize": _NAMES_IN_A_FILTER}
        for item in reader.aws.items(
            "ssm", "describe_parameters", "Parameters", ParameterFilters=wanted, PaginationConfig=paging
        ):
            found.setdefault(item["Name"].removeprefix("/"), item)
    return dict(sorted(found.items()))


def _tags_of(reader: Lookup, name: str) -> dict[str, str]:
    reply = reader.aws.call("ssm", "list_tags_for_resource", ResourceType="Parameter", ResourceId=name)
    return tags_of(reply.get("TagList"))
