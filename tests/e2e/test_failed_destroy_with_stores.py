"""The incident on a root with a database and buckets, with no opt-in. Each apply starts the next night."""

import json

import pytest
from moto.events.models import EventPattern

from tests.e2e.incident import fail_a_nodegroup
from tests.e2e.stores import CONFIG, Nights

pytestmark = pytest.mark.e2e

# The AWS resource types of aws/examples/simple in MaterializeInc/materialize-terraform-self-managed at
# 187f61a, where the incident happened.
INCIDENTS_TYPES = """
    cloudwatch_event_rule cloudwatch_event_target cloudwatch_log_group db_instance db_parameter_group
    db_subnet_group default_network_acl default_route_table default_security_group eip eks_access_entry
    eks_access_policy_association eks_cluster eks_node_group iam_instance_profile
    iam_openid_connect_provider iam_policy iam_role iam_role_policy iam_role_policy_attachment
    internet_gateway kms_alias kms_key launch_template lb lb_listener lb_target_group nat_gateway route
    route_table route_table_association s3_bucket s3_bucket_lifecycle_configuration
    s3_bucket_public_access_block s3_bucket_server_side_encryption_configuration s3_bucket_versioning
    security_group security_group_rule sqs_queue sqs_queue_policy subnet vpc vpc_dhcp_options
    vpc_dhcp_options_association vpc_endpoint vpc_security_group_egress_rule
    vpc_security_group_ingress_rule
"""


def test_a_failed_destroy_is_cleared_whole_and_a_killed_job_keeps_only_its_stores(sim, endpoint, tmp_path):
    nights = Nights(sim, endpoint, tmp_path, CONFIG)
    assert [name for name in INCIDENTS_TYPES.split() if not nights.tonight.managed(f"aws_{name}")] == []

    fail_a_nodegroup(sim, nights.tonight)
    assert "Cluster has nodegroups attached" in nights.tonight.fail("destroy", "-parallelism=50")
    assert {"eks:cluster", "ec2:natgateway", "ec2:dhcp-options"} <= {thing.kind for thing in nights.left()}
    (event,) = sim.refused_deletes
    assert EventPattern.load(json.dumps(nights.stack.refused_delete_pattern())).matches_event(event)
    result = nights.send(event)

    assert (result.status, result.report.outcome) == ("SUCCEEDED", "clean"), result.report.reason
    nights.assert_nothing_is_left()

    nights.apply_from_empty_state()
    result = nights.say_the_run_is_over()

    assert (result.status, result.report.outcome) == ("FAILED", "blocked"), result.report.reason
    nights.assert_only_the_stores_and_their_needs_are_left()
