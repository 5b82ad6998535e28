"""Consecutive nights on the root with a database and buckets. Each starts with `check --clear`.

Nothing is deployed until a chain's last night has been applied. There are two chains, to run side by side.
"""

import json

import pytest
from moto.events.models import EventPattern

from tests.cdk.synthesis import synthesize
from tests.e2e.incident import CLUSTER, fail_a_nodegroup
from tests.e2e.stores import CONFIG, OPT_IN, Nights

pytestmark = [pytest.mark.e2e, pytest.mark.long]

DELETE_DATA = ("--delete-data", "databases", "--delete-data", "buckets")
TAG_THAT_BOTH_COPIES_HAVE = ("--tag", "Environment=dev")
LOG_GROUP = f"/aws/eks/{CLUSTER}/cluster"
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


def test_a_good_night_and_one_whose_log_group_comes_back(sim, endpoint, tmp_path):
    sim.durations.log_group_return = 0  # the last logs arrive before Terraform deletes their group
    nights = Nights(sim, endpoint, tmp_path)

    nights.tonight.succeed("destroy", "-parallelism=50")
    assert nights.start_the_next() == []

    nights.tonight.succeed("destroy", "-parallelism=50")
    sim.clock.sleep(sim.durations.log_group_late_return)
    sim.client("logs").create_log_group(logGroupName=LOG_GROUP)  # as EKS does: with no tags
    assert nights.start_the_next() == [LOG_GROUP]

    result = nights.say_the_run_is_over(CONFIG + OPT_IN)
    assert (result.status, result.report.outcome) == ("SUCCEEDED", "clean"), result.report.reason
    nights.assert_nothing_is_left()


def test_a_killed_night_and_one_with_a_failed_node_group(sim, endpoint, tmp_path):
    nights = Nights(sim, endpoint, tmp_path)
    assert [name for name in INCIDENTS_TYPES.split() if not nights.tonight.managed(f"aws_{name}")] == []

    assert nights.check("--clear", *DELETE_DATA)[0] == 1  # for all that we know, the job is still running
    assert [call for call in sim.writes() if call.caller == "product"] == []
    assert {CLUSTER, "aws-test-dev-db"} <= set(nights.start_the_next(*DELETE_DATA))

    fail_a_nodegroup(sim, nights.tonight)
    assert "Cluster has nodegroups attached" in nights.tonight.fail("destroy", "-parallelism=50")
    assert {"eks:cluster", "ec2:natgateway", "ec2:dhcp-options"} <= {thing.kind for thing in nights.left()}
    (event,) = sim.refused_deletes
    pattern = synthesize(CONFIG, tmp_path).refused_delete_pattern()
    assert EventPattern.load(json.dumps(pattern)).matches_event(event)
    assert CLUSTER in nights.start_the_next()

    # Killed again. The stores stay, whoever asks, until their classes are opted in.
    result = nights.say_the_run_is_over(CONFIG)
    assert (result.status, result.report.outcome) == ("FAILED", "blocked"), result.report.reason
    nights.assert_only_the_stores_and_their_needs_are_left()

    code, report = nights.run(*TAG_THAT_BOTH_COPIES_HAVE)
    assert (code, report["outcome"]) == (1, "blocked"), report["reason"]
    nights.assert_only_the_stores_and_their_needs_are_left()

    code, report = nights.run(*TAG_THAT_BOTH_COPIES_HAVE, *DELETE_DATA)
    assert (code, report["outcome"]) == (0, "clean"), report["reason"]
    nights.assert_nothing_is_left()
