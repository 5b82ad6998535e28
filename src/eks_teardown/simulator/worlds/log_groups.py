"""Log groups that no root made, and what an account does to them."""

from datetime import timedelta

from ..faults import Backstage
from ..services import log_streams, logs
from ..services.log_streams import Stream
from .builder import Owner

INSIGHTS_LOGS = ("application", "dataplane", "host", "performance")
_A_NIGHT = timedelta(hours=2)


def old_logs(owner: Owner, name: str, *, nights: int = 90, size: int = 8 * 10**9) -> str:
    """An untagged group to which AWS wrote on each of the last nights. Later clusters go on writing to it."""
    with owner.owning():
        group = logs.ensure_group(owner.aws, name)
    began, rate = owner.aws.now() - timedelta(days=nights), size / nights / _A_NIGHT.total_seconds()
    group.data["creationTime"] = log_streams.milliseconds(began)
    group.tags.past[0] = (began, group.tags.past[0][1])
    for night in range(nights):
        start = began + timedelta(days=night)
        log_streams.streams_in(group).append(
            Stream(f"night-{night}", start, start, start + _A_NIGHT, rate=rate)
        )
    return name


def old_cluster_logs(owner: Owner, cluster: str, *, nights: int = 90) -> list[str]:
    """The groups of EKS and of Container Insights: 40 GB. Build the runs with `own_log_group=False`."""
    insights = (f"/aws/containerinsights/{cluster}/{suffix}" for suffix in INSIGHTS_LOGS)
    return [old_logs(owner, name, nights=nights) for name in (f"/aws/eks/{cluster}/cluster", *insights)]


def subscription(owner: Owner, group: str) -> None:
    """The group's events are sent on, as to a security team's archive."""
    owner.sim.cloud.connect("logs", owner.region, Backstage("log-shipper")).put_subscription_filter(
        logGroupName=group,
        filterName="to-the-archive",
        filterPattern="",
        destinationArn=owner.aws.arn("firehose", "deliverystream/archive"),
    )


def tidy_log_group(owner: Owner, group: str, *, tags: bool = True, retention: bool = True) -> None:
    """What an account's automation does to each new group."""
    client = owner.sim.cloud.connect("logs", owner.region, Backstage("log-tidier"))
    if tags:
        arn = owner.thing(logs.LOG_GROUP, group).arn
        client.tag_resource(
            resourceArn=arn, tags={"CostCenter": "platform", "CreatedBy": "AWSServiceRoleForAmazonEKS"}
        )
    if retention:
        client.put_retention_policy(logGroupName=group, retentionInDays=365)
