"""Every kind in this package. A new file is found by itself."""

import inspect
import pkgutil
from functools import cache
from importlib import import_module

from eks_teardown import resources
from eks_teardown.model import Ref, ref
from eks_teardown.resources.kind import Kind, TerraformType
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.undeleted.row_kind import row_kinds


@cache
def kinds() -> dict[str, Kind]:
    found = {}
    for module in pkgutil.walk_packages(resources.__path__, f"{resources.__name__}."):
        for _, member in inspect.getmembers(import_module(module.name), inspect.isclass):
            if issubclass(member, Kind) and "name" in vars(member):
                found[member.name] = member()
    return dict(sorted(found.items()))


def kinds_in(*names: str) -> tuple[str, ...]:
    """These kinds' names, with each group's members in place of the group."""
    return tuple(kind.name for kind in kinds().values() if kind.name in names or kind.group in names)


def kind_of(arn: str) -> tuple[Kind, str] | None:
    """Returns the kind that an ARN belongs to, and the id in it."""
    return next(((kind, found) for kind in kinds().values() if (found := kind.id_in(arn))), None)


def refs_here(reader: Lookup, *arns: str) -> tuple[Ref, ...]:
    """Returns the references of those that are in this account and region, and of a kind that we know."""
    here = (arn for arn in arns if f":{reader.aws.place.region}:{reader.aws.place.account}:" in arn)
    return tuple(ref(kind.name, identifier) for kind, identifier in filter(None, map(kind_of, here)))


@cache
def terraform_types() -> dict[str, tuple[Kind, TerraformType]]:
    every = (*row_kinds().values(), *kinds().values())  # the later one counts
    return {one.name: (kind, one) for kind in every for one in kind.terraform}
