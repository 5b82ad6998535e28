"""Reasons for which a node group or a cluster will not go."""

from ..services.eks import clusters, family
from .builder import allow
from .controllers import orphan_interface
from .run import Run


def remote_access_group(run: Run, nodegroup: str) -> str:
    """Only a group made with `remote_access=True` has one."""
    return str(run.nodegroup(nodegroup).data["resources"]["remoteAccessSecurityGroup"])


def hold_by_interface(run: Run, nodegroup: str) -> str:
    return orphan_interface(run, groups=[remote_access_group(run, nodegroup)])


def hold_by_rule(run: Run, nodegroup: str, group_id: str | None = None) -> None:
    allow(run, group_id or run.node_security_group_id, remote_access_group(run, nodegroup), 22)


def suspend_terminate(run: Run, nodegroup: str) -> str:
    """Launch is suspended too, so that resuming everything shows."""
    name: str = run.nodegroup(nodegroup).memory["scaling"].id
    run.client("autoscaling").suspend_processes(
        AutoScalingGroupName=name, ScalingProcesses=["Launch", "Terminate"]
    )
    return name


def break_aws_auth(run: Run, nodegroup: str) -> None:
    run.nodegroup(nodegroup).memory["aws_auth_broken"] = True


def disruption_budget(run: Run, nodegroup: str) -> None:
    run.nodegroup(nodegroup).memory["disruption_budget"] = True


def try_deleting(run: Run, nodegroup: str) -> None:
    """The owner's attempt, seen to its end: DELETE_FAILED, if one of the causes above is in place."""
    group = run.nodegroup(nodegroup)
    run.client("eks").delete_nodegroup(clusterName=run.name, nodegroupName=nodegroup)
    while not group.gone and group.data["status"] == "DELETING":
        run.sim.clock.sleep(5)


def set_status(
    run: Run, status: str, *, nodegroup: str = "", seconds: float = 0, then: str = "ACTIVE"
) -> None:
    """Put the cluster, or one group, in a status: for `seconds`, or else for good."""
    thing = run.nodegroup(nodegroup) if nodegroup else run.thing(family.CLUSTER, run.name)
    family.pass_through(run.aws, thing, status, seconds, then if seconds else status)


def hidden_update(run: Run, seconds: float = 600) -> None:
    cluster = run.thing(family.CLUSTER, run.name)
    clusters.start_update(run.aws, cluster, seconds, "PlatformVersionUpdate", hidden=True)


def fargate_profiles(run: Run, count: int = 1, *, status: str | None = None) -> list[str]:
    role = run.create_role(
        f"{run.name}-fargate-{run.sim.cloud.hex(4)}", {"Service": "eks-fargate-pods.amazonaws.com"}
    )
    names = [f"profile-{run.sim.cloud.hex(6)}" for _ in range(count)]
    with run.owning():
        for name in names:
            run.client("eks").create_fargate_profile(
                clusterName=run.name,
                fargateProfileName=name,
                podExecutionRoleArn=role,
                subnets=run.subnet_ids[1:],
            )
            if status:
                run.thing(family.FARGATE, f"{run.name}/{name}").data["status"] = status
    return names


def capability(run: Run, type: str = "ACK") -> str | None:
    """None in a region that does not offer capabilities."""
    if not run.sim.switches.capabilities_offered:
        return None
    role = run.create_role(f"{run.name}-{type.lower()}", {"Service": "capabilities.eks.amazonaws.com"})
    with run.owning():
        run.client("eks").create_capability(
            clusterName=run.name,
            capabilityName=type.lower(),
            type=type,
            roleArn=role,
            deletePropagationPolicy="RETAIN",
        )
    return type.lower()


def addon(run: Run, name: str = "vpc-cni") -> str:
    with run.owning():
        run.client("eks").create_addon(clusterName=run.name, addonName=name)
    return name


def pod_identity(run: Run, account: str = "app") -> str:
    """Returns the role's ARN."""
    role = run.create_role(f"{run.name}-{account}", {"Service": "pods.eks.amazonaws.com"})
    with run.owning():
        run.client("eks").create_pod_identity_association(
            clusterName=run.name, namespace="default", serviceAccount=account, roleArn=role
        )
    return role
