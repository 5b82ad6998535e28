"""The names that a plan's apply will ask for, and those that we cannot check."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product

from eks_teardown.model import Takeover
from eks_teardown.resources.kind import IN_CLUSTER, Kind, TerraformType, Unique
from eks_teardown.resources.registry import terraform_types
from eks_teardown.tags.marks import Tags
from eks_teardown.terraform.plan_changes import Change, Creates, values_in
from eks_teardown.terraform.resource_types import UNIQUE_WITHIN, is_item

_UNKNOWN_TYPE = "we do not read the type"
_UNKNOWN_NAME = "the name is not known until the apply"


@dataclass(frozen=True, kw_only=True)
class PlannedName:
    type: str
    address: str
    kind: Kind
    name: str
    within: str = ""  # the VPC, cluster or bus in which the name is unique
    region: str = ""  # empty: the command's, as for the account
    account: str = ""
    unshown: str = ""  # "region" or "account", if the command's is only a guess at it
    is_sensitive: bool = False
    takeover: Takeover = Takeover.NONE
    tags: Tags | None = None  # only where a create can adopt. None: not known until the apply
    settings: Mapping[str, str] = field(default_factory=dict)
    guesses: tuple[tuple[str, str], ...] = ()  # each name and scope that it may turn out to have

    @property
    def comparable(self) -> str:
        return self.name.lower() if self.kind.ignores_case else self.name

    @property
    def cluster(self) -> str:
        """Returns the cluster, if the name is that of one of its parts."""
        return self.within if terraform_types()[self.type][1].plan_scope == IN_CLUSTER else ""


@dataclass(frozen=True)
class Unchecked:
    type: str
    address: str
    why: str


def names_asked_for(creates: Creates) -> list[PlannedName | Unchecked]:
    return list(filter(None, map(_Namer(creates).name_of, creates.changes)))


@dataclass(frozen=True)
class _Namer:
    creates: Creates

    def name_of(self, change: Change) -> PlannedName | Unchecked | None:
        """Returns None if it cannot collide."""
        kind, its_type = terraform_types().get(change.type, (None, None))
        if not (kind and its_type and (its_type.named_by or its_type.plan_name)):
            return None if self._is_part_of_something_new(change) else _unchecked(change, _UNKNOWN_TYPE)
        scope, name = its_type.plan_scope, its_type.plan_name
        if scope and its_type.plan_ends and (change.is_late(name) or change.is_late(scope.attribute)):
            return self._link(change, _planned(change, kind, its_type), (name, scope.attribute), its_type)
        if scope and change.is_late(scope.attribute):
            is_new = scope.type in self.creates.types
            return None if is_new else _unchecked(change, f"{scope.attribute} is not known until the apply")
        if not name:
            may_collide = change.get(scope.attribute) if scope else kind.unique is not Unique.NOTHING
            return _unchecked(change, "we cannot tell what would collide") if may_collide else None
        if change.get(name) or (scope and scope.is_in_the_name and change.after.get(name) == ""):
            return _planned(change, kind, its_type)
        if change.after.get(name) or name not in (*change.after, *change.unknown):
            return _unchecked(change, "the name cannot be read")
        if change.after.get(its_type.plan_overwrites) is True:
            return None
        is_generated = not change.is_late(name) or change.get(f"{name}_prefix")
        return (
            None
            if is_generated or its_type.plan_name_from in self.creates.types
            else _unchecked(change, _UNKNOWN_NAME)
        )

    def _link(
        self,
        change: Change,
        planned: PlannedName | Unchecked,
        ends: tuple[str, str],
        its_type: TerraformType,
    ) -> PlannedName | Unchecked:
        """An end that this apply creates has the ARN that it had last time, so an old link may be there."""
        if isinstance(planned, Unchecked):
            return planned
        names, scopes = (
            self._names_of(types) if change.is_late(end) else [change.get(end)]
            for end, types in zip(ends, its_type.plan_ends, strict=True)
        )
        if not (names and scopes):
            return _unchecked(change, _UNKNOWN_NAME)
        name = planned.name or "(a name that the apply creates)"
        return replace(planned, name=name, guesses=tuple(product(names, scopes)))

    def _names_of(self, types: tuple[str, ...]) -> list[str]:
        """One that is not known yet is generated, and stands as a name that nothing has."""
        of_these = (change for change in self.creates.changes if change.type in types)
        return [change.get("function_name") or change.get("name") or "?" for change in of_these]

    def _is_part_of_something_new(self, change: Change) -> bool:
        """Tells whether it is a setting or a link of something that the apply creates."""
        if change.type.startswith("aws_default_"):
            return True  # it creates nothing
        _, its_type = terraform_types().get(change.type, (None, None))
        if its_type and its_type.is_part:  # its one attribute names its whole
            return all(self._is_new(change, one) for one in its_type.attributes)
        if ends := UNIQUE_WITHIN.get(change.type):
            return any(self._is_new(change, one) for one in ends)
        return not is_item(change.type) and self.creates.is_named_by(change)

    def _is_new(self, change: Change, attribute: str) -> bool:
        return change.is_late(attribute) or change.get(attribute) in self.creates.names


def _planned(change: Change, kind: Kind, its_type: TerraformType) -> PlannedName | Unchecked:
    region, account = "" if kind.is_global else change.region, change.block.provider.account
    unshown = "region" if region is None else "account" if account is None else ""
    if unshown and not change.block.provider.is_default:
        return _unchecked(change, f"the plan does not show the {unshown}")
    if change.is_late(its_type.plan_overwrites):
        return _unchecked(change, f"{its_type.plan_overwrites} is not known until the apply")
    scope = its_type.plan_scope.attribute if its_type.plan_scope else ""
    late = next(filter(change.is_late, its_type.plan_settings), "")
    if late and kind.takeover is not Takeover.ADOPTS:
        return _unchecked(change, f"{late} is not known until the apply")
    settings = {name: value for name in its_type.plan_settings for value in values_in(change.after, name)}
    return PlannedName(
        type=change.type,
        address=change.address,
        kind=kind,
        name=change.get(its_type.plan_name),
        within=change.get(scope),
        region=region or "",
        account=account or "",
        unshown=unshown,
        is_sensitive=change.is_sensitive(its_type.plan_name),
        takeover=Takeover.OVERWRITES if change.after.get(its_type.plan_overwrites) is True else kind.takeover,
        tags=change.tags if kind.takeover is Takeover.ADOPTS else None,
        settings={name: str(value) for name, value in settings.items() if value not in (None, "")},
    )


def _unchecked(change: Change, why: str) -> Unchecked:
    return Unchecked(change.type, change.address, why)
