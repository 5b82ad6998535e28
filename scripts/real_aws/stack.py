"""A small marked stack whose subnets lead nowhere, so that its nodes cannot join."""

import json

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import code_of
from eks_teardown.resources.tag_index import tagged

MARK = "eks-teardown:cluster"
PATIENCE, GAP = 3600, 15
ZONES_WITHOUT_EKS = ("use1-az3", "usw1-az2", "cac1-az3")
NODE_POLICIES = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly")


def answer(call, told_by=code_of, **params):
    """The word "accepted", or else AWS's error code, or what `told_by` reads from the error."""
    try:
        call(**params)
    except ClientError as error:
        return told_by(error)
    return "accepted"


def regions_of(place):
    """The tag index lists a hosted zone in one region only, wherever its VPC is."""
    return tuple(dict.fromkeys((place.region, place.home_region)))


class Stack:
    """Everything is tagged with the mark, so that eks-teardown can clear it at whatever point we stop."""

    def __init__(self, aws, clock, name):
        self.aws, self.clock, self.name = aws, clock, name
        self.began = clock.now()
        self.ec2, self.eks, self.iam, self.kms = map(aws.client, ("ec2", "eks", "iam", "kms"))
        self.tags = [{"Key": MARK, "Value": name}]

    def build(self):
        ec2 = self.ec2
        self.vpc = ec2.create_vpc(CidrBlock="10.77.0.0/16", **self.tagged("vpc"))["Vpc"]["VpcId"]
        zones = ec2.describe_availability_zones(
            Filters=[{"Name": "zone-type", "Values": ["availability-zone"]}]
        )
        usable = [zone for zone in zones["AvailabilityZones"] if zone["ZoneId"] not in ZONES_WITHOUT_EKS]
        self.subnets = [
            ec2.create_subnet(
                VpcId=self.vpc,
                CidrBlock=f"10.77.{number}.0/24",
                AvailabilityZone=zone["ZoneName"],
                **self.tagged("subnet"),
            )["Subnet"]["SubnetId"]
            for number, zone in enumerate(usable[:2])
        ]
        self.cluster_role = self.role("cluster", "eks", "AmazonEKSClusterPolicy")
        self.node_role = self.role("node", "ec2", *NODE_POLICIES)
        self.pod_role = self.role("pods", "eks-fargate-pods", "AmazonEKSFargatePodExecutionRolePolicy")
        key = self.kms.create_key(Tags=[{"TagKey": MARK, "TagValue": self.name}])["KeyMetadata"]
        self.key, self.key_arn = key["KeyId"], key["Arn"]
        self.kms.create_alias(AliasName=f"alias/eks/{self.name}", TargetKeyId=self.key)
        self.clock.sleep(GAP)  # new roles take a moment to reach EKS

    def tagged(self, kind):
        return {"TagSpecifications": [{"ResourceType": kind, "Tags": self.tags}]}

    def role(self, suffix, service, *policies):
        principal = {"Service": f"{service}.amazonaws.com"}
        trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal}
        role = self.iam.create_role(
            RoleName=f"{self.name}-{suffix}",
            AssumeRolePolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [trust]}),
            Tags=self.tags,
        )["Role"]
        for policy in policies:
            arn = f"arn:{self.aws.place.partition}:iam::aws:policy/{policy}"
            self.iam.attach_role_policy(RoleName=role["RoleName"], PolicyArn=arn)
        return role["Arn"]

    def create_cluster(self, name, **more):
        network = {"subnetIds": self.subnets}
        return self.eks.create_cluster(
            name=name, roleArn=self.cluster_role, resourcesVpcConfig=network, tags={MARK: name}, **more
        )["cluster"]

    def create_nodegroup(self, name):
        return self.eks.create_nodegroup(
            clusterName=self.name,
            nodegroupName=name,
            nodeRole=self.node_role,
            subnets=self.subnets,
            instanceTypes=["t3.small"],
            scalingConfig={"minSize": 1, "maxSize": 1, "desiredSize": 1},
        )["nodegroup"]

    def cluster(self, name=None):
        return self.eks.describe_cluster(name=name or self.name)["cluster"]

    def until_active(self, name, protected=False):
        def is_ready():
            cluster = self.cluster(name)
            return (cluster["status"], cluster.get("deletionProtection", False)) == ("ACTIVE", protected)

        self.until(is_ready)

    def interfaces_of(self, cluster):
        named = [{"Name": "description", "Values": [f"Amazon EKS {cluster}"]}]
        return self.ec2.describe_network_interfaces(Filters=named)["NetworkInterfaces"]

    def nodegroup(self, name):
        return self.eks.describe_nodegroup(clusterName=self.name, nodegroupName=name)["nodegroup"]

    def is_indexed(self, part_of_an_arn):
        return self.within(
            900, lambda: any(part_of_an_arn in arn for arn in tagged(self.aws, MARK, self.name))
        )

    def until(self, done):
        if not self.within(PATIENCE, done):
            raise TimeoutError("AWS took more than an hour over one step.")

    def within(self, seconds, done):
        for _ in range(seconds // GAP):
            if done():
                return True
            self.clock.sleep(GAP)
        return False
