"""A VPC with a public and a private subnet, and what a Terraform module usually puts in it."""

from dataclasses import dataclass, field

from ..simulator import DEFAULT_REGION, Simulator
from .builder import Owner


@dataclass(eq=False)
class Network(Owner):
    vpc_id: str = ""
    subnet_ids: list[str] = field(default_factory=list)
    route_table_ids: list[str] = field(default_factory=list)
    endpoint_ids: list[str] = field(default_factory=list)
    internet_gateway_id: str = ""
    allocation_id: str = ""
    nat_gateway_id: str = ""
    network_acl_id: str = ""


def shared_network(
    sim: Simulator, *, region: str = DEFAULT_REGION, tags: dict[str, str] | None = None
) -> Network:
    """A network that belongs to no run. Pass it to `nightly` as `vpc`."""
    network = Network(sim, region, {"Team": "platform"} if tags is None else tags)
    build_network(network, "shared")
    sim.clock.sleep(1)
    return network


def build_network(net: Network, prefix: str, interface_endpoints: int = 1) -> None:
    ec2, create = net.client("ec2"), net.create_ec2
    vpc = net.vpc_id = create("create_vpc", "vpc", CidrBlock="10.42.0.0/16", tags={"Name": f"{prefix}-vpc"})
    net.subnet_ids = [
        create("create_subnet", "subnet", VpcId=vpc, CidrBlock=block, AvailabilityZone=net.region + zone)
        for zone, block in (("a", "10.42.0.0/20"), ("b", "10.42.16.0/20"))
    ]
    net.internet_gateway_id = create("create_internet_gateway", "internet-gateway")
    ec2.attach_internet_gateway(InternetGatewayId=net.internet_gateway_id, VpcId=vpc)
    net.allocation_id = create("allocate_address", "elastic-ip", Domain="vpc")
    net.nat_gateway_id = create(
        "create_nat_gateway", "natgateway", SubnetId=net.subnet_ids[0], AllocationId=net.allocation_id
    )
    targets = ({"GatewayId": net.internet_gateway_id}, {"NatGatewayId": net.nat_gateway_id})
    for subnet, target in zip(net.subnet_ids, targets, strict=True):
        table = create("create_route_table", "route-table", VpcId=vpc)
        ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", **target)
        ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)
        net.route_table_ids.append(table)
    default_acl = net.aws.all("ec2:network-acl", VpcId=vpc)[0]
    net.network_acl_id = create("create_network_acl", "network-acl", VpcId=vpc)
    association = default_acl.data["Associations"][1]["NetworkAclAssociationId"]
    ec2.replace_network_acl_association(AssociationId=association, NetworkAclId=net.network_acl_id)
    interface = {"VpcEndpointType": "Interface", "SubnetIds": net.subnet_ids}
    endpoints = {"s3": {"RouteTableIds": net.route_table_ids[1:]}}
    for service, params in (
        endpoints | {f"service{n}": interface for n in range(interface_endpoints)}
    ).items():
        name = f"com.amazonaws.{net.region}.{service}"
        net.endpoint_ids.append(
            create("create_vpc_endpoint", "vpc-endpoint", VpcId=vpc, ServiceName=name, **params)
        )


def dhcp_options(net: Network) -> str:
    """A set of the owner's, which its VPC uses."""
    settings = [{"Key": "domain-name-servers", "Values": ["AmazonProvidedDNS"]}]
    id = net.create_ec2("create_dhcp_options", "dhcp-options", DhcpConfigurations=settings)
    net.client("ec2").associate_dhcp_options(DhcpOptionsId=id, VpcId=net.vpc_id)
    return id


def add_guardduty(net: Network) -> tuple[str, str]:
    """The endpoint and security group that runtime monitoring adds, with none of the owner's tags."""
    ec2, tags = net.client("ec2"), [{"Key": "GuardDutyManaged", "Value": "true"}]
    with net.owning():
        group = ec2.create_security_group(
            GroupName=f"GuardDutyManagedSecurityGroup-{net.vpc_id}",
            Description=f"Associated with VPC-{net.vpc_id} and tagged as GuardDutyManaged",
            VpcId=net.vpc_id,
            TagSpecifications=[{"ResourceType": "security-group", "Tags": tags}],
        )["GroupId"]
        endpoint = ec2.create_vpc_endpoint(
            VpcId=net.vpc_id,
            VpcEndpointType="Interface",
            ServiceName=f"com.amazonaws.{net.region}.guardduty-data",
            SubnetIds=net.subnet_ids,
            SecurityGroupIds=[group],
            TagSpecifications=[{"ResourceType": "vpc-endpoint", "Tags": tags}],
        )
    return endpoint["VpcEndpoint"]["VpcEndpointId"], group
