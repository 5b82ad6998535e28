"""What is held, never expires or is overdue. None of that is a fault of the deployment, so all pass."""

from collections.abc import Iterator
from datetime import datetime

from eks_teardown.cli.commands.doctor.check import Check, passed
from eks_teardown.cli.commands.doctor.scope import Clusters
from eks_teardown.policy.facts.expiry import why_expired
from eks_teardown.policy.verdict.remarks import remarks_on
from eks_teardown.tags.marks import marks_for


def check_holds(clusters: Clusters, now: datetime) -> Iterator[Check]:
    told = list(_remarks(clusters, now))
    yield from map(passed, told or ["No cluster in scope is held or overdue, or has an unreadable expiry."])


def _remarks(clusters: Clusters, now: datetime) -> Iterator[str]:
    config = clusters.config
    for cluster in clusters.live:
        tags, born = cluster["tags"] or {}, cluster.get("createdAt")
        marks = marks_for(cluster["name"], config, tags)
        who = f"{cluster['name']} in {cluster['arn'].split(':')[3]}"
        yield from (f"{who} {remark}." for remark in remarks_on(marks, tags, born, now))
        if marks.borne_by(tags) and (why := why_expired(marks, {}, born, born, config, now)):
            yield f"{who} is overdue: {why}."
