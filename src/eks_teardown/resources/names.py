"""The names by which kinds refer to each other. A kind that no other names needs no line here."""

from eks_teardown.model import DNS_RECORD as DNS_RECORD
from eks_teardown.model import LOG_GROUP as LOG_GROUP
from eks_teardown.model import ROLE as ROLE
from eks_teardown.model import Ref, ref

ADDRESS = "ec2:elastic-ip"
ALARM = "cloudwatch:alarm"
ALIAS = "kms:alias"
BUCKET = "s3:bucket"
CERTIFICATE = "acm:certificate"
CLASSIC_LOAD_BALANCER = "elasticloadbalancing:classic-loadbalancer"
DB_CLUSTER = "rds:cluster"
DB_CLUSTER_PARAMETER_GROUP = "rds:cluster-pg"
DB_INSTANCE = "rds:db"
DB_PARAMETER_GROUP = "rds:pg"
DB_SUBNET_GROUP = "rds:subgrp"
EGRESS_GATEWAY = "ec2:egress-only-internet-gateway"
DHCP_OPTIONS = "ec2:dhcp-options"
ENDPOINT = "ec2:vpc-endpoint"
ENDPOINT_SERVICE = "ec2:vpc-endpoint-service"
FARGATE_PROFILE = "eks:fargateprofile"
FLOW_LOG = "ec2:vpc-flow-log"
FUNCTION = "lambda:function"
HOSTED_ZONE = "route53:hostedzone"
INSTANCE = "ec2:instance"
INSTANCE_PROFILE = "iam:instance-profile"
INTERFACE = "ec2:network-interface"
INTERNET_GATEWAY = "ec2:internet-gateway"
KEY = "kms:key"
KEY_PAIR = "ec2:key-pair"
LAUNCH_TEMPLATE = "ec2:launch-template"
LOAD_BALANCER = "elasticloadbalancing:loadbalancer"
MAPPING = "lambda:event-source-mapping"
NAT_GATEWAY = "ec2:natgateway"
NETWORK_ACL = "ec2:network-acl"
OIDC_PROVIDER = "iam:oidc-provider"
PLACEMENT_GROUP = "ec2:placement-group"
POLICY = "iam:policy"
QUEUE = "sqs:queue"
ROUTE_TABLE = "ec2:route-table"
RULE = "events:rule"
SCALING_GROUP = "autoscaling:autoScalingGroup"
SECURITY_GROUP = "ec2:security-group"
SNAPSHOT = "ec2:snapshot"
SUBNET = "ec2:subnet"
SUBSCRIPTION = "sns:subscription"
TARGET_GROUP = "elasticloadbalancing:targetgroup"
TOPIC = "sns:topic"
USER = "iam:user"
VOLUME = "ec2:volume"
VPC = "ec2:vpc"

# Groups. Each stands for every kind that declares it as its `group`.
NETWORK = "network"  # what a workload in a VPC may stand on
IAM = "iam"


def key_refs(key: str | None) -> tuple[Ref, ...]:
    """AWS names a key by its id, its ARN or an alias."""
    if not key:
        return ()
    tail = key.rpartition(":")[2]
    return (ref(ALIAS, tail) if tail.startswith("alias/") else ref(KEY, tail.removeprefix("key/")),)
