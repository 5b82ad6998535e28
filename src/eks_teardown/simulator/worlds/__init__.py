"""Builders of cloud states. Their calls are logged under the caller "ci"."""

from .apply import collide, names_taken, nightly
from .bystanders import (
    file_system,
    foreign_instance,
    lock_key,
    peering,
    transit_attachment,
)
from .caches import cache_cluster, cache_parameter_group, cache_subnet_group, replication_group, search_domain
from .controllers import (
    auto_mode,
    classic_load_balancer,
    container_insights,
    csi_volume,
    karpenter,
    load_balancer,
    orphan_interface,
    self_managed_group,
    trunk_and_branch,
)
from .databases import aurora, database, db_subnet_group, read_replica
from .eksctl import eksctl, retained_member, unmodelled_member
from .everything import everything
from .extras import (
    certificate,
    endpoint_service,
    function,
    key_pair,
    own_peering,
    placement_group,
    resource_group,
)
from .impolite import hand_tagged, misnamed_balancer, restored_volume
from .lingering import ebs_snapshot, lambda_interface
from .network import Network, add_guardduty, dhcp_options, shared_network
from .run import Run
from .stores import bucket, event_rule, foreign_bucket, queue, with_data
from .stuck import (
    addon,
    break_aws_auth,
    capability,
    disruption_budget,
    fargate_profiles,
    hidden_update,
    hold_by_interface,
    hold_by_rule,
    pod_identity,
    remote_access_group,
    set_status,
    suspend_terminate,
    try_deleting,
)
from .zones import dns_record, hosted_zone

__all__ = [
    "Network",
    "Run",
    "add_guardduty",
    "addon",
    "aurora",
    "auto_mode",
    "break_aws_auth",
    "bucket",
    "cache_cluster",
    "cache_parameter_group",
    "cache_subnet_group",
    "capability",
    "certificate",
    "classic_load_balancer",
    "collide",
    "container_insights",
    "csi_volume",
    "database",
    "db_subnet_group",
    "dhcp_options",
    "disruption_budget",
    "dns_record",
    "ebs_snapshot",
    "eksctl",
    "endpoint_service",
    "event_rule",
    "everything",
    "fargate_profiles",
    "file_system",
    "foreign_bucket",
    "foreign_instance",
    "function",
    "hand_tagged",
    "hidden_update",
    "hold_by_interface",
    "hold_by_rule",
    "hosted_zone",
    "karpenter",
    "key_pair",
    "lambda_interface",
    "load_balancer",
    "lock_key",
    "misnamed_balancer",
    "names_taken",
    "nightly",
    "orphan_interface",
    "own_peering",
    "peering",
    "placement_group",
    "pod_identity",
    "queue",
    "read_replica",
    "remote_access_group",
<<<<<<< HEAD
    "resource_group",
=======
    "replication_group",
>>>>>>> d3cfcaf (Simulate ElastiCache, OpenSearch domains and hosted zones)
    "restored_volume",
    "retained_member",
    "search_domain",
    "self_managed_group",
    "set_status",
    "shared_network",
    "suspend_terminate",
    "transit_attachment",
    "trunk_and_branch",
    "try_deleting",
    "unmodelled_member",
    "with_data",
]
