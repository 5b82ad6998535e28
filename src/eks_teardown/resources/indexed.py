"""Kinds that are never listed, so that they cost no call and need no right where there are none."""

from collections.abc import Iterable, Mapping
from typing import Any

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import explain, is_denied, unless_gone
from eks_teardown.model import STACK, Resource, ref
from eks_teardown.resources.kind import Kind, aws_command
from eks_teardown.resources.reader import Reader
from eks_teardown.resources.registry import kinds_in
from eks_teardown.tags.marks import Tags


class Indexed(Kind):
    """Found through the tag index, the state and the inventory, and then confirmed by its own service.

    A role that was made for an earlier release must still learn that one has gone. So `read` begins with
    a call that such a role may make, or `is_absent` makes one.
    """

    def arn_of(self, reader: Reader, identifier: str) -> str:
        raise NotImplementedError

    def named_by_others(self, reader: Reader) -> Iterable[str]:
        return ()

    def hints(self, reader: Reader) -> dict[str, Tags]:
        return reader.hints()

    def is_absent(self, reader: Reader, identifier: str) -> bool:
        """Whether another call shows that it has gone. Asked when `read` is denied."""
        return False

    def is_confirmed(self, reader: Reader, identifier: str) -> bool:
        """Whether it surely exists, although `read` is denied. If not, the report only warns of it."""
        return True

    def find(self, reader: Reader) -> Iterable[Resource]:
        return self.find_but(reader, set())

    def find_but(self, reader: Reader, listed: set[str]) -> Iterable[Resource]:
        known = reader.remembered(self.name).union(self.named_by_others(reader))
        yield from self._each(reader, known - listed)
        yield from self._each(reader, self._hinted(reader).keys() - known - listed)

    def _hinted(self, reader: Reader) -> dict[str, Tags]:
        return {found: tags for arn, tags in self.hints(reader).items() if (found := self.id_in(arn))}

    def _each(self, reader: Reader, identifiers: Iterable[str]) -> Iterable[Resource]:
        for identifier in sorted(identifiers):
            try:
                if resource := reader.read(ref(self.name, identifier)):
                    yield resource
            except ClientError as error:
                if not is_denied(error):
                    raise
                if not (self.is_absent(reader, identifier) or self._is_left_to_a_stack(reader, identifier)):
                    yield self._unreadable(reader, identifier, error)

    def _is_left_to_a_stack(self, reader: Reader, identifier: str) -> bool:
        """Deleting a stack needs no right to read what it holds, unless that is always data."""
        member = ref(self.name, identifier)
        return not self.data_class and any(member in stack.parts for stack in reader.of(STACK))

    def _unreadable(self, reader: Reader, identifier: str, error: ClientError) -> Resource:
        """One resource's own policy can shut us out. That must not hide the others."""
        arn, reference = self.arn_of(reader, identifier), ref(self.name, identifier)
        seen = (
            entry for entry in reader.record.entries.values() if entry.ref == reference and not entry.gone
        )
        return self.resource(
            reader,
            identifier,
            self._hinted(reader).get(identifier, {}),
            arn=arn,
            created=next((entry.created for entry in seen), None),
            may_need=kinds_in(*self.may_use),
            unreadable=explain(error),
            only_indexed=not self.is_confirmed(reader, identifier),
            remedy=aws_command(
                reader, "resourcegroupstaggingapi", "get-resources", "--resource-arn-list", arn
            ),
        )


def answers_any(reader: Reader, service: str, **calls: Mapping[str, Any]) -> bool:
    """Whether one of these calls, each given with its parameters, is allowed and finds what it names."""
    for operation, params in calls.items():
        try:
            with unless_gone():
                reader.aws.call(service, operation, **params)
                return True
        except ClientError as error:
            if not is_denied(error):
                raise
    return False
