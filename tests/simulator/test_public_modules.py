"""What public Terraform modules ask of AWS, beyond what our own roots do."""

from ipaddress import IPv6Network
from xml.etree import ElementTree

import boto3

from tests.simulator.errors import refused


def test_a_vpc_shares_its_ipv6_block_among_its_subnets(sim):
    ec2 = sim.client("ec2")
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16", AmazonProvidedIpv6CidrBlock=True)["Vpc"]
    block = IPv6Network(vpc["Ipv6CidrBlockAssociationSet"][0]["Ipv6CidrBlock"])
    place = {"VpcId": vpc["VpcId"], "Ipv6CidrBlock": str(next(block.subnets(8)))}
    id = ec2.create_subnet(CidrBlock="10.0.0.0/24", **place)["Subnet"]["SubnetId"]
    ec2.modify_subnet_attribute(SubnetId=id, AssignIpv6AddressOnCreation={"Value": True})
    ec2.modify_subnet_attribute(SubnetId=id, EnableResourceNameDnsAAAARecordOnLaunch={"Value": True})

    sharing = {"Name": "ipv6-cidr-block-association.ipv6-cidr-block", "Values": [place["Ipv6CidrBlock"]]}
    (subnet,) = ec2.describe_subnets(Filters=[sharing])["Subnets"]
    (table,) = ec2.describe_route_tables()["RouteTables"]
    (group,) = ec2.describe_security_groups()["SecurityGroups"]
    assert block.prefixlen == 56
    assert subnet["Ipv6CidrBlockAssociationSet"][0]["Ipv6CidrBlock"] == place["Ipv6CidrBlock"]
    assert subnet["AssignIpv6AddressOnCreation"]
    assert subnet["PrivateDnsNameOptionsOnLaunch"]["EnableResourceNameDnsAAAARecord"]
    assert table["Routes"][1]["DestinationIpv6CidrBlock"] == str(block)
    assert group["IpPermissionsEgress"][0]["Ipv6Ranges"] == [{"CidrIpv6": "::/0"}]
    with refused("InvalidSubnet.Conflict"):
        ec2.create_subnet(CidrBlock="10.0.1.0/24", **place)
    with refused("InvalidSubnet.Range"):
        ec2.create_subnet(VpcId=vpc["VpcId"], CidrBlock="10.0.1.0/24", Ipv6CidrBlock="fd00::/64")


def test_a_search_domain_can_be_upgraded_only_to_a_later_version(sim):
    search = sim.client("opensearch")
    search.create_domain(DomainName="logs", EngineVersion="OpenSearch_2.9")

    assert search.get_compatible_versions(DomainName="logs")["CompatibleVersions"] == [
        {"SourceVersion": "OpenSearch_2.9", "TargetVersions": ["OpenSearch_2.11", "OpenSearch_2.19"]}
    ]
    with refused("ResourceNotFoundException"):
        search.get_compatible_versions(DomainName="absent")


def test_a_search_domain_shows_the_options_that_are_off(sim):
    domain = sim.client("opensearch").create_domain(DomainName="logs")["DomainStatus"]

    assert (domain["EBSOptions"], domain["CognitoOptions"]) == ({"EBSEnabled": False}, {"Enabled": False})


def test_a_cache_parameter_group_shows_what_its_user_set(sim):
    cache, group = sim.client("elasticache"), {"CacheParameterGroupName": "tuned"}
    setting = {"ParameterName": "timeout", "ParameterValue": "60"}
    cache.create_cache_parameter_group(**group, CacheParameterGroupFamily="redis7", Description="Tuned")
    cache.modify_cache_parameter_group(**group, ParameterNameValues=[setting])

    assert cache.describe_cache_parameters(**group, Source="user")["Parameters"] == [
        setting | {"Source": "user"}
    ]
    assert cache.describe_cache_parameters(**group, Source="system")["Parameters"] == []


def test_a_file_system_has_only_the_policies_that_it_was_given(sim):
    efs = sim.client("efs")
    system = {"FileSystemId": efs.create_file_system()["FileSystemId"]}
    backup, lifecycle = {"Status": "ENABLED"}, [{"TransitionToIA": "AFTER_30_DAYS"}]
    with refused("PolicyNotFound"):
        efs.describe_backup_policy(**system)

    efs.put_backup_policy(**system, BackupPolicy=backup)
    efs.put_lifecycle_configuration(**system, LifecyclePolicies=lifecycle)
    efs.put_file_system_policy(**system, Policy='{"Statement": []}')

    assert efs.describe_backup_policy(**system)["BackupPolicy"] == backup
    assert efs.describe_lifecycle_configuration(**system)["LifecyclePolicies"] == lifecycle
    assert efs.describe_file_system_policy(**system)["Policy"] == '{"Statement": []}'
    efs.delete_file_system_policy(**system)
    with refused("PolicyNotFound"):
        efs.describe_file_system_policy(**system)


def test_route_53_wraps_an_error_as_the_go_sdk_expects(sim):
    """botocore reads a bare error too, so the test reads the reply itself."""
    replies = []
    with sim.serve() as url:
        client = boto3.client("route53", region_name="us-east-1", endpoint_url=url)
        client.meta.events.register(
            "after-call", lambda http_response, **_: replies.append(http_response.text)
        )
        with refused("NoSuchHostedZone"):
            client.get_hosted_zone(Id="ZABSENT")

    assert ElementTree.fromstring(replies[0]).findtext("Error/Code") == "NoSuchHostedZone"
