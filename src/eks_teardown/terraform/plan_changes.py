"""Each change that a plan makes to an AWS resource. These hold secrets, so none leaves this package."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from eks_teardown.resources.registry import terraform_types
from eks_teardown.tags.marks import Tags
from eks_teardown.terraform.plan_configuration import PLAN, Block, Configuration
from eks_teardown.terraform.reading import is_managed
from eks_teardown.terraform.state_resource import values_at
from eks_teardown.values.names import REGION

_LONGEST = 2048
_ACTIONS = ("no-op", "create", "read", "update", "delete", "forget", "open")


@dataclass(frozen=True)
class Change:
    type: str
    address: str
    actions: list[str]
    block: Block
    before: dict[str, Any]
    after: dict[str, Any]
    unknown: dict[str, Any]
    sensitive: Any

    def get(self, attribute: str) -> str:
        return next(filter(None, map(text_of, values_in(self.after, attribute))), "")

    def is_late(self, attribute: str) -> bool:
        """The root sets it from something that only the apply will tell."""
        is_unknown = any(one is True for one in values_in(self.unknown, attribute)) and not self.get(
            attribute
        )
        return is_unknown and self.block.may_set(attribute.partition(".")[0])

    def is_partly_unknown(self, attribute: str) -> bool:
        return any(one is True for one in leaves_in(self.unknown.get(attribute)))

    def is_sensitive(self, attribute: str) -> bool:
        return (
            self.sensitive.get(attribute) is True
            if isinstance(self.sensitive, dict)
            else bool(self.sensitive)
        )

    def shown_tag(self, key: str) -> str:
        """Gives nothing for a sensitive one. Terraform flags it in `tags`, and not its copy in `tags_all`."""
        for attribute in ("tags", "tags_all"):
            flags = self.sensitive.get(attribute) if isinstance(self.sensitive, dict) else self.sensitive
            its_tags = self.after.get(attribute)
            is_flagged = flags.get(key) if isinstance(flags, dict) else flags
            if is_flagged and isinstance(its_tags, dict) and key in its_tags:
                return ""
        return text_of((self.tags or {}).get(key))

    @property
    def region(self) -> str | None:
        if REGION.fullmatch(self.get("region")):
            return self.get("region")
        is_its_own = self.unknown.get("region") is True and "region" in (self.block.arguments or ())
        return None if is_its_own else self.block.provider.region

    @property
    def takes_default_tags(self) -> bool:
        return "tags_all" in self.after or "tags_all" in self.unknown

    @property
    def tags(self) -> Tags | None:
        tags, unknown = self.after.get("tags_all") or {}, self.unknown.get("tags_all")
        is_late = any(unknown.values()) if isinstance(unknown, dict) else unknown
        return None if is_late or not isinstance(tags, dict) else tags


@dataclass(frozen=True)
class Creates:
    changes: list[Change]

    def is_named_by(self, change: Change) -> bool:
        """Tells whether the change refers to one of these, by its name or by what only the apply knows."""
        values = map(change.get, change.after)
        return any(map(change.is_late, change.block.arguments or ())) or not self.names.isdisjoint(values)

    @cached_property
    def types(self) -> set[str]:
        return {change.type for change in self.changes}

    @cached_property
    def names(self) -> set[str]:
        known = (change for change in self.changes if change.type in terraform_types())
        return {change.get(terraform_types()[change.type][1].plan_name) for change in known} - {""}


def changes_in(data: dict[str, Any]) -> Iterator[Change]:
    configuration = Configuration(data)
    for one in PLAN.objects(data, "resource_changes"):
        change = PLAN.object(one, "change")
        its_type, actions = str(one.get("type")), change.get("actions")
        if not (isinstance(actions, list) and actions and all(action in _ACTIONS for action in actions)):
            raise PLAN.bad("it is damaged, or newer than this release reads: a change has no known action.")
        if is_managed(one, PLAN):
            address = text_of(one.get("address")) or its_type
            before, after, unknown = (
                PLAN.object(change, key) for key in ("before", "after", "after_unknown")
            )
            block, sensitive = configuration.block_of(address), change.get("after_sensitive")
            yield Change(its_type, address, actions, block, before, after, unknown, sensitive)


def values_in(values: Mapping[str, Any], path: str) -> Iterator[Any]:
    first, *steps = [path] if path in values else path.split(".")
    return (value for _, value in values_at(values.get(first), steps, first))


def leaves_in(value: object) -> Iterator[object]:
    values = [value]
    for one in values:  # which grows
        if isinstance(one, dict | list):
            values += one.values() if isinstance(one, dict) else one
        else:
            yield one


def text_of(value: object) -> str:
    return value if isinstance(value, str) and len(value) <= _LONGEST and value.isprintable() else ""
