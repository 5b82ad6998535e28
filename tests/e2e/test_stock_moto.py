"""We wrote both the product and the simulator, so they could share a misreading of AWS. moto did not."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import boto3
import pytest

from tests.e2e.terraform import PATIENCE, environment

pytestmark = pytest.mark.e2e
NAME = "aws-test-dev-eks"
MARK = {"eks-teardown:cluster": NAME}
TAGS = [{"Key": key, "Value": value} for key, value in MARK.items()]
ALLOW = {"Effect": "Allow", "Action": "sts:AssumeRole"}
BIN = Path(sys.executable).parent


@pytest.fixture
def moto_url():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [BIN / "moto_server", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        for _ in range(600):
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
        server.terminate()


def tagged(kind):
    return {"TagSpecifications": [{"ResourceType": kind, "Tags": TAGS}]}


def document(**statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [ALLOW | statement]})


def build_network(ec2):
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16", **tagged("vpc"))["Vpc"]["VpcId"]
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.0.0.0/24", **tagged("subnet"))["Subnet"]["SubnetId"]
    gateway = ec2.create_internet_gateway(**tagged("internet-gateway"))["InternetGateway"][
        "InternetGatewayId"
    ]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    address = ec2.allocate_address(Domain="vpc", **tagged("elastic-ip"))["AllocationId"]
    ec2.create_nat_gateway(SubnetId=subnet, AllocationId=address, **tagged("natgateway"))
    table = ec2.create_route_table(VpcId=vpc, **tagged("route-table"))["RouteTable"]["RouteTableId"]
    ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
    ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)
    groups = [
        ec2.create_security_group(GroupName=n, Description=n, VpcId=vpc, **tagged("security-group"))[
            "GroupId"
        ]
        for n in "ab"
    ]
    for group, other in (groups, groups[::-1]):
        rule = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": other}]}
        ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[rule])
    endpoint = {"ServiceName": "com.amazonaws.us-east-1.sts", "VpcEndpointType": "Interface"}
    ec2.create_vpc_endpoint(VpcId=vpc, SubnetIds=[subnet], **endpoint, **tagged("vpc-endpoint"))
    ec2.create_network_interface(SubnetId=subnet, Groups=groups[:1], Description="aws-K8S-i-0abc")
    return subnet, groups


def build(client):
    """Every name in it is fixed, so building it again shows that they are all free."""
    ec2, eks, iam, kms = map(client, ("ec2", "eks", "iam", "kms"))
    subnet, groups = build_network(ec2)
    ec2.create_launch_template(LaunchTemplateName=NAME, LaunchTemplateData={}, **tagged("launch-template"))
    key = kms.create_key(Tags=[{"TagKey": k, "TagValue": v} for k, v in MARK.items()])["KeyMetadata"]
    kms.create_alias(AliasName=f"alias/eks/{NAME}", TargetKeyId=key["KeyId"])
    for group in (f"/aws/eks/{NAME}/cluster", "/nightly/app"):
        client("logs").create_log_group(logGroupName=group, tags=MARK)
    trust = document(Principal={"Service": "eks.amazonaws.com"})
    role = iam.create_role(RoleName=NAME, AssumeRolePolicyDocument=trust, Tags=TAGS)["Role"]["Arn"]
    policy = iam.create_policy(PolicyName=NAME, PolicyDocument=document(Resource="*"), Tags=TAGS)["Policy"]
    iam.attach_role_policy(RoleName=NAME, PolicyArn=policy["Arn"])
    iam.create_instance_profile(InstanceProfileName=NAME, Tags=TAGS)
    iam.add_role_to_instance_profile(InstanceProfileName=NAME, RoleName=NAME)
    network = {"subnetIds": [subnet], "securityGroupIds": groups[:1]}
    cluster = eks.create_cluster(name=NAME, roleArn=role, resourcesVpcConfig=network, tags=MARK)["cluster"]
    iam.create_open_id_connect_provider(Url=cluster["identity"]["oidc"]["issuer"], ThumbprintList=["a" * 40])
    eks.create_nodegroup(clusterName=NAME, nodegroupName="workers", subnets=[subnet], nodeRole=role)


def network_of(ec2):
    return (
        [vpc["VpcId"] for vpc in ec2.describe_vpcs()["Vpcs"]],
        ec2.describe_addresses()["Addresses"],
        ec2.describe_network_interfaces()["NetworkInterfaces"],
        ec2.describe_internet_gateways()["InternetGateways"],
    )


def test_the_command_line_clears_a_stack_on_moto_as_it_comes(moto_url, tmp_path):
    def client(service):
        return boto3.client(service, "us-east-1", endpoint_url=moto_url)

    before = network_of(client("ec2"))
    build(client)

    command = [
        BIN / "eks-teardown",
        "run",
        NAME,
        "--region",
        "us-east-1",
        "--yes",
        "--json",
        "--poll",
        "0.2s",
    ]
    env = environment(moto_url, "testing") | {"HOME": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=PATIENCE)

    # moto lacks GetKeyLastUsage, so the key must stay.
    kept = [row for row in json.loads(done.stdout)["resources"] if row["blocks_clean"]]
    assert (done.returncode, [row["kind"] for row in kept]) == (1, ["kms:key"]), done.stdout
    assert "GetKeyLastUsage" in kept[0]["reason"]
    assert network_of(client("ec2")) == before
    build(client)
