"""Does each pattern and pipeline match anything? A typing mistake there fails silently, for ever."""

from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from eks_teardown.aws.calls import AWS_ERRORS, Aws, is_gone, unless_gone
from eks_teardown.aws.history import calls_to_eks
from eks_teardown.cli.commands.doctor.check import Check, failed, passed, unknown, warned
from eks_teardown.config import Config, Pipeline
from eks_teardown.model import Power
from eks_teardown.permissions.fence import exact_names
from eks_teardown.resources.kind import Item
from eks_teardown.tags.marks import marks_for

_TAGGING = "Add it to the default_tags of the test root. See docs/first-hour.md."


class Clusters:
    """Those in scope. A nightly cluster is seldom there by day, so CloudTrail's history counts too."""

    def __init__(self, regions: Sequence[Aws], config: Config) -> None:
        self.regions, self.config = regions, config

    def matching(self, pattern: str) -> list[Item]:
        """Each has a `name` and `tags`. The newest of each name stands for it."""
        live = [one for one in self.live if fnmatchcase(one["name"], pattern)]
        return live or [one for name, one in self._created.items() if fnmatchcase(name, pattern)]

    @property
    def marked(self) -> list[str]:
        """The names of the live ones that have the mark, newest first."""
        newest_first = sorted(self.live, key=lambda one: one["createdAt"], reverse=True)
        return [one["name"] for one in newest_first if _is_marked(one, self.config)]

    @cached_property
    def live(self) -> list[Item]:
        found = []
        for aws in self.regions:
            for name in filter(self.config.in_scope, aws.items("eks", "list_clusters", "clusters")):
                with unless_gone():
                    found.append({"tags": {}} | aws.call("eks", "describe_cluster", name=name)["cluster"])
        return found

    @cached_property
    def _created(self) -> dict[str, Item]:
        found: dict[str, Item] = {}
        for aws in self.regions:
            for record in calls_to_eks(aws, "CreateCluster"):
                given = record.get("requestParameters") or {}
                if name := given.get("name") or given.get("clusterName"):
                    found.setdefault(name, {"name": name, "tags": given.get("tags")})
        return found


def check_pattern(clusters: Clusters, pattern: str) -> Iterator[Check]:
    found, mark = clusters.matching(pattern), clusters.config.tags.mark
    marked = sorted({one["name"] for one in found if _is_marked(one, clusters.config)})
    unspelled = [name for name in marked if name not in exact_names(clusters.config)]
    if unspelled and clusters.config.mode is Power.FINISH:
        yield warned(
            f"{pattern} matches {unspelled[0]}, with the mark. Under a pattern, IAM denies deleting what is "
            "tagged only kubernetes.io/cluster/NAME, such as a Service's classic load balancer.",
            f'If the name is fixed, add "{unspelled[0]}" to clusters. If not, give those the mark.',
        )
    elif marked:
        more = f" and {len(marked) - 1} more" if marked[1:] else ""
        yield passed(f"{pattern} matches {marked[0]}{more}, with the mark.")
    elif found and found[0]["tags"] is None:
        yield _untold(found[0]["name"])
    elif found:
        name = found[0]["name"]
        yield failed(f"{pattern} matches {name}, but that lacks the mark {mark}={name}.", _TAGGING)
    else:
        fix = "Correct clusters in teardown.toml, or run the pipeline once. This lists the names:"
        yield failed(f"{pattern} matches no cluster, now or lately.", fix, "eks-teardown scan")


def check_pipeline(clusters: Clusters, pipeline: Pipeline) -> Iterator[Check]:
    who, key = f"The {pipeline.source} pipeline {pipeline.name}", clusters.config.tags.run
    exists = _EXISTS.get(pipeline.source)
    if exists and not any(exists(aws, pipeline.name) for aws in clusters.regions):
        yield failed(f"{who} is in none of the regions.", "Correct its name in teardown.toml.")
        return
    for name in pipeline.clusters:
        found = clusters.matching(name)
        if not found:
            fix = "Correct its clusters in teardown.toml, or run it once."
            yield failed(f"{who} names {name}, but there is no such cluster, now or lately.", fix)
        elif found[0]["tags"] is None:
            yield _untold(name)
        elif not any(_tags(one).get(key) for one in found):
            yield failed(f"{name} lacks the tag {key}, so a failed run cannot be tied to it.", _TAGGING)
        else:
            aside = "" if exists else f" Only {pipeline.source} itself can confirm the pipeline's name."
            yield passed(f"{who} names {name}, which is tagged with a run.{aside}")


def _untold(name: str) -> Check:
    detail = f"{name} was here lately, but CloudTrail's record of its creation shows no tags."
    return unknown(detail, "Tag the test root as docs/first-hour.md shows, and run doctor while it is up.")


def _is_marked(cluster: Item, config: Config) -> bool:
    return bool(marks_for(cluster["name"], config, _tags(cluster)).borne_by(_tags(cluster)))


def _tags(cluster: Item) -> Item:
    return cluster.get("tags") or {}


def _project_exists(aws: Aws, name: str) -> bool:
    return bool(aws.call("codebuild", "batch_get_projects", names=[name])["projects"])


def _pipeline_exists(aws: Aws, name: str) -> bool:
    try:
        return bool(aws.call("codepipeline", "get_pipeline", name=name))
    except AWS_ERRORS as error:
        if is_gone(error):
            return False
        raise


_EXISTS: dict[str, Callable[[Aws, str], bool]] = {
    "codebuild": _project_exists,
    "codepipeline": _pipeline_exists,
}
