"""What history shows one session to have created. Only `adopt` asks, as it is no proof."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache
from typing import Any

import jmespath

from eks_teardown.aws.events import Json, event_in
from eks_teardown.aws.history import CutShort, Question, records_for
from eks_teardown.evidence import Event, Session
from eks_teardown.model import STACK, Ref, ref
from eks_teardown.resources import names
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kind_of, kinds
from eks_teardown.resources.undeleted.rows import row_of

_MOST_PAGES = 300  # Terraform's reads are recorded too, and this many take two and a half minutes
_SOURCES = {"monitoring": "cloudwatch"}
# The creates whose record has no ARN of the new resource, and whose kind does not list them.
_OTHER_CREATES = {
    "CreateAutoScalingGroup": (names.SCALING_GROUP, "autoScalingGroupName"),
    "CreateFlowLogs": (names.FLOW_LOG, "CreateFlowLogsResponse.flowLogIdSet.item"),
    "CreateHostedZone": (names.HOSTED_ZONE, "hostedZone.id"),
    "CreateKeyPair": (names.KEY_PAIR, "keyName"),
    "CreateLoadBalancer": (names.CLASSIC_LOAD_BALANCER, "dNSName && loadBalancerName"),
    "CreatePlacementGroup": (names.PLACEMENT_GROUP, "groupName"),
    "CreateStack": (STACK, "stackName"),
    "CreateVolume": (names.VOLUME, "volumeId"),
    "CreateVpcEndpointServiceConfiguration": (names.ENDPOINT_SERVICE, "*.serviceConfiguration.serviceId|[0]"),
    "ImportKeyPair": (names.KEY_PAIR, "keyName"),
    "PutParameter": ("ssm:parameter", "version == `1` && name"),
}


def session_behind(
    reader: Lookup, clues: Iterable[Question], span: tuple[datetime, datetime]
) -> Session | None:
    """Returns the session that made the first call which answers a clue. History may lack any one of them.

    Raises AWS's error if history fails now.
    """
    if reader.history_has_failed:
        return None
    try:
        for record in (one for clue in clues for one in _answers_to(reader, clue)):
            if (event := event_in(record)) and event.key:
                return _session(reader, event, record["userIdentity"]["accessKeyId"], span)
    except CutShort as cut:
        reader.record.history_gap = reader.record.history_gap or str(cut)
    return None


def _answers_to(reader: Lookup, clue: Question) -> Iterator[Json]:
    for record in records_for(reader.aws, clue):
        if (event := event_in(record)) and not event.error and clue.about in (event.made, *event.about):
            yield record


def _session(reader: Lookup, first: Event, access_key: str, span: tuple[datetime, datetime]) -> Session:
    place, made, arns, clusters = reader.aws.place, dict[Ref, Event](), dict[Ref, str](), set[str]()
    named: set[str] = set()
    for region in dict.fromkeys((place.region, place.home_region)):
        question = Question("AccessKeyId", access_key, "", *span, region=region)
        try:
            for record in records_for(reader.aws, question, _MOST_PAGES):
                event = None if record.get("readOnly") else event_in(record)
                named.update((event.made, *event.about) if event else ())
                if event is None or event.error:
                    continue
                if event.cluster and event.name == "CreateCluster":
                    clusters.update(event.about)
                reference, arn = _created_by(event, record, reader)
                if reference and (region == place.region or event.service in ("iam", "route53")):
                    made.setdefault(reference, event)
                    arns |= {reference: arn} if arn else {}
        except CutShort:
            gap = f"{first.actor} made more calls than we read"  # which does not show its key
            reader.record.history_gap = reader.record.history_gap or gap
    return Session(first.actor, first.key, made, arns, frozenset(clusters), frozenset(named))


def _created_by(event: Event, record: Json, reader: Lookup) -> tuple[Ref, str]:
    """Returns what the call created, if anything, and its ARN if we never delete its type."""
    service, reply = _SOURCES.get(event.service, event.service), record.get("responseElements") or {}
    if event.made and (kind := _kinds_by_create().get((service, event.name))):
        return ref(kind, event.made), ""
    kind, path = _OTHER_CREATES.get(event.name, ("", ""))
    body = {**(record.get("requestParameters") or {}), **reply}
    if kind.startswith(f"{service}:") and isinstance(found := jmespath.search(path, body), str) and found:
        return ref(kind, found.removeprefix("/hostedzone/").removeprefix("/")), ""
    of_ec2 = [reader.aws.place.arn("ec2", f"resource/{event.made}")] if service == "ec2" else []
    for arn in (*of_ec2, *_new_arns(event, reply)):
        if known := kind_of(arn):
            return ref(known[0].name, known[1]), ""
        if listed := row_of(arn):
            return ref(listed[0].kind, listed[1]["id"]), arn
    return "", ""


@cache
def _kinds_by_create() -> dict[tuple[str, str], str]:
    return {(k.name.partition(":")[0], call): k.name for k in kinds().values() for call in k.created_by}


def _new_arns(event: Event, reply: Mapping[str, Any]) -> Iterator[str]:
    """A reply also names what the new resource uses, but not as `arn` or after the call's own noun."""
    items = (one for value in reply.values() for one in (value if isinstance(value, list) else [value]))
    for fields in (reply, *(one for one in items if isinstance(one, dict))):
        for key, value in fields.items():
            noun = key.lower().removesuffix("arn").removesuffix("id")
            is_its_own = event.name.startswith("Create") and event.name.lower().endswith(noun)
            if is_its_own and isinstance(value, str) and value.split(":")[2:3] == [event.service]:
                yield value
