"""What roots have beside the cluster that holds no data. A builder raises if its name is taken."""

import json

from ..cloud import Json
from ..services import acm, functions, logs, resource_groups
from ..services.ec2.endpoint_services import SERVICE
from ..services.elbv2 import BALANCER
from ..services.registry import tag_list
from .run import Run

ENVIRONMENT_VALUE = "simulated-password-in-the-environment"


def key_pair(run: Run, name: str | None = None) -> str:
    key: Json = {"KeyName": name or f"{run.prefix}-ssh", "PublicKeyMaterial": b"ssh-rsa simulated"}
    return run.create_ec2("import_key_pair", "key-pair", **key)


def placement_group(run: Run, name: str | None = None) -> str:
    group: Json = {"GroupName": name or f"{run.prefix}-nodes", "Strategy": "cluster"}
    return run.create_ec2("create_placement_group", "placement-group", **group)


def resource_group(run: Run, name: str | None = None) -> str:
    name = name or run.prefix
    members = {"ResourceTypeFilters": ["AWS::AllSupported"], "TagFilters": [{"Key": key} for key in run.tags]}
    query = {"Type": "TAG_FILTERS_1_0", "Query": json.dumps(members)}
    with run.owning():
        run.client("resource-groups").create_group(Name=name, ResourceQuery=query, Tags=run.tags)
    return run.manage(resource_groups.GROUP, name)


def certificate(run: Run, name: str | None = None, *, balancer: str | None = None) -> str:
    """Returns its ARN. `balancer` is the ARN of one that is to serve it."""
    request = {"DomainName": f"{name or run.prefix}.example.com", "Tags": tag_list(run.tags) or None}
    with run.owning():
        arn = run.client("acm").request_certificate(**request)["CertificateArn"]
    if balancer:
        run.client("elbv2").create_listener(
            LoadBalancerArn=balancer,
            Port=443,
            Certificates=[{"CertificateArn": arn}],
            DefaultActions=[{"Type": "fixed-response", "FixedResponseConfig": {"StatusCode": "404"}}],
        )
    return run.manage(acm.CERTIFICATE, arn)


def function(run: Run, name: str | None = None, *, in_vpc: bool = False, writes_logs: bool = False) -> str:
    """With its role. One that `writes_logs` has the root's log group, and is invoked until it goes."""
    name = name or f"{run.prefix}-hook"
    policy = "service-role/AWSLambdaVPCAccessExecutionRole"
    role = run.create_role(f"{name}-{run.sim.cloud.hex(4)}", {"Service": "lambda.amazonaws.com"}, policy)
    network = {"SubnetIds": run.subnet_ids[1:], "SecurityGroupIds": [run.node_security_group_id]}
    group = run.create_log_group(f"/aws/lambda/{name}") if writes_logs else None
    with run.owning():
        run.client("lambda").create_function(
            FunctionName=name,
            Role=role,
            Code={"ZipFile": b"simulated"},
            Environment={"Variables": {"PASSWORD": ENVIRONMENT_VALUE}},
            VpcConfig=network if in_vpc else None,
            Tags=run.tags,
        )
        if group:
            logs.keep_writing(run.aws, run.thing(functions.FUNCTION, name), group)
    return run.manage(functions.FUNCTION, name)


def endpoint_service(
    run: Run, name: str | None = None, *, connected: bool = False, customer: str | None = None
) -> str:
    """With a network load balancer of that name. The run may be `connected`, and so may another account."""
    name = name or f"{run.prefix[:26]}-link"
    with run.owning():
        made = run.client("elbv2").create_load_balancer(
            Name=name, Type="network", Scheme="internal", Subnets=run.subnet_ids[1:], Tags=tag_list(run.tags)
        )
    balancer = run.manage(BALANCER, made["LoadBalancers"][0]["LoadBalancerArn"])
    id = run.create_ec2(
        "create_vpc_endpoint_service_configuration", SERVICE.type, NetworkLoadBalancerArns=[balancer]
    )
    service = run.thing(SERVICE.name, id)
    if connected:
        run.create_ec2(
            "create_vpc_endpoint",
            "vpc-endpoint",
            VpcId=run.vpc_id,
            VpcEndpointType="Interface",
            ServiceName=service.data["ServiceName"],
            SubnetIds=run.subnet_ids[1:],
        )
    if customer:
        theirs = {"VpcEndpointId": f"vpce-0{run.sim.cloud.hex(16)}", "VpcEndpointOwner": customer}
        service.notes["foreign"].append(theirs | {"VpcEndpointState": "available"})
    return id


def own_peering(run: Run, name: str | None = None) -> str:
    """A second VPC of the run's, and the run's peering between the two."""
    label = {"Name": name or f"{run.prefix}-remote"}
    other = run.create_ec2("create_vpc", "vpc", tags=label, CidrBlock="10.99.0.0/16")
    link = run.create_ec2(
        "create_vpc_peering_connection", "vpc-peering-connection", VpcId=run.vpc_id, PeerVpcId=other
    )
    run.client("ec2").accept_vpc_peering_connection(VpcPeeringConnectionId=link)
    return link
