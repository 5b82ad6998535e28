"""What goes on at a standing cluster: the run's own work, people, and what only looks like either."""

from collections.abc import Callable
from typing import Any

from ..cloud import Thing
from ..faults import Backstage
from ..services.eks import authenticator, family
from ..services.eks.authenticator import Visitor
from .run import Run

PERSON = "AWSReservedSSO_Developer_0123456789abcdef/dana@example.com"
SCANNER = "security-scanner/scan"
TAGGING_BOT = "cost-tagger/nightly"
_EKS_ITSELF = Visitor(
    "AWSWesleyClusterManagerLambda-NodeManagerRole-1SIMULATED/EKSAuthTokenSession",
    "eks:node-manager",
    "210987654321",
)


def eks_as(run: Run, caller: str | None) -> Any:
    """With no caller, it is the run itself."""
    return run.sim.cloud.connect("eks", run.region, Backstage(caller)) if caller else run.client("eks")


def upgrade(run: Run, *, nodegroup: str = "", seconds: float = 1800, caller: str | None = None) -> None:
    """Begin an upgrade of the cluster, or of one group. Its status is UPDATING for `seconds`."""
    durations, eks = run.sim.durations, eks_as(run, caller)
    usual, durations.upgrade = durations.upgrade, seconds
    try:
        if nodegroup:
            eks.update_nodegroup_version(clusterName=run.name, nodegroupName=nodegroup)
        else:
            eks.update_cluster_version(name=run.name, version="1.34")
    finally:
        durations.upgrade = usual


def tag_cluster(run: Run, caller: str | None = None, **tags: str) -> None:
    eks_as(run, caller).tag_resource(resourceArn=run.cluster_arn, tags=tags or {"cost-centre": "42"})


def log_sign_ins(run: Run) -> None:
    """As if the root had asked for the authenticator's log from the start, as terraform-aws-eks does."""
    setup = {"types": ["api", "audit", "authenticator"], "enabled": True}
    _cluster(run).data["logging"] = {"clusterLogging": [setup]}


def sign_in(run: Run, caller: str = PERSON, *, granted: bool = True) -> None:
    """One use of kubectl. It leaves no trace unless `log_sign_ins` came first."""
    authenticator.sign_in(run.aws, _cluster(run), Visitor(caller), granted=granted)


def background_noise(run: Run, every: float = 900) -> None:
    """While the cluster stands, a node, EKS and a scanner sign in, and a bot tags it. None of it is life."""
    cluster, node_role = _cluster(run), run.node_role_arn.rpartition("/")[2]
    node = Visitor(f"{node_role}/i-0123456789abcdef0", "system:node:ip-10-0-1-10.ec2.internal")

    def visit() -> None:
        for visitor in (node, _EKS_ITSELF, Visitor(SCANNER)):
            authenticator.sign_in(run.aws, cluster, visitor)

    _repeat(run, cluster, every, visit)
    _repeat(run, cluster, 4 * every, lambda: tag_cluster(run, TAGGING_BOT))


def change_bucket(run: Run, name: str) -> None:
    """A bot writes the bucket's tags again, unchanged. Outside us-east-1 that moves its CreationDate."""
    s3 = run.sim.cloud.connect("s3", run.region, Backstage(TAGGING_BOT))
    s3.put_bucket_tagging(Bucket=name, Tagging={"TagSet": s3.get_bucket_tagging(Bucket=name)["TagSet"]})


def _cluster(run: Run) -> Thing:
    return next(thing for thing in run.state if thing.kind == family.CLUSTER)


def _repeat(run: Run, cluster: Thing, every: float, action: Callable[[], None]) -> None:
    def again() -> None:
        if not cluster.gone:
            action()
            run.aws.later(every, again)

    again()
