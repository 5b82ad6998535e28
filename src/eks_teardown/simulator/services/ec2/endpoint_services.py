"""The account's own endpoint services. Each holds its load balancers, and its connections hold it."""

from ...cloud import Json, Region, Thing
from ...deleting import removed_by
from ...errors import AwsError
from ..registry import answers, pick
from .filters import matching
from .kinds import ENDPOINT, Kind

ec2 = answers("ec2")
SERVICE = Kind("vpc-endpoint-service", "vpce-svc", "ServiceId", ("InvalidVpcEndpointServiceId.NotFound",))
SERVICE.described_by("describe_vpc_endpoint_service_configurations", "ServiceConfigurations")
removed_by(SERVICE.name, "delete_vpc_endpoint_service_configurations", "ServiceIds")
BALANCERS = "NetworkLoadBalancerArns"


def is_in_front_of(aws: Region, balancer: Thing) -> bool:
    return any(balancer.arn in service.data[BALANCERS] for service in SERVICE.all(aws))


def _connections(aws: Region, service: Thing) -> list[Json]:
    """The account's own endpoints, and other accounts', which no other call shows."""
    own = [
        {
            "VpcEndpointId": one.id,
            "VpcEndpointOwner": one.data["OwnerId"],
            "VpcEndpointState": one.data["State"],
        }
        for one in ENDPOINT.all(aws, ServiceName=service.data["ServiceName"])
    ]
    return [{"ServiceId": service.id, **row} for row in (*own, *service.notes["foreign"])]


@ec2
def create_vpc_endpoint_service_configuration(aws: Region, params: Json) -> Json:
    if not all(aws.find("elbv2:loadbalancer", arn) for arn in params[BALANCERS]):
        raise AwsError("InvalidParameter", "One or more load balancers were not found.")
    data = {"ServiceState": "Available", "ServiceType": [{"ServiceType": "Interface"}]}
    data |= pick(params, BALANCERS, "AcceptanceRequired", "PrivateDnsName")
    service = SERVICE.create(aws, params, data, foreign=[])
    service.data["ServiceName"] = f"com.amazonaws.vpce.{aws.name}.{service.id}"
    return {"ServiceConfiguration": SERVICE.show(service)}


@ec2
def describe_vpc_endpoint_service_permissions(aws: Region, params: Json) -> Json:
    SERVICE.get(aws, params["ServiceId"])
    return {"AllowedPrincipals": []}


@ec2
def describe_vpc_endpoint_connections(aws: Region, params: Json) -> Json:
    rows = (row for service in SERVICE.all(aws) for row in _connections(aws, service))
    return {"VpcEndpointConnections": matching(rows, params)}


@ec2
def delete_vpc_endpoint_service_configurations(aws: Region, params: Json) -> Json:
    """Failures come back inside a successful reply."""
    failures = []
    for id in params["ServiceIds"]:
        try:
            _delete(aws, SERVICE.get(aws, id))
        except AwsError as error:
            failures.append({"ResourceId": id, "Error": {"Code": error.code, "Message": error.message}})
    return {"Unsuccessful": failures}


def _delete(aws: Region, service: Thing) -> None:
    if any(row["VpcEndpointState"] != "rejected" for row in _connections(aws, service)):
        raise AwsError("ExistingVpcEndpointConnections", "Service has existing active connections.")
    aws.remove(service)
