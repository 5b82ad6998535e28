"""`check --plan`: reading a saved plan, and the request that it makes."""

from dataclasses import replace

from eks_teardown.cli.inputs import read_tags
from eks_teardown.cli.outside import Outside
from eks_teardown.cli.selection import Selection
from eks_teardown.cli.state_source import fetch_state
from eks_teardown.config import Config
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.errors import BadInput
from eks_teardown.terraform.plan import SavedPlan, read_plan


def plan_and_request(
    source: str, asked: Selection, state: str | None, config: Config, outside: Outside, profile: str | None
) -> tuple[SavedPlan, Request]:
    if state is not None:
        raise BadInput("--state: a plan already says which names the apply asks for. Give only one of them.")
    plan = read_plan(fetch_state(source, outside, profile, asked.region, "--plan"), config)
    return plan, _request_for(plan, asked)


def _request_for(plan: SavedPlan, asked: Selection) -> Request:
    """The cluster only says whose run may be cleared. A plan that names none is checked all the same."""
    if asked.cluster is None and not plan.clusters:
        return Request(
            cluster="", trigger=Trigger(Source.OPERATOR), dry_run=True, tags=read_tags(asked.tags or [])
        )
    request = asked.request_for(plan.clusters[0].name if asked.cluster is None else asked.cluster)
    regions = [one.region for one in plan.clusters if one.name == request.cluster and one.region]
    is_open = not request.region and regions and asked.region not in regions
    return replace(request, region=regions[0]) if is_open else request
