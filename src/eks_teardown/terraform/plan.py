"""From `show -json` of a saved plan to what its apply will create, delete and build on.

A plan holds secrets. Only addresses, names, ids, tags and what decides an adoption get past here.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from eks_teardown.config import Config, TagKeys
from eks_teardown.model import CLUSTER, Resource
from eks_teardown.resources.kind import Kind
from eks_teardown.resources.registry import kinds, terraform_types
from eks_teardown.terraform.plan_changes import Change, Creates, changes_in, leaves_in, text_of
from eks_teardown.terraform.plan_configuration import PLAN, data_sources_in
from eks_teardown.terraform.plan_creations import Creation, creations_in
from eks_teardown.terraform.plan_names import PlannedName, Unchecked, names_asked_for
from eks_teardown.values.names import CLUSTER_NAME, ClusterName


@dataclass(frozen=True)
class Deleted:
    """The apply deletes this existing resource."""

    address: str
    kind: Kind
    id: str
    arn: str
    goes_first: bool  # before its replacement is created

    def is_the(self, holder: Resource) -> bool:
        """The ARN comes first, as a namesake in another region has the same id."""
        if self.arn and holder.arn:
            return self.arn == holder.arn
        return self.id in (holder.id, holder.arn) or self.kind.id_in(self.arn) == holder.id


@dataclass(frozen=True)
class SavedPlan:
    names: list[PlannedName]
    unchecked: list[Unchecked]
    deleted: list[Deleted]
    clusters: list[ClusterName]  # one that the root's mark names comes first
    creations: list[Creation]
    # Digests, as any value may be a secret: of the ids of what it reads or keeps, and of all that it sets.
    keeps: frozenset[bytes] = frozenset()
    sets: frozenset[bytes] = frozenset()

    def builds_on(self, resource: Resource) -> bool:
        """A create may set a name or an ARN that it is itself about to make."""
        words = {_digest(one) for one in (resource.id, resource.arn) if one}
        is_asked_for = resource.is_of_cluster or resource.name.lower() in self._asks_for
        return bool(words & self.keeps or (words & self.sets and not is_asked_for))

    @cached_property
    def _asks_for(self) -> set[str]:
        return {one.name.lower() for one in self.names}


def read_plan(body: bytes, config: Config) -> SavedPlan:
    data = PLAN.parse(body)
    _refuse_other_documents(data)
    changes = list(changes_in(data))
    creates = Creates([change for change in changes if "create" in change.actions])
    found = names_asked_for(creates)
    return SavedPlan(
        names=[one for one in found if isinstance(one, PlannedName)],
        unchecked=[one for one in found if isinstance(one, Unchecked)],
        deleted=[
            _deleted(one) for one in changes if "delete" in one.actions and one.type in terraform_types()
        ],
        clusters=_clusters_in(changes, config.tags),
        creations=creations_in(creates, config),
        keeps=frozenset(map(_digest, _ids_kept(data, changes))),
        sets=frozenset(_digest(text) for change in changes for text in _texts_in(change.after)),
    )


def _ids_kept(data: dict[str, Any], changes: list[Change]) -> Iterator[str]:
    """The ARN comes first, as a role and an instance profile may have one name."""
    kept = [one.after for one in changes if one.actions in (["no-op"], ["update"])]
    for one in data_sources_in(data):
        kept += [PLAN.object(one, "values")] * (one.get("type") in terraform_types())
        yield from _texts_in(PLAN.object(one, "values").get("ids"))  # as `aws_subnets` lists them
    yield from (text_of(values.get("arn")) or text_of(values.get("id")) for values in kept)


def _texts_in(value: object) -> Iterator[str]:
    return (text_of(one) for one in leaves_in(value) if isinstance(one, str))


def _digest(text: str) -> bytes:
    return sha256(text.encode()).digest()


def _refuse_other_documents(data: dict[str, Any]) -> None:
    if "encrypted_data" in data:
        raise PLAN.bad("it is encrypted. Give the output of `tofu show -json tfplan`, which decrypts it.")
    if data.get("errored") is True:
        raise PLAN.bad("Terraform failed while planning, so it is incomplete and cannot be applied.")
    if not ("format_version" in data and data.keys() & {"planned_values", "resource_changes"}):
        is_a_state = data.keys() & {"values", "lineage", "resources"} or data.keys() == {"format_version"}
        raise PLAN.mistaken("it is a state, not a plan" if is_a_state else "it is JSON, but not a plan")
    if not str(data["format_version"]).startswith(("0.", "1.")):
        raise PLAN.bad("it is a newer form of `show -json` than this release reads. Upgrade eks-teardown.")
    if "resource_changes" not in data and PLAN.object(PLAN.object(data, "planned_values"), "root_module"):
        raise PLAN.mistaken('it has lost its "resource_changes"')


def _deleted(change: Change) -> Deleted:
    identifier, arn = (text_of(change.before.get(name)) for name in ("id", "arn"))
    kind, its_type = terraform_types()[change.type]
    if (
        its_type.plan_scope and its_type.plan_scope.is_in_the_name
    ):  # Terraform's id has the name as it was typed
        identifier, _ = kind.named_in_state(its_type, lambda name: text_of(change.before.get(name)))
    return Deleted(change.address, kind, identifier, arn, change.actions == ["delete", "create"])


def _clusters_in(changes: list[Change], keys: TagKeys) -> list[ClusterName]:
    """A root that makes no cluster may still have the mark of one."""
    (its_type,) = kinds()[CLUSTER].terraform
    marks = sorted({change.shown_tag(keys.mark) for change in changes})
    made = [
        ClusterName(change.get("name"), change.region or None)
        for change in changes
        if change.type == its_type.name and not change.is_sensitive("name")
    ]
    named = [*sorted(made, key=lambda one: one.name not in marks), *map(ClusterName, marks)]
    return [one for one in named if CLUSTER_NAME.fullmatch(one.name)]
