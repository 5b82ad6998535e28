"""Kinds that are never listed, so that they cost no call and need no right where there are none."""

from collections.abc import Iterable

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import explain, is_denied
from eks_teardown.model import Resource, ref
from eks_teardown.resources.kind import Kind
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kinds_in
from eks_teardown.resources.tag_index import command_to_show_tags
from eks_teardown.tags.marks import Tags


class Indexed(Kind):
    """The tag index, the state and the inventory name these, and their own service confirms them."""

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        raise NotImplementedError

    def named_by_others(self, reader: Lookup) -> Iterable[str]:
        return ()

    def hints(self, reader: Lookup) -> dict[str, Tags]:
        return reader.hints()

    def find(self, reader: Lookup) -> Iterable[Resource]:
        return self.find_but(reader, set())

    def find_but(self, reader: Lookup, listed: set[str]) -> Iterable[Resource]:
        known = reader.remembered(self.name).union(self.named_by_others(reader))
        yield from self._each(reader, known - listed)
        yield from self._each(reader, self._hinted(reader).keys() - known - listed)

    def _hinted(self, reader: Lookup) -> dict[str, Tags]:
        return {found: tags for arn, tags in self.hints(reader).items() if (found := self.id_in(arn))}

    def _each(self, reader: Lookup, identifiers: Iterable[str]) -> Iterable[Resource]:
        for identifier in sorted(identifiers):
            try:
                if resource := reader.read(ref(self.name, identifier)):
                    yield resource
            except ClientError as error:
                if not is_denied(error):
                    raise
                yield self._unreadable(reader, identifier, error)

    def _unreadable(self, reader: Lookup, identifier: str, error: ClientError) -> Resource:
        """One resource's own policy can shut us out. That must not hide the others."""
        arn = self.arn_of(reader, identifier)
        return self.resource(
            reader,
            identifier,
            self._hinted(reader).get(identifier, {}),
            arn=arn,
            created=reader.created_as_noted(ref(self.name, identifier)),
            may_need=kinds_in(*self.may_use),
            unreadable=explain(error),
            only_indexed=self.is_harmless_unread,
            remedy=command_to_show_tags(reader, arn),
        )
