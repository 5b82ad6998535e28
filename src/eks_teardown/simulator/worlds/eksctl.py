"""A cluster that CloudFormation stacks own, as eksctl makes it."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from ..cloud import Thing
from ..services.cloudformation import STACK, adopt, list_member, retain
from ..services.registry import tag_list
from ..simulator import Simulator
from .apply import DEFAULT_NAME, nightly
from .artifacts import repository, secret
from .run import Run

# eksctl takes the key as given, and makes the provider and the log group outside any stack.
OUTSIDE_STACKS = ("kms:key", "kms:alias", "iam:oidc-provider", "logs:log-group")
MODELLED_STORES: dict[str, Callable[[Run, str], str]] = {
    "AWS::ECR::Repository": repository,
    "AWS::SecretsManager::Secret": secret,
}


def eksctl(sim: Simulator, name: str = DEFAULT_NAME, *, protected: bool = True, **options: Any) -> Run:
    """`run.stacks` names the cluster's stack, then one for each node group. Options are `nightly`'s."""
    run = nightly(sim, name, **options)
    members = [thing for thing in run.state if thing.kind not in (*OUTSIDE_STACKS, "eks:nodegroup")]
    cluster_stack = _stack(run, "cluster", members, protected)
    for group in run.nodegroups:
        _stack(run, f"nodegroup-{group}", [run.nodegroup(group)], protected).memory["imports"] = cluster_stack
    return run


def retained_member(run: Run) -> str:
    """The cluster's stack gains a log group with `DeletionPolicy: Retain`. Returns the group's name."""
    stack, name = _cluster_stack(run), run.create_log_group(f"/audit/{run.name}")
    adopt(stack, run.state.pop(), run.aws.now())
    retain(stack, run.thing("logs:log-group", name))
    return name


def unmodelled_member(run: Run, type: str = "AWS::Redshift::Cluster") -> str:
    """The cluster's stack gains a store, only listed unless its type is modelled. Returns the stack's id."""
    stack = _cluster_stack(run)
    if add := MODELLED_STORES.get(type):
        add(run, f"{run.prefix}-store-{run.sim.cloud.hex(12)}")
        adopt(stack, run.state.pop(), run.aws.now())
    else:
        list_member(stack, type, "Store", f"{run.prefix}-store")
    return stack.id


def _cluster_stack(run: Run) -> Thing:
    return run.aws.all(STACK, StackName=run.stacks[0])[0]


def _stack(run: Run, suffix: str, members: list[Thing], protected: bool) -> Thing:
    name, tags = f"eksctl-{run.name}-{suffix}", {**run.tags, "alpha.eksctl.io/cluster-name": run.name}
    with run.owning():
        reply = run.client("cloudformation").create_stack(
            StackName=name, Tags=tag_list(tags), EnableTerminationProtection=protected
        )
    stack = run.thing(STACK, reply["StackId"])
    # A stack is older than its members.
    stack.data["CreationTime"] = min(
        t.data["createdAt"] for t in members if "createdAt" in t.data
    ) - timedelta(seconds=1)
    for member in members:
        adopt(stack, member, run.aws.now())
    run.stacks.append(name)
    return stack
