"""What each of Terraform's resource types is to us."""

from eks_teardown.model import STACK, Ref, ref
from eks_teardown.resources import kind_names as names
from eks_teardown.resources.unsupported import kind_and_id
from eks_teardown.terraform.state_resource import StateResource

_BY_ID = {
    "aws_autoscaling_group": names.SCALING_GROUP,
    "aws_cloudwatch_log_group": names.LOG_GROUP,
    "aws_db_subnet_group": names.DB_SUBNET_GROUP,
    "aws_ebs_volume": names.VOLUME,
    "aws_ec2_transit_gateway_vpc_attachment": "ec2:transit-gateway-attachment",
    "aws_egress_only_internet_gateway": names.EGRESS_GATEWAY,
    "aws_eip": names.ADDRESS,
    "aws_elb": names.CLASSIC_LOAD_BALANCER,
    "aws_flow_log": names.FLOW_LOG,
    "aws_iam_instance_profile": names.INSTANCE_PROFILE,
    "aws_iam_openid_connect_provider": names.OIDC_PROVIDER,
    "aws_iam_policy": names.POLICY,
    "aws_iam_role": names.ROLE,
    "aws_instance": names.INSTANCE,
    "aws_internet_gateway": names.INTERNET_GATEWAY,
    "aws_kms_alias": names.ALIAS,
    "aws_kms_key": names.KEY,
    "aws_launch_template": names.LAUNCH_TEMPLATE,
    "aws_lb_target_group": names.TARGET_GROUP,
    "aws_alb_target_group": names.TARGET_GROUP,
    "aws_nat_gateway": names.NAT_GATEWAY,
    "aws_network_acl": names.NETWORK_ACL,
    "aws_network_interface": names.INTERFACE,
    "aws_route_table": names.ROUTE_TABLE,
    "aws_security_group": names.SECURITY_GROUP,
    "aws_subnet": names.SUBNET,
    "aws_vpc": names.VPC,
    "aws_vpc_endpoint": names.ENDPOINT,
    "aws_vpc_peering_connection": "ec2:vpc-peering-connection",
    "aws_vpn_gateway": "ec2:vpn-gateway",
}
# Their kind and id are those in the ARN.
_BY_ARN = {
    "aws_alb",
    "aws_lb",
    "aws_db_instance",
    "aws_docdb_cluster",
    "aws_neptune_cluster",
    "aws_rds_cluster",
    "aws_rds_cluster_instance",
}
# No kind of ours lists these. They hold data or a name, so nothing is clean until they are known to be gone.
STORES = {
    "aws_backup_vault",
    "aws_cloudwatch_event_rule",
    "aws_dynamodb_table",
    "aws_ecr_repository",
    "aws_efs_file_system",
    "aws_elasticache_cluster",
    "aws_elasticache_replication_group",
    "aws_elasticache_serverless_cache",
    "aws_elasticsearch_domain",
    "aws_fsx_lustre_file_system",
    "aws_fsx_ontap_file_system",
    "aws_fsx_openzfs_file_system",
    "aws_fsx_windows_file_system",
    "aws_kinesis_stream",
    "aws_memorydb_cluster",
    "aws_mq_broker",
    "aws_msk_cluster",
    "aws_opensearch_domain",
    "aws_redshift_cluster",
    "aws_s3_bucket",
    "aws_secretsmanager_secret",
    "aws_sns_topic",
    "aws_sqs_queue",
}
# Settings and links of something else, what EKS lists by itself, and defaults that a root only adopted.
_PART_STARTS = ("aws_default_", "aws_eks_", "aws_s3_bucket_", "aws_autoscaling_")
_PART_ENDS = (
    "_accepter",
    "_association",
    "_attachment",
    "_event_target",
    "_exclusive",
    "_grant",
    "_listener",
    "_route",
    "_secret_version",
    "_tag",
    # Other rules and policies, such as Config's or CloudFront's, stand alone.
    *(f"_{whole}_rule" for whole in ("acl", "egress", "ingress", "listener", "security_group")),
    *(f"_iam_{whole}_policy" for whole in ("group", "role", "user")),
    *(f"_{whole}_policy" for whole in ("backup", "ecr_lifecycle", "endpoint", "file_system", "key", "queue")),
    *(f"_{whole}_policy" for whole in ("redrive", "redrive_allow", "repository", "secret", "topic", "vault")),
)


def named_by(instance: StateResource) -> tuple[Ref, str] | None:
    """Our name for it, and any unique id. None for a type that we cannot look for."""
    kind, identifier = instance.type, instance.get("id")
    if kind in _BY_ARN or kind in STORES:
        named = kind_and_id(instance.get("arn"))
        return (ref(*named), "") if named else None
    if kind == "aws_cloudformation_stack" and identifier.count("/") == 2:
        return ref(STACK, identifier.split("/")[1]), identifier
    if kind not in _BY_ID or not identifier:
        return None
    # An alias may be given its key by ARN.
    key = instance.get("target_key_id").rpartition("/")[2]
    return ref(_BY_ID[kind], identifier), instance.get("unique_id") or instance.get("policy_id") or key


def is_item(kind: str) -> bool:
    """Whether it has a life of its own, and so is worth a line in a report."""
    return (
        kind in _BY_ID or kind in STORES or not (kind.startswith(_PART_STARTS) or kind.endswith(_PART_ENDS))
    )
