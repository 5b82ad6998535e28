"""The run's hosted zones and records."""

from ..services import route53
from ..services.registry import tag_list
from .network import Network


def hosted_zone(net: Network, name: str = "ci.internal", *, records: int = 2, public: bool = False) -> str:
    """A private one is associated with the owner's VPC. Its records are host-0.NAME and so on."""
    client, vpc = net.client("route53"), None if public else {"VPCRegion": net.region, "VPCId": net.vpc_id}
    with net.owning():
        made = client.create_hosted_zone(Name=name, VPC=vpc, CallerReference=net.sim.cloud.uuid())
    id: str = made["HostedZone"]["Id"].rpartition("/")[2]
    client.change_tags_for_resource(ResourceType="hostedzone", ResourceId=id, AddTags=tag_list(net.tags))
    net.state.append(net.sim.cloud.region(route53.HOME).listed[route53.ZONE][id])
    for number in range(records):
        dns_record(net, id, f"host-{number}.{name}")
    return id


def dns_record(net: Network, zone: str, name: str, text: str = "ci") -> str:
    record = {"Name": name, "Type": "TXT", "TTL": 60, "ResourceRecords": [{"Value": f'"{text}"'}]}
    batch = {"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]}
    net.client("route53").change_resource_record_sets(HostedZoneId=zone, ChangeBatch=batch)
    return name
