"""What may be standing, where nothing dates it. It stays, and nothing is called clean."""

from collections.abc import Collection

from eks_teardown.model import NEVER_DELETED, Deletion, Ref, Resource
from eks_teardown.policy.facts.standing.ages import LONG, Ages
from eks_teardown.policy.facts.standing.makers import may_be_of_an_older_root
from eks_teardown.policy.facts.use import is_role_of


def doubt_about(
    resource: Resource, ages: Ages, seeds: Collection[Resource], standing: Collection[Ref]
) -> str:
    """`seeds` have a sign of their own. `standing` also has the rest of their roots."""
    case, gap, clusters = ages.case, ages.evidence.gap, ages.clusters
    lack = f", as history could not be read ({gap})" if gap else ""

    def beside(others: Collection[Resource]) -> str:
        other = next((one for one in others if case.run_of(one) == case.run_of(resource)), None)
        return f"it may be standing, as the {other} is: nothing shows its age{lack}" if other else ""

    if any(is_role_of(one.creator, resource) for one in clusters[:1] if one.creator):
        return "" if resource.in_stack else "it created the cluster, so it may be the pipeline's own role"
    if (doubt := beside(seeds)) and may_be_of_an_older_root(resource, ages):
        return doubt
    if not clusters:
        is_old = _is_old(resource, ages) or _history_would_tell(resource, ages)
        return f"it is old, and may be what each run builds on{lack}" if is_old else ""
    if _was_there_through_two_runs(resource, ages):
        return "it came with no cluster, and two have been created since, so it may be standing"
    if ages.born(resource) or resource.claim or ages.replaced_another(resource):
        return ""
    if resource.ref == clusters[0].vpc:
        return beside([seed for seed in seeds if seed.ref in clusters[0].uses])
    is_in_a_standing_vpc = resource.holds_name_in_vpc and resource.vpc in standing
    return beside(ages.graph.seen([resource.vpc])) if is_in_a_standing_vpc else ""


def _was_there_through_two_runs(resource: Resource, ages: Ages) -> bool:
    """Of a kind that we never delete we read no use, so this is all that speaks for a standing one."""
    if not resource.spared.startswith(NEVER_DELETED):
        return False
    born = resource.created or ages.evidence.named_at.get(resource.ref)
    if not born:  # it may be older than history, unless it has a cluster's run tag
        is_a_runs = ages.case.run_of(resource) in {cluster.run for cluster in ages.clusters} - {None}
        return resource.ref in ages.evidence.named_at and not is_a_runs
    if ages.came_with_a_cluster(born) or ages.came_with_a_cluster_role(born):
        return False
    return sum(cluster.created - born > ages.limit for cluster in ages.clusters) >= 2


def _is_old(resource: Resource, ages: Ages) -> bool:
    """A VPC or key is old once it has long outlasted the rest of its run. A person may still clear it."""
    is_footing = resource.ref == resource.vpc or resource.deletion is Deletion.SCHEDULED
    since = ages.known_since(resource) if is_footing and not resource.data_class else None
    if not since or ages.case.now - since < LONG:
        return False
    was_asked = any(trigger.by_a_person for trigger in ages.case.record.triggers)
    return not (was_asked or ages.came_with_a_cluster_role(since))


def _history_would_tell(resource: Resource, ages: Ages) -> bool:
    """One night without history must not cost a standing network its flow log's role, or fail on its name."""
    case, born = ages.case, resource.created
    if not (case.record.request.before_an_apply and case.history_may_recover and born):
        return False
    of_a_run = (one for one in ages.marked.values() if one.named_after_cluster or one.is_for_a_cluster)
    return case.now - born > ages.limit and all(case.run_of(one) != case.run_of(resource) for one in of_a_run)
