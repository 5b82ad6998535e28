"""EKS's calls in CloudTrail's event history, which goes back 90 days and needs no trail."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from eks_teardown.aws.calls import Aws

_MOST_PAGES = 10  # of 50 events. CloudTrail gives two pages a second


def recent_calls(aws: Aws, operation: str) -> Iterator[dict[str, Any]]:
    """CloudTrail's records, newest first."""
    wanted = {"AttributeKey": "EventName", "AttributeValue": operation}
    pages = aws.client("cloudtrail").get_paginator("lookup_events").paginate(LookupAttributes=[wanted])
    for page in islice(pages, _MOST_PAGES):
        for event in page["Events"]:
            if event.get("EventSource") == "eks.amazonaws.com":
                yield json.loads(event["CloudTrailEvent"])
