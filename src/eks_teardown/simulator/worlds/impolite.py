"""Other people's things that bear a cluster's claims, by a slip or by hand."""

from ..services import autoscaling
from ..services.ec2 import security_groups, templates
from ..services.ec2.kinds import TEMPLATE, VOLUME
from ..services.registry import tag_list
from .builder import Owner
from .controllers import load_balancer
from .network import Network
from .run import Run


def misnamed_balancer(neighbour: Run, cluster_name: str, *, target_type: str = "instance") -> str:
    """The neighbour's controller was given the wrong name. The targets are the neighbour's own nodes."""
    tags = {"elbv2.k8s.aws/cluster": cluster_name, "ingress.k8s.aws/stack": "default/shop"}
    return load_balancer(neighbour, tags=tags, target_type=target_type)


def hand_tagged(network: Network, cluster_name: str) -> Owner:
    """Another team's runners, from a module that tags all as a cluster's. Returns that team."""
    tags = {"Team": "builds", f"kubernetes.io/cluster/{cluster_name}": "owned"}
    team, name = Owner(network.sim, network.region, tags), f"runners-{network.sim.cloud.hex(6)}"
    with team.owning():
        group = security_groups.new_group(team.aws, network.vpc_id, name, "Build runners", {"Team": "builds"})
        request = {"LaunchTemplateName": name, "LaunchTemplateData": {"SecurityGroupIds": [group.id]}}
        template = templates.new_template(team.aws, request | TEMPLATE.tagged(tags))
        request = {"AutoScalingGroupName": name, "LaunchTemplate": {"LaunchTemplateId": template.id}}
        placement = {"VPCZoneIdentifier": ",".join(network.subnet_ids), "Tags": tag_list(tags)}
        autoscaling.new_group(team.aws, {**request, **placement, "MinSize": 1, "MaxSize": 1})
    network.sim.clock.sleep(2)
    return team


def restored_volume(neighbour: Run, cluster_name: str, *, key: str = "ebs.csi.aws.com/cluster-name") -> str:
    """The neighbour's volume, which kept the `owned` tag of the cluster whose backup it came from."""
    tags = {f"kubernetes.io/cluster/{cluster_name}": "owned", key: neighbour.name}
    tags |= {"ebs.csi.aws.com/cluster": "true", "CSIVolumeName": f"pvc-{neighbour.sim.cloud.uuid()}"}
    with neighbour.owning():
        volume = neighbour.client("ec2").create_volume(
            AvailabilityZone=f"{neighbour.region}a", Size=100, **VOLUME.tagged(tags)
        )
    return str(volume["VolumeId"])
