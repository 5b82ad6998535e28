"""What looks like the leak's, by its time, its role or its session, and is not."""

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.simulator.worlds import Network, Run
from eks_teardown.simulator.worlds.builder import Owner
from eks_teardown.simulator.worlds.network import build_network
from tests.brakes.stack import DAY, HOUR
from tests.defaults.adopt.leaks import JOB, deny_history, leaked, marked, ours, reason_for, unmarked
from tests.defaults.test_a_vanished_cluster import plain_network
from tests.harness import NAME, REGION

LAMBDA, EKS = {"Service": "lambda.amazonaws.com"}, {"Service": "eks.amazonaws.com"}


@pytest.mark.parametrize("tags", [{"Team": "billing"}, {"Service": "billing"}])
def test_another_root_of_the_same_job_is_told_by_its_tags(sim, adopt, tags):
    leak = unmarked(sim)
    Owner(sim, REGION, tags, caller=JOB).create_role("billing", LAMBDA)
    leak.create_role("reports", LAMBDA)
    assert "not tagged as the run is" in reason_for(adopt(leaked(leak)), "billing")
    assert "reports" in marked(sim)


def test_a_second_vpc_of_the_same_job_is_only_unsure(sim, adopt):
    leak, network = unmarked(sim), Network(sim, REGION, {"Team": "ci"}, caller=JOB)
    build_network(network, "office")
    result = adopt(leaked(leak), network)
    assert reason_for(result, network.vpc_id).startswith("unsure")
    assert not {network.vpc_id, network.nat_gateway_id, network.allocation_id} & marked(sim)


def test_the_bucket_that_the_job_made_for_its_state_is_only_unsure(sim, adopt):
    worlds.bucket(Run(sim, REGION, {}, caller=JOB), "acme-terraform-state", objects=3)
    assert "it holds data" in reason_for(adopt(leaked(unmarked(sim))), "acme-terraform-state")


def test_a_pods_session_ties_nothing(sim, adopt):
    caller = "atlantis/eks-tools-atlantis-0-1f3a"
    leak = unmarked(sim, caller=caller)
    Owner(sim, REGION, {"Team": "ci"}, caller=caller).create_role("billing", LAMBDA)
    assert "same credentials" in reason_for(adopt(leaked(leak)), "billing")


def test_a_job_that_has_a_standing_cluster_in_another_region_ties_nothing(sim, adopt):
    leak, far = unmarked(sim), unmarked(sim, "far", region="eu-west-1")
    far.create_role("backups", LAMBDA)
    assert "also created" in reason_for(adopt(leaked(leak)), "backups")


@pytest.mark.parametrize(("has_history", "tags"), [(True, {"Team": "ci"}), (False, {"Team": "platform"})])
def test_an_old_vpc_is_not_dated_by_the_gateway_that_the_run_added(sim, adopt, has_history, tags):
    network = plain_network(sim, tags)
    sim.clock.sleep(200 * DAY)
    leak = unmarked(sim, vpc=network)
    leak.create_ec2(
        "create_nat_gateway", "natgateway", SubnetId=leak.subnet_ids[0], ConnectivityType="private"
    )
    if not has_history:
        deny_history(sim)
    assert reason_for(adopt(leaked(leak)), network.vpc_id).startswith("unsure")


def test_a_network_that_another_job_of_the_role_made_that_morning_is_only_unsure(sim, adopt):
    network = Network(sim, REGION, {"Team": "ci"}, caller="ci/GitHubActions#0")
    build_network(network, "shared")
    sim.clock.sleep(2 * HOUR)
    assert "another job" in reason_for(adopt(leaked(unmarked(sim, vpc=network))), network.vpc_id)


@pytest.mark.parametrize("has_history", [True, False])
def test_the_next_jobs_role_of_the_same_name_is_left_out(sim, cli, leak_of_today, has_history):
    leak, role = leak_of_today, f"{NAME}-cluster"
    if not has_history:
        deny_history(sim)
    cli("run", NAME, "--region", REGION, "--yes")
    iam = leak.client("iam")
    for policy in iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]:
        iam.detach_role_policy(RoleName=role, PolicyArn=policy["PolicyArn"])
    iam.delete_role(RoleName=role)
    Owner(sim, REGION, {"Team": "ci"}, caller="ci/GitHubActions#2").create_role(role, EKS)
    result = cli("adopt", NAME, "--region", REGION, "--yes", "--json")
    assert reason_for(result, role) == "left_out: it came after the cluster was deleted"
    assert role not in marked(sim) and leak.vpc_id in marked(sim)


@pytest.fixture
def leak_of_today(sim):
    return leaked(unmarked(sim), days=1 / 24)


@pytest.mark.parametrize("after", range(6))
def test_nothing_is_marked_if_history_fails_at_any_question(sim, leak, adopt, after):
    sim.faults.add("cloudtrail", "LookupEvents", "error500", after=after)
    assert adopt(leak).report["outcome"] == "blocked" and not ours(sim)


def test_what_a_crowded_history_could_not_answer_is_only_unsure(sim, adopt):
    role = Owner(sim, REGION, {}, caller="platform/deploy").create_role("eks-service", EKS)
    leak, crowd = unmarked(sim, cluster={"roleArn": role}), Owner(sim, REGION, {}, caller="other/job")
    for number in range(510):
        crowd.create_role(f"role-{number}", LAMBDA)
    assert "could not say who made it" in reason_for(adopt(leaked(leak)), "eks-service")


def test_naming_a_vpc_takes_no_more_of_its_makers(sim, adopt):
    network = Network(sim, REGION, {"Team": "platform"}, caller="platform/deploy")
    build_network(network, "shared")
    network.create_role("deployer", LAMBDA)
    sim.clock.sleep(DAY)
    ids = [network.vpc_id]
    network.client("ec2").create_tags(Resources=ids, Tags=[{"Key": "KubernetesCluster", "Value": NAME}])
    adopt(network, words=["--include", network.vpc_id])
    assert network.vpc_id in marked(sim) and "deployer" not in marked(sim)


def test_undo_leaves_the_marks_of_a_root_that_has_no_run_tag(sim, pipeline):
    worlds.nightly(sim, tags={"eks-teardown:cluster": NAME})
    sim.clock.sleep(HOUR)
    assert pipeline.run("adopt", NAME, "--undo", "--yes").code == 3 and not ours(sim)


def test_it_warns_of_a_cluster_that_was_worked_on_long_after_its_refused_delete(sim, pipeline, leak):
    leak.add_nodegroup("more")
    sim.clock.sleep(30 * DAY)
    assert "someone worked on it" in pipeline.run("adopt", NAME).err and not ours(sim)
