"""CloudTrail's event history, which needs no trail. It goes back 90 days, runs late, and has gaps."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from eks_teardown.aws.calls import Aws

READ = "cloudtrail:LookupEvents"
MOST_PAGES = 10  # of 50 events, for one question
REACH = timedelta(days=90)


@dataclass(frozen=True)
class Question:
    attribute: str  # CloudTrail takes one: EventName, EventId, ResourceName, ...
    value: str
    about: str = ""  # only the events that mention this name, id or ARN, or one of `subjects_in`
    since: datetime | None = None
    until: datetime | None = None
    most: int = 20  # events, from the newest
    region: str | None = None
    error: str = ""  # the calls that failed with this code, in place of those that succeeded
    uses: tuple[str, ...] = ()  # only the calls whose names begin so, and only each caller's latest
    made: tuple[str, ...] = ()  # only the events that created one of these ids


class CutShort(Exception):
    """History had more pages than we read."""


def records_for(aws: Aws, question: Question, most_pages: int = MOST_PAGES) -> Iterator[dict[str, Any]]:
    """Yields whole records, the newest first, with `Resources` beside their own fields. Never store one."""
    window = {"StartTime": question.since, "EndTime": question.until}
    pages = (
        aws.client("cloudtrail", question.region)
        .get_paginator("lookup_events")
        .paginate(
            LookupAttributes=[{"AttributeKey": question.attribute, "AttributeValue": question.value}],
            **{name: time for name, time in window.items() if time},
        )
    )
    page: dict[str, Any] = {}
    for page in islice(pages, most_pages):
        for event in page["Events"]:
            record = None
            with suppress(KeyError, TypeError, ValueError, RecursionError):
                record = {**json.loads(event["CloudTrailEvent"]), "Resources": event.get("Resources")}
            if record:
                yield record
    if page.get("NextToken"):
        raise CutShort(f"it has more than {most_pages} pages of events for {question.value}")


def calls_to_eks(aws: Aws, operation: str) -> Iterator[dict[str, Any]]:
    """Yields the latest records, failed calls included. Other services have operations of the same name."""
    with suppress(CutShort):
        records = records_for(aws, Question("EventName", operation))
        yield from (record for record in records if record.get("eventSource") == "eks.amazonaws.com")
