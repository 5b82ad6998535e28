"""A pipeline with generated cluster names has a pattern. Its event covers those tagged with its run."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from eks_teardown.aws.calls import Aws, unless_gone
from eks_teardown.config import Config
from eks_teardown.resources.tag_index import tagged
from eks_teardown.triggers.notice import Notice
from eks_teardown.values.names import CLUSTER_NAME

NO_MATCH = "No cluster or leftover that matches the pipeline's pattern is tagged with this run."


def notices_by_name(notices: list[Notice], aws: Aws, config: Config) -> Iterator[Notice]:
    """The notices of one event differ only in their cluster."""
    first = notices[0]
    names = names_among([one.cluster for one in notices], [first.run or ""], aws, config)
    return (replace(first, cluster=name) for name in names)


def names_among(clusters: list[str], runs: Collection[str], aws: Aws, config: Config) -> Iterator[str]:
    """Those that are spelled out come first, so that a failed search does not hold them up."""
    patterns = [name for name in clusters if "*" in name]
    yield from (name for name in clusters if name not in patterns)
    if not patterns:
        return

    def matching(names: Iterable[str]) -> set[str]:
        valid = filter(CLUSTER_NAME.fullmatch, names)
        return {name for name in valid if any(fnmatchcase(name, one) for one in patterns)} - set(clusters)

    # The index finds leftovers whose cluster has gone. It lags, so EKS is asked too.
    indexed = tagged(aws, config.tags.run, *runs).values()
    found = matching(tags.get(config.tags.mark, "") for tags in indexed)
    for name in matching(aws.items("eks", "list_clusters", "clusters")) - found:
        with unless_gone():
            tags = aws.call("eks", "describe_cluster", name=name)["cluster"].get("tags") or {}
            if tags.get(config.tags.run) in runs:
                found.add(name)
    yield from sorted(found)
