"""`check --plan`: what a killed run of the root would leave, and how to mend each cause."""

from collections.abc import Iterable, Iterator, Sequence

from eks_teardown.config import Config
from eks_teardown.documents.request import Request
from eks_teardown.model import DataClass
from eks_teardown.reporting.text import counted
from eks_teardown.tags.marks import marks_for
from eks_teardown.terraform.plan_creations import Creation
from eks_teardown.values.names import Place

_MOST_BLOCKS = 4
_MOST_TYPES = 12
_LEAVES = "A killed run would leave"
_PROTECTED = "it has deletion protection or Object Lock, which we never lift. Turn that off in tests"
_ELSEWHERE = "it is in another region or account. Clear the run there too"

_MAY_BE_HIDDEN = "Ignore this if a `dynamic` block sets it at the apply, as a plan does not show those."


def advice_on(creations: Sequence[Creation], request: Request, config: Config, place: Place) -> list[str]:
    """Returns warnings, which name only addresses and types, as any value in a plan may be a secret."""
    wanted_gone = [one for one in creations if not (one.kind and one.kind.name in config.accept)]
    ours = [one for one in wanted_gone if one.kind and not one.prospect.is_never_deleted]
    return [
        *_on_marks(ours, request, config),
        *_on_data(ours, config),
        *_on_windows(ours, config),
        *_on_obstacles(ours, place),
        *_on_types(wanted_gone),
    ]


def _on_marks(creations: list[Creation], request: Request, config: Config) -> list[str]:
    """The warning about the cluster itself comes first."""
    clusters, key = [one for one in creations if one.is_a_cluster], config.tags.mark
    unmarked = [one for one in creations if _is_unmarked(one, clusters, request, config)]
    mistaken = [one for one in unmarked if one.tags and one.tags.get(key)]
    lacking = [one for one in unmarked if not (one.tags and one.tags.get(key))]
    is_named = request.cluster and (not clusters or any(one.name == request.cluster for one in clusters))
    mark = f'"{key}" = "{request.cluster if is_named else "CLUSTER_NAME"}"'
    causes = [
        (lacking, "lacks the mark", _how_to_mark(lacking, mark)),
        (mistaken, "has another cluster's name in its mark", f"Set {mark}."),
    ]
    causes.sort(key=lambda cause: not any(one.is_a_cluster for one in cause[0]))
    return [f"{_about_unmarked(found, cause)} {fix}" for found, cause, fix in causes if found]


def _about_unmarked(found: list[Creation], cause: str) -> str:
    if not any(one.is_a_cluster for one in found):
        return f"{_LEAVES} what {cause}: {_blocks(found)}."
    others = f", like {counted(len(found) - 1, 'other resource')}" * (len(found) > 1)
    return f"The cluster {cause}{others}, so only a person could clear a killed run."


def _how_to_mark(lacking: list[Creation], mark: str) -> str:
    ways = {
        True: f"Add {mark} to the provider's default_tags.",
        False: f"An Auto Scaling group gets no default_tags, so give it a `tag` block with {mark}.",
    }
    fixes = [way for takes, way in ways.items() if any(one.takes_default_tags is takes for one in lacking)]
    return " ".join(fixes + [_MAY_BE_HIDDEN] * any(one.may_hide_default_tags for one in lacking))


def _is_unmarked(creation: Creation, clusters: list[Creation], request: Request, config: Config) -> bool:
    tags, claims = creation.tags, creation.kind.claims if creation.kind else ()
    if tags is None:
        return False
    # A root's second cluster may bear the first one's mark.
    owners = [(one.name, one.tags or {}) for one in clusters] or [(request.cluster, {})]
    if not all(name for name, _ in owners) and tags.get(config.tags.mark):
        return False  # it may be the name that the apply will tell, or one that we may not show
    return not any(
        marks_for(name, config, its_tags, request.tags).borne_by(tags)
        or (not creation.is_a_cluster and any(claim.is_on(tags, name) for claim in claims))
        for name, its_tags in owners
    )


def _on_data(creations: list[Creation], config: Config) -> Iterator[str]:
    stores = [one for one in creations if (its := one.prospect.data_class) and not config.deletes(its)]
    if not stores:
        return
    always = _blocks(one for one in stores if not one.prospect.goes_if_empty)
    unless_empty = _blocks(one for one in stores if one.prospect.goes_if_empty)
    named = "; also ".join(filter(None, (always, unless_empty and f"{unless_empty}, unless empty")))
    classes = {one.prospect.data_class for one in stores}
    flags = " ".join(f"--delete-data {one}" for one in DataClass if one in classes)
    fix = f"If that may go for good, clean up with `{flags}`, or set delete_data."
    yield f"{_LEAVES} its data: {named}. {fix}"


def _on_windows(creations: list[Creation], config: Config) -> Iterator[str]:
    """With the opt-in, a clean-up purges a secret whose name the next run needs."""
    secrets = [one for one in creations if one.prospect.has_window]
    if secrets and not config.deletes(DataClass.SECRETS):
        yield (
            "Even a good destroy would block the next apply, as a deleted secret keeps its name for days: "
            f"{_blocks(secrets)}. Set recovery_window_in_days = 0, or use name_prefix."
        )


def _on_obstacles(creations: list[Creation], place: Place) -> Iterator[str]:
    kept: dict[str, list[Creation]] = {}
    for one in creations:
        is_here = one.region in ("", place.region) and one.account in ("", place.account)
        for why in filter(
            None, (one.prospect.obstacle, _PROTECTED * one.is_protected, _ELSEWHERE * (not is_here))
        ):
            kept.setdefault(why, []).append(one)
    return (f"{_LEAVES} {_blocks(found)}: {why}." for why, found in kept.items())


def _on_types(creations: list[Creation]) -> Iterator[str]:
    never = _some(sorted(one.type for one in creations if one.prospect.is_never_deleted), _MOST_TYPES)
    unknown = _some(sorted(one.type for one in creations if one.kind is None), _MOST_TYPES)
    parts = (
        never and f"what we do not delete: {never}",
        unknown and f"probably what we do not know: {unknown}",
    )
    if never or unknown:
        fix = "Move such resources to a root that stands, or delete them by hand after a leak."
        yield f"{_LEAVES} {'; and '.join(filter(None, parts))}. {fix}"


def _blocks(creations: Iterable[Creation]) -> str:
    return _some((one.block for one in creations), _MOST_BLOCKS)


def _some(words: Iterable[str], most: int) -> str:
    each = list(dict.fromkeys(words))
    return ", ".join(each[:most]) + f" and {len(each) - most} more" * (len(each) > most)
