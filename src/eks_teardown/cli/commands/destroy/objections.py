"""Why Terraform must not start. It knows nothing of holds, and destroys a cluster by its name."""

from eks_teardown.cli.commands.destroy.setbacks import Setbacks
from eks_teardown.documents.record import Record
from eks_teardown.model import CLUSTER, Outcome, Resource, Survey
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.state import is_same_cluster
from eks_teardown.policy.rules.gate import why_kept
from eks_teardown.policy.verdict.outcome import Verdict
from eks_teardown.resources.kind import tags_of
from eks_teardown.resources.reader import Reader
from eks_teardown.stages.context import Context


def objection_to(context: Context, record: Record, setbacks: Setbacks) -> Verdict | None:
    """Only what is seen. The destroy is the user's own, so a read that fails stops only our deletions."""
    reader, name = Reader(context.aws, context.config, record), record.request.cluster
    clusters = reader.of(CLUSTER)
    if any(is_same_cluster(record.known_cluster, live) is False for live in clusters):
        stale = f"The state is stale: the live {name} is not the cluster that it recorded."
        return Verdict(Outcome.REFUSED, f"{stale} Terraform would destroy it by name.")
    for spot in reader.blind_spots:
        setbacks.warn(f"Could not check that the state is not stale: {spot.error}")
        with setbacks.trying_to(f"see whether {name} is held"):
            clusters = _in_the_tag_index(reader)
    case = Case(
        Survey({one.ref: one for one in clusters}), record, context.config, context.clock.now(), False
    )
    if case.live and case.cluster_hold and not _is_another_runs_root(case, case.live):
        release = f"`eks-teardown release {name} --region {record.place.region}` ends the hold."
        return Verdict(Outcome.REFUSED, f"{why_kept(name, case.cluster_hold, '')} {release}")
    return None


def _in_the_tag_index(reader: Reader) -> list[Resource]:
    """The second witness of a hold."""
    arn = reader.aws.place.arn("eks", f"cluster/{reader.cluster}")
    listed = reader.aws.items(
        "resourcegroupstaggingapi", "get_resources", "ResourceTagMappingList", ResourceARNList=[arn]
    )
    return [Resource(kind=CLUSTER, id=reader.cluster, tags=tags_of(item.get("Tags"))) for item in listed]


def _is_another_runs_root(case: Case, held: Resource) -> bool:
    """As when a later run collided with the held one. A hold does not cover that run's leftovers."""
    request = case.record.request
    if case.record.known_cluster or any(used in request.managed for used in held.uses):
        return False
    runs = {*(request.state.runs if request.state else ()), request.trigger.run} - {None}
    return bool(runs and case.run_of(held)) and case.run_of(held) not in runs
