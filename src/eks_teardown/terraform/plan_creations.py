"""What a plan creates that has a life of its own, and what a teardown would make of each."""

from dataclasses import dataclass, field, replace

from eks_teardown.config import Config
from eks_teardown.model import CLUSTER
from eks_teardown.policy.names.generated_names import why_generated, why_maybe_generated
from eks_teardown.resources.kind import Kind
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.registry import terraform_types
from eks_teardown.tags.marks import Tags
from eks_teardown.terraform.plan_changes import Change, Creates, text_of
from eks_teardown.terraform.plan_configuration import without_indexes
from eks_teardown.terraform.plan_providers import Provider
from eks_teardown.terraform.resource_types import is_item


@dataclass(frozen=True, kw_only=True)
class Creation:
    type: str
    block: str  # its address, with no index
    kind: Kind | None = None  # None: we do not know the type
    prospect: Prospect = field(default_factory=Prospect)
    is_protected: bool = False
    tags: Tags | None = None  # None: it takes none, or only the apply will tell them
    takes_default_tags: bool = True
    may_hide_default_tags: bool = False  # its provider shows none, which is how a late `dynamic` block looks
    region: str = ""  # empty: the command's, or not shown, as for the account
    account: str = ""
    is_a_cluster: bool = False
    name: str = ""  # only of a cluster, and empty if the apply will tell it


def creations_in(creates: Creates, config: Config) -> list[Creation]:
    showing = {one.block.provider for one in creates.changes if _shows_default_tags(one)}
    found = (_creation(one, creates, config, showing) for one in creates.changes)
    return [one for one in found if one and one.prospect.goes_with not in creates.types]


def _creation(change: Change, creates: Creates, config: Config, showing: set[Provider]) -> Creation | None:
    kind, its_type = terraform_types().get(change.type, (None, None))
    creation = Creation(type=change.type, block=without_indexes(change.address))
    is_cluster = bool(kind and kind.name == CLUSTER)
    if not (is_cluster or is_item(change.type)) or (its_type and its_type.is_part):
        return None
    if not (kind and its_type):
        # What takes no tags is nearly always a setting of something else. An object goes with its bucket.
        may_be_a_part = not change.takes_default_tags or "bucket" in (change.block.arguments or ())
        return None if may_be_a_part and creates.is_named_by(change) else creation
    prospect, name = kind.foresee(change.type, change.after, config), change.get(its_type.plan_name)
    provider = change.block.provider
    tags = _tags_of(change, are_defaults_shown=provider.late_tags in {"", *(p.late_tags for p in showing)})
    run = (tags or {}).get(config.tags.run)
    comes_again = bool(name) and not (why_generated(name) or why_maybe_generated(name, run=run))
    return replace(
        creation,
        kind=kind,
        prospect=replace(prospect, has_window=prospect.has_window and comes_again),
        is_protected=change.after.get(its_type.protection) is True,
        tags=tags,
        takes_default_tags=change.takes_default_tags,
        may_hide_default_tags=change.takes_default_tags and provider not in showing,
        region="" if kind.is_global else change.region or "",
        account=provider.account or "",
        is_a_cluster=is_cluster,
        name=name if is_cluster else "",
    )


def _shows_default_tags(change: Change) -> bool:
    """If one of its `default_tags` is not known yet, the provider plans as if it had none."""
    return bool(change.tags) and change.tags != change.after.get("tags")


def _tags_of(change: Change, *, are_defaults_shown: bool) -> Tags | None:
    """The provider leaves `tags_all` unknown where there are no tags at all, too."""
    if change.is_partly_unknown("tags") or change.is_partly_unknown("tag"):
        return None
    if isinstance(blocks := change.after.get("tag"), list):  # an Auto Scaling group's
        return {text_of(one.get("key")): text_of(one.get("value")) for one in blocks if isinstance(one, dict)}
    own = change.after.get("tags") or {}
    if not (change.takes_default_tags and are_defaults_shown) or (change.tags is None and own):
        return None
    return {key: text_of(value) for key, value in (change.tags or {}).items()}
