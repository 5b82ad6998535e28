"""What controllers and AWS add to a cluster. None of it bears the run's tags, only claims of its own."""

from ..cloud import Thing
from ..services import log_streams, logs
from ..services.ec2 import instances, interfaces, security_groups, templates
from ..services.ec2.kinds import INSTANCE, TEMPLATE, VOLUME
from ..services.iam.profiles import new_profile
from ..services.registry import tag_list
from .builder import allow
from .log_groups import INSIGHTS_LOGS
from .run import Run


def owned(run: Run) -> dict[str, str]:
    return {f"kubernetes.io/cluster/{run.name}": "owned"}


def orphan_interface(run: Run, *, groups: list[str] | None = None) -> str:
    """A CNI interface whose node has died. By default it holds the cluster's own security group."""
    node = f"i-0{run.sim.cloud.hex(16)}"
    tags = {"node.k8s.amazonaws.com/instance_id": node}
    tags["node.k8s.amazonaws.com/createdAt"] = run.sim.clock.now().strftime("%Y-%m-%dT%H:%M:%SZ")
    if run.sim.switches.cni_tags_cluster:
        tags |= {"cluster.k8s.amazonaws.com/name": run.name, "eks:eni:owner": "amazon-vpc-cni"}
    groups = groups or [run.cluster_security_group_id]
    with run.owning():
        return interfaces.new_interface(
            run.aws, run.subnet_ids[1], groups, tags, Description=f"aws-K8S-{node}"
        ).id


def trunk_and_branch(run: Run) -> list[str]:
    tags, groups = (
        {**owned(run), "eks:eni:owner": "eks-vpc-resource-controller"},
        [run.node_security_group_id],
    )
    with run.owning():
        return [
            interfaces.new_interface(
                run.aws,
                run.subnet_ids[1],
                groups,
                tags,
                Description=f"aws-k8s-{type}-eni",
                InterfaceType=type,
            ).id
            for type in ("trunk", "branch")
        ]


def nodes_of(run: Run) -> list[Thing]:
    made = run.sim.cloud.made[run]
    return [one for one in made if one.kind == INSTANCE.name and one.data["State"]["Name"] == "running"]


def _balancer_group(run: Run, name: str, description: str, tags: dict[str, str]) -> str:
    group = security_groups.new_group(run.aws, run.vpc_id, name, description, tags)
    allow(run, run.node_security_group_id, group.id, 30080)
    return group.id


def classic_load_balancer(run: Run) -> str:
    name, tags = f"a{run.sim.cloud.hex(31)}", {**owned(run), "kubernetes.io/service-name": "default/web"}
    with run.owning():
        group = _balancer_group(run, f"k8s-elb-{name}", "Security group for Kubernetes ELB", owned(run))
        run.client("elb").create_load_balancer(
            LoadBalancerName=name,
            Listeners=[],
            Subnets=run.subnet_ids,
            SecurityGroups=[group],
            Tags=tag_list(tags),
        )
    nodes = [{"InstanceId": node.id} for node in nodes_of(run)]
    run.client("elb").register_instances_with_load_balancer(LoadBalancerName=name, Instances=nodes)
    return name


def load_balancer(
    run: Run,
    type: str = "application",
    *,
    protected: bool = False,
    tags: dict[str, str] | None = None,
    target_type: str = "instance",
) -> str:
    """The load balancer controller's, with a target group and a security group. Returns its ARN."""
    elb, name = run.client("elbv2"), f"k8s-default-web-{run.sim.cloud.hex(10)}"
    stack = "ingress.k8s.aws/stack" if type == "application" else "service.k8s.aws/stack"
    tags = {"elbv2.k8s.aws/cluster": run.name, stack: "default/web"} if tags is None else tags
    common = {"Name": name, "Tags": tag_list(tags) or None}
    with run.owning():
        group = _balancer_group(run, name, "[k8s] Managed SecurityGroup for LoadBalancer", tags)
        made = elb.create_load_balancer(Type=type, Subnets=run.subnet_ids, SecurityGroups=[group], **common)
        targets = elb.create_target_group(VpcId=run.vpc_id, Port=80, TargetType=target_type, **common)[
            "TargetGroups"
        ][0]
    nodes = [{"Id": n.data["PrivateIpAddress"] if target_type == "ip" else n.id} for n in nodes_of(run)]
    elb.register_targets(TargetGroupArn=targets["TargetGroupArn"], Targets=nodes)
    arn: str = made["LoadBalancers"][0]["LoadBalancerArn"]
    forward = {"Type": "forward", "TargetGroupArn": targets["TargetGroupArn"]}
    elb.create_listener(LoadBalancerArn=arn, Port=80, DefaultActions=[forward])
    protection = {"Key": "deletion_protection.enabled", "Value": str(protected).lower()}
    elb.modify_load_balancer_attributes(LoadBalancerArn=arn, Attributes=[protection])
    return arn


def _node_template(run: Run, name: str, tags: dict[str, str], profile: Thing | None = None) -> Thing:
    data = {
        "SecurityGroupIds": [run.node_security_group_id],
        "IamInstanceProfile": {"Name": profile.id} if profile else None,
    }
    return templates.new_template(
        run.aws, {"LaunchTemplateName": name, "LaunchTemplateData": data, **TEMPLATE.tagged(tags)}
    )


def karpenter(run: Run, nodes: int = 2) -> list[str]:
    """Instances that are replaced for as long as the cluster lives, with their template and profile."""
    cloud, cluster = run.sim.cloud, run.thing("eks:cluster", run.name)
    tags = {**owned(run), "eks:eks-cluster-name": run.name, "karpenter.k8s.aws/ec2nodeclass": "default"}
    with run.owning():
        path = f"/karpenter/{run.region}/{run.name}/{cloud.uuid()}/"
        profile = new_profile(run.aws, f"{run.name}_{cloud.random.getrandbits(63)}", run.node_role_arn, path)
        profile.tags |= {**tags, "topology.kubernetes.io/region": run.region}
        template = _node_template(run, f"karpenter.k8s.aws/{cloud.random.getrandbits(63)}", tags, profile)
        request = {"LaunchTemplate": {"LaunchTemplateId": template.id}, "SubnetId": run.subnet_ids[1]}

        def launch() -> str:
            node = instances.launch(
                run.aws, request | INSTANCE.tagged({**tags, "karpenter.sh/nodepool": "default"})
            )
            node.when_gone.append(lambda: run.aws.later(run.sim.durations.instance_replace, replace))
            return node.id

        def replace() -> None:
            if (
                not cluster.gone
                and not template.gone
                and run.aws.find("ec2:security-group", run.node_security_group_id)
            ):
                launch()

        return [launch() for _ in range(nodes)]


def auto_mode(run: Run) -> str:
    """A managed instance that goes with the cluster, and a profile that does not. Returns the instance."""
    cluster, tags = run.thing("eks:cluster", run.name), {**owned(run), "eks:eks-cluster-name": run.name}
    cluster.data["computeConfig"] = {
        "enabled": True,
        "nodePools": ["system"],
        "nodeRoleArn": run.node_role_arn,
    }
    with run.owning():
        profile = new_profile(
            run.aws, f"eks-{run.region}-{run.name}-{run.sim.cloud.random.getrandbits(63)}", run.node_role_arn
        )
        # It stays untagged: https://github.com/aws/containers-roadmap/issues/2531
        request = {"SubnetId": run.subnet_ids[1], "SecurityGroupIds": [run.cluster_security_group_id]}
        node = instances.launch(
            run.aws, request | {"IamInstanceProfile": {"Name": profile.id}} | INSTANCE.tagged(tags)
        )
    for thing in (node, *node.memory["interfaces"], *node.memory["volumes"]):
        thing.data["Operator"] = {"Managed": True, "Principal": "eks.amazonaws.com"}
    cluster.when_gone.append(lambda: instances.finish_terminating(run.aws, node))
    return node.id


def self_managed_group(run: Run, size: int = 3) -> str:
    name = f"{run.name}-self-managed-{run.sim.cloud.hex(6)}"
    with run.owning():
        template = _node_template(run, name, owned(run))
        request = {"AutoScalingGroupName": name, "LaunchTemplate": {"LaunchTemplateId": template.id}}
        placement = {"VPCZoneIdentifier": ",".join(run.subnet_ids), "Tags": tag_list(owned(run))}
        sizes = {"MinSize": size, "MaxSize": size}
        run.client("autoscaling").create_auto_scaling_group(**request, **placement, **sizes)
    return name


def container_insights(run: Run) -> list[str]:
    """The agent creates the groups that are missing, and writes for as long as the cluster stands."""
    with run.owning():
        groups = [logs.ensure_group(run.aws, f"/aws/containerinsights/{run.name}/{x}") for x in INSIGHTS_LOGS]
    if cluster := run.aws.find("eks:cluster", run.name):
        for group in groups:
            log_streams.start_writing(run.aws, group, cluster)
    return [group.id for group in groups]


def csi_volume(run: Run, size: int = 100, *, names_cluster: bool = True) -> str:
    tags = {"ebs.csi.aws.com/cluster": "true", "CSIVolumeName": f"pvc-{run.sim.cloud.uuid()}"}
    if names_cluster:
        tags |= {**owned(run), "KubernetesCluster": run.name, "ebs.csi.aws.com/cluster-name": run.name}
    with run.owning():
        volume = run.client("ec2").create_volume(
            AvailabilityZone=f"{run.region}a", Size=size, **VOLUME.tagged(tags)
        )
    return str(volume["VolumeId"])
