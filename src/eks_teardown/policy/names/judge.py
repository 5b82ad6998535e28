"""Whether one resource holds a name that the next apply will ask for, and why."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property

from eks_teardown.model import CLUSTER, Resource, split_ref
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.same_root import siblings_in
from eks_teardown.policy.finding import Standing
from eks_teardown.policy.names.generated_names import ends_in_a_digest, why_generated, why_maybe_generated


class Collision(Enum):
    CERTAIN = auto()
    POSSIBLE = auto()
    IMPOSSIBLE = auto()


class Judge:
    def __init__(self, case: Case) -> None:
        self._case, self._resources = case, case.survey.resources
        self._request = case.record.request

    def of(self, resource: Resource) -> tuple[Collision, str] | None:
        """Return None for what is not the run's, or holds only an id."""
        case = self._case
        if resource.ref == case.cluster_ref:
            return Collision.CERTAIN, "it has the cluster's name"
        if resource.neighbour_in:
            is_ours = resource in siblings_in(case)
            return (
                (Collision.CERTAIN, f"it is tagged as a cluster of {case.name}'s root") if is_ours else None
            )
        if not self._holds_something_unique(resource) or self._is_another_roots(resource):
            return None
        if resource.ref in self._request.builds_on:
            return None  # its plan does not create it
        if resource.ref not in self._request.managed and (finding := case.not_the_runs.get(resource.ref)):
            return (Collision.POSSIBLE, finding.reason) if finding.standing is Standing.UNSURE else None
        why = self._why_the_runs(resource)
        if resource.suspected and not why:
            return self._if_suspected(resource)
        if not (why or self._may_be_the_runs(resource)):
            return None
        if by_its_form := self._if_generated(resource):
            return by_its_form if why else None
        if not why:
            way_out = f". If it is, `{resource.delete_command}` deletes it" * bool(resource.delete_command)
            return Collision.POSSIBLE, f"it may be the run's, but it has no mark{way_out}"
        doubt = self._doubt_about(resource)
        return (Collision.POSSIBLE, doubt) if doubt else (Collision.CERTAIN, why)

    def run_of(self, resource: Resource) -> str | None:
        return self._case.run_of(self._named_by(resource) or resource)

    def gaps(self) -> Iterator[str]:
        state = self._request.state
        unchecked = [named for named in state.unchecked if named not in state.generated] if state else []
        yield from self._case.survey.names_unread
        for one in self._case.survey.elsewhere:
            command = f"eks-teardown run {self._case.name} --region {one.region}"
            yield f"The {one.what} in {one.region} has the mark. If its run is over, `{command}` clears it."
        if types := ", ".join(sorted({split_ref(named)[0] for named in unchecked})):
            yield f"Some of the state's resources were not read, and may hold a name: {types}."
        if (self._case.pinned or self._case.live) and not self._is_root_known:
            yield (
                "Nothing here is tagged with the mark, so the cluster's network, roles and key stay. If they "
                "are the run's, `adopt` marks them. Or give its --state, or a tag that they share with --tag."
            )

    def _holds_something_unique(self, resource: Resource) -> bool:
        """What is unique in its VPC collides where every run uses the same VPC."""
        if not (resource.holds_name_in_vpc or resource.holds_range):
            return resource.holds_name and not resource.adopted
        if resource.controlled or resource.part_of or resource.adopted:
            return False
        vpc = self._resources.get(resource.vpc)
        return not (vpc and self._is_made_anew(vpc))

    def _is_made_anew(self, resource: Resource) -> bool:
        is_standing = resource.adopted or resource.ref in self._case.not_the_runs
        return bool(self._why_declared(resource)) and not is_standing

    def _is_another_roots(self, resource: Resource) -> bool:
        """Its own mark names another cluster, so it shares at most a --tag with ours."""
        key = self._case.config.tags.mark
        is_asked_for = resource.named_after_cluster or resource.ref in self._request.managed
        return (
            key,
            resource.tags.get(key, self._case.name),
        ) not in self._case.marks.pairs and not is_asked_for

    def _why_declared(self, resource: Resource) -> str:
        """Even a stale state tells which names its root asks for."""
        if mark := self._case.marks.borne_by(resource.tags):
            return f"it is tagged {mark}"
        return "the state has its name" if resource.ref in self._request.managed else ""

    def _why_the_runs(self, resource: Resource) -> str:
        if why := self._why_declared(resource):
            return why
        if resource.named_after_cluster:
            return "it is named after the cluster"
        if resource.left_by:
            return f"the run's {resource.left_by} leaves it behind"
        if resource.came_back:
            return "AWS created it again under one of the run's names"
        # A controller adopts or renames its own. People type claims too, so the name must agree.
        is_named = resource.claim and not resource.controlled and self._has_the_clusters_name(resource)
        if is_named and (resource.holds_name or self._is_root_known):  # else its VPC may be the root's own
            return f"it is {resource.claim}"
        leader = self._named_by(resource)
        is_ours = leader and self._why_declared(leader) and not self._is_another_roots(leader)
        return f"it belongs to the run's {leader}" if is_ours else ""

    def _named_by(self, resource: Resource) -> Resource | None:
        """An alias has no tags, so its key's speak for it."""
        return next(
            filter(None, map(self._resources.get, resource.follows if resource.only_a_name else ())), None
        )

    def _may_be_the_runs(self, resource: Resource) -> bool:
        """A root that we know tags all that can be tagged, so only what has no tags at all may be its own."""
        if resource.controlled or self._case.config.accepts(resource):
            return False
        if self._is_root_known and (resource.tags or resource.only_a_name):
            return False
        return bool(resource.claim) or (self._is_named_for_it(resource) and not resource.holds_name_in_vpc)

    def _is_named_for_it(self, resource: Resource) -> bool:
        """`dev-ci` is named for `dev`, unless a cluster has that longer name. `developers` is not."""
        name = resource.name
        for longer in self._longer_names:
            name = _as_a_word(longer).sub("*", name)
        return bool(_as_a_word(self._case.name).search(name))

    @cached_property
    def _longer_names(self) -> set[str]:
        case, resources = self._case, self._resources.values()
        names = {one.tags.get(case.config.tags.mark, "") for one in resources}
        names |= {one.id for one in resources if one.kind == CLUSTER}
        return {name for name in names if case.name in name and name != case.name}

    def _if_suspected(self, resource: Resource) -> tuple[Collision, str] | None:
        """Only a plan shows whether the root asks for it."""
        case = self._case
        is_standing = bool(resource.points_at) and all(r in case.not_the_runs for r in resource.points_at)
        if is_standing or case.config.accepts(resource):
            return None
        return Collision.POSSIBLE, "; ".join(filter(None, (resource.suspected, resource.spared)))

    def _has_the_clusters_name(self, resource: Resource) -> bool:
        return self._case.name in resource.name

    def _if_generated(self, resource: Resource) -> tuple[Collision, str] | None:
        case, state = self._case, self._request.state
        if resource.holds_range or resource.named_after_cluster:
            return None
        if state and resource.ref in state.generated and not ends_in_a_digest(resource.name):
            return Collision.IMPOSSIBLE, "Terraform generated its name"
        if resource.only_indexed:  # its id may not be its name
            return None
        repeated = (case.record.place.account, *(value for _, value in case.marks.pairs))
        if why := why_generated(resource.name, repeated=repeated, own_ids=self._own_ids):
            return Collision.IMPOSSIBLE, why
        why = why_maybe_generated(resource.name, repeated=repeated, run=self.run_of(resource))
        return (Collision.POSSIBLE, f"{why}; `check --plan` can tell") if why else None

    def _doubt_about(self, resource: Resource) -> str:
        case = self._case
        if case.config.accepts(resource):
            return "it is listed in accept"
        if resource.only_indexed:
            return (
                f"only {'the state' if resource.ref in self._request.managed else 'the tag index'} lists it"
            )
        if resource.ref in self._request.managed:
            return ""
        if resource.controlled and (resource.spared_by_choice or resource.left_by) and not resource.came_back:
            way_out = f". If so, free the name with `{resource.delete_command}`" * bool(
                resource.delete_command
            )
            why = resource.spared or self._why_the_runs(resource)
            return f"{why}; it collides only if the root creates it{way_out}"
        of_its_vpc = None if resource.holds_name else case.not_the_runs.get(resource.vpc)
        if of_its_vpc and of_its_vpc.standing is Standing.UNSURE:
            return f"it collides only if its VPC is standing: {of_its_vpc.reason}"
        if resource.named_after_cluster or case.live:
            return ""
        for other, runs in self._strangers:
            is_in_reach = resource.is_global or other.neighbour_in == case.record.place.region
            if is_in_reach and self.run_of(resource) in runs:
                return f"it seems to belong to the living {other}"
        return ""

    @cached_property
    def _strangers(self) -> list[tuple[Resource, set[str | None]]]:
        """Returns other roots' living clusters with our mark or name, and the runs of what they stand on."""
        case, found = self._case, []
        for other in case.neighbours:
            if (other is case.twin or case.marks.borne_by(other.tags)) and other not in siblings_in(case):
                used = filter(None, map(self._resources.get, other.relies_on))
                marked = (
                    one for one in used if case.marks.borne_by(one.tags) and not self._is_another_roots(one)
                )
                found.append((other, {case.run_of(resource) for resource in marked}))
        return found

    @cached_property
    def _own_ids(self) -> set[str]:
        return {resource.id for resource in self._resources.values() if self._is_made_anew(resource)}

    @cached_property
    def _is_root_known(self) -> bool:
        """A mark or a state lists the root's resources. With neither, we see only what names the cluster."""
        case = self._case
        resources = (*self._resources.values(), *filter(None, [case.pinned]))
        is_marked = case.record.vouched or any(case.marks.borne_by(resource.tags) for resource in resources)
        return is_marked or bool(self._request.managed)


def _as_a_word(name: str) -> re.Pattern[str]:
    """A capital begins the next word, as in `devNodeRole`."""
    return re.compile(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![a-z0-9])")
