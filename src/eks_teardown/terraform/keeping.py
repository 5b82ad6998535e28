"""What a root's configuration wants kept, in our own kinds. It names types, and only a state names ids."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from eks_teardown.config import TagKeys
from eks_teardown.documents.request import Keeping
from eks_teardown.errors import BadInput
from eks_teardown.model import CLUSTER
from eks_teardown.reporting.text import printable
from eks_teardown.resources.registry import kinds, terraform_types
from eks_teardown.terraform.arguments import read_arguments
from eks_teardown.terraform.kubernetes_objects import KUBERNETES_TYPES
from eks_teardown.terraform.program import data_folder, find_program
from eks_teardown.terraform.protection import Protection, protection_in, protection_of_unit
from eks_teardown.terraform.reading import read_state
from eks_teardown.terraform.resource_types import is_item, named_by
from eks_teardown.terraform.state_resource import StateResource


def keeping_in(folder: Path, keys: TagKeys) -> Keeping:
    """A clearing usually comes before `init`, when there is no state to pull."""
    declared = protection_in(folder, data_folder()) | protection_of_unit(folder / "terragrunt.hcl")
    instances = []
    if (declared.blocks or declared.forgotten) and (folder / data_folder()).is_dir():
        with suppress(BadInput):  # without it, more stays
            program = find_program(None, read_arguments([], str(folder), os.environ))
            instances = read_state(program.pull(), keys)
    return keeping_by(declared, instances)


def keeping_by(declared: Protection, instances: Iterable[StateResource]) -> Keeping:
    protected = dict.fromkeys(kinds() if declared.whole_unit else (), "the Terragrunt unit")
    protected |= _by_kind(declared.blocks)
    forgotten = _by_kind(block for block in declared.forgotten if is_item(_type_of(block)))
    known = [(named[0], declared.keeps(one.address)) for one in instances if (named := named_by(one))]
    others = {reference for reference, _ in known} - {reference for reference, is_kept in known if is_kept}
    # Of a part, such as a role's inline policy, we do not know which whole it is in.
    of_parts = _by_kind(block for block in declared.blocks if _type_of(block) not in _naming_types())
    others = {one for one in others if one.partition(" ")[0] in {*protected, *forgotten} - {*of_parts}}
    return Keeping(protected=protected, forgotten=forgotten, others=tuple(sorted(others)))


def _by_kind(blocks: Iterable[str]) -> dict[str, str]:
    found = ((_kind_of(_type_of(block)), printable(block)) for block in sorted(blocks, reverse=True))
    return {kind: block for kind, block in found if kind}


def _type_of(block: str) -> str:
    return f".{block}".split(".")[-2]


def _naming_types() -> set[str]:
    return {name for name, (_, its_type) in terraform_types().items() if its_type.named_by}


def _kind_of(its_type: str) -> str:
    """What is only a part of something, as an add-on or a bucket's policy is, would go with that."""
    types = terraform_types()
    if its_type in types:
        return types[its_type][0].name
    if its_type.startswith((*KUBERNETES_TYPES, "aws_eks_")):
        return CLUSTER
    wholes = [name for name in types if its_type.startswith(f"{name}_") and not is_item(its_type)]
    return types[max(wholes, key=len)][0].name if wholes else ""
