"""What goes on in an account all day. None of it is a sign of life, or a reason to keep anything."""

from contextlib import suppress
from functools import partial

from botocore.exceptions import ClientError

from eks_teardown.simulator import worlds
from eks_teardown.simulator.history.uses import GITHUB
from eks_teardown.simulator.worlds.builder import Owner
from tests.harness import NAME, REGION
from tests.proof import truth
from tests.proof.lasting import CI
from tests.proof.stories import HOUR, MINUTE

EKS_LOGS = f"/aws/eks/{NAME}/cluster"


def every(sim, seconds, action, thing=None):
    """For good, or for as long as `thing` exists."""

    def again():
        if thing is None or truth.exists(thing):
            action()
            sim.clock.at(seconds, again)

    sim.clock.at(seconds, again)


def in_the_account(sim):
    every(sim, 10 * MINUTE, partial(_tidy_the_log_group, Owner(sim, REGION, {})))
    every(sim, HOUR / 2, lambda: sim.cloud.role(CI) and sim.use_role(CI, GITHUB))  # other jobs


def at_the_cluster(run):
    """The simulator itself has the cluster and its nodes go on using their roles and key."""
    cluster = run.thing("eks:cluster", run.name)
    worlds.log_sign_ins(run)
    worlds.background_noise(run, every=HOUR / 2)
    every(run.sim, 2 * HOUR, partial(_collide, run), cluster)
    for bucket in (thing for thing in run.state if thing.kind == "s3:bucket"):
        every(run.sim, 2 * HOUR, partial(worlds.change_bucket, run, bucket.id), bucket)


def _collide(run):
    """Another job's create, which fails on the name."""
    network = {"subnetIds": run.subnet_ids}
    with suppress(ClientError):
        run.client("eks").create_cluster(
            name=run.name, roleArn=run.cluster_role_arn, resourcesVpcConfig=network
        )


def _tidy_the_log_group(account):
    group = account.aws.find("logs:log-group", EKS_LOGS)
    if group and not group.tags:
        worlds.tidy_log_group(account, EKS_LOGS)
