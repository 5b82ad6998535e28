"""A read of AWS as it would be if some resources had the mark. `adopt` asks the policy about that."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from eks_teardown.aws.calls import in_batches
from eks_teardown.model import Ref, Resource, Survey
from eks_teardown.resources.kind import tags_of
from eks_teardown.resources.reader import Reader
from eks_teardown.tags.marks import Tags

T = TypeVar("T")
_ARNS_IN_A_CALL = 100
_SLOWEST_LISTING = "roles and users"


class SupposingReader(Reader):
    asks_every_region = True

    def __init__(self, plain: Reader, supposed: Collection[Ref], arns: Mapping[Ref, str]) -> None:
        """It takes its listings from `plain`. `arns` are of types that only the tag index would lead to."""
        super().__init__(plain.aws, plain.config, plain.record, plain.marks)
        self._plain, self._supposed, self._arns = plain, {*supposed, *arns}, arns
        self._mark = {self.config.tags.mark: self.cluster}
        self._have_one: set[Ref] = set()

    def tags_on(self, reference: Ref, tags: Tags) -> Tags:
        if self.config.tags.mark in tags:
            self._have_one.add(reference)
        return {**self._mark, **tags} if reference in self._supposed else tags

    def is_declared(self, kind: str, identifier: str, tags: Tags) -> bool:
        """These tags may be a supposed resource's own, so `tags_on` must not see them."""
        return bool(self.marks.borne_by(tags)) or f"{kind} {identifier}" in self._supposed

    def hints(self, region: str | None = None) -> dict[str, Tags]:
        listed = self._plain.hints(region)
        return listed | self._of_undeleted_types if region in (None, self.aws.place.region) else listed

    @cached_property
    def _of_undeleted_types(self) -> dict[str, Tags]:
        """Only the tag index has their tags, and one may be a hold."""
        method, key = ("resourcegroupstaggingapi", "get_resources"), "ResourceTagMappingList"
        batches = in_batches(sorted(self._arns.values()), _ARNS_IN_A_CALL)
        items = (item for some in batches for item in self.items(*method, key, ResourceARNList=some))
        tags = {item["ResourceARN"]: tags_of(item.get("Tags")) for item in items}
        return {arn: self.tags_on(reference, tags.get(arn, {})) for reference, arn in self._arns.items()}

    def items(self, service: str, operation: str, key: str, **params: Any) -> list[Any]:
        return self._plain.items(service, operation, key, **params)

    def once(self, question: str, ask: Callable[[], T]) -> T:
        return (
            self._plain.once(question, ask) if question == _SLOWEST_LISTING else super().once(question, ask)
        )

    def as_it_is(self, survey: Survey) -> Survey:
        """Returns its survey with the tags that AWS gave."""
        return replace(survey, resources={r: self._as_it_is(one) for r, one in survey.resources.items()})

    def _as_it_is(self, resource: Resource) -> Resource:
        if resource.ref not in self._supposed or resource.ref in self._have_one:
            return resource
        return replace(resource, tags={k: v for k, v in resource.tags.items() if k not in self._mark})
