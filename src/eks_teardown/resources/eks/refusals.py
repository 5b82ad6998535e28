"""History's refused `DeleteCluster` calls, and which of them show that a cluster's run is over."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from eks_teardown.aws.history import Question
from eks_teardown.evidence import Event, KnownCluster
from eks_teardown.model import CLUSTER, Resource
from eks_teardown.resources import names
from eks_teardown.resources.eks.cluster import log_groups_of
from eks_teardown.resources.kind import refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kinds

_AskHistory = Callable[[Question], list[Event]]
REFUSED = "ResourceInUseException"
_MOST_REFUSALS = 50
_SAME_CALL = timedelta(minutes=1)


def refusals_since(recall: _AskHistory, since: datetime, name: str = "") -> list[Event]:
    """Returns them with the newest first. With no `name`, they are every cluster's."""
    question = Question("EventName", "DeleteCluster", name, since, most=_MOST_REFUSALS, error=REFUSED)
    return [event for event in recall(question) if event.service == "eks"]


def last_word_of_its_owner(
    recall: _AskHistory, refusals: Iterable[Event], name: str, created: datetime, has_a_failed_group: bool
) -> Event | None:
    """Returns the latest refusal of this very cluster that counts. Janitors try healthy ones too."""
    its_own = [one for one in refusals if name in one.about and one.time >= created]
    if not its_own or has_a_failed_group:
        return next(iter(its_own), None)
    span = (created - _SAME_CALL, created + _SAME_CALL)
    creators = {one.actor.arn for one in recall(Question("EventName", "CreateCluster", name, *span))} - {""}
    if by_its_creator := next((one for one in its_own if one.actor.arn in creators), None):
        return by_its_creator
    # An earlier job may have deleted the failed group, and then been killed.
    deletes = recall(Question("EventName", "DeleteNodegroup", name, its_own[-1].time))
    return next((one for one in its_own if any(d.had_failed and d.time >= one.time for d in deletes)), None)


def cluster_as_recorded(reader: Lookup, known: KnownCluster) -> Resource:
    """Returns what a read would have told of a cluster that has gone."""
    place, keys = reader.aws.place, reader.config.tags
    provider = f"arn:{place.partition}:iam::{place.account}:oidc-provider/{known.issuer}"
    tags = {keys.mark: reader.cluster * known.is_marked, keys.run: known.run}
    return kinds()[CLUSTER].resource(
        reader,
        reader.cluster,
        {key: value for key, value in tags.items() if value},
        created=known.created,
        vpc=known.vpc,
        uses=(
            *known.uses,
            *refs(names.LOG_GROUP, *log_groups_of(reader.cluster)),
            *refs(names.OIDC_PROVIDER, provider if known.issuer else None),
        ),
        tenant=True,
        named_after_cluster=True,
        facts={"issuer": known.issuer, "logs": True},
    )
