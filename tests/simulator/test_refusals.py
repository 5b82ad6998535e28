from eks_teardown.simulator import Simulator, Switches, worlds
from tests.simulator.errors import refused


def test_fargate_profiles_go_one_at_a_time_and_block_the_cluster(sim):
    run, eks = worlds.nightly(sim, nodegroups=False), sim.client("eks")
    first, second = worlds.fargate_profiles(run, 2)
    eks.delete_fargate_profile(clusterName=run.name, fargateProfileName=first)
    with refused("in status DELETING"):
        eks.delete_fargate_profile(clusterName=run.name, fargateProfileName=second)
    assert "Fargate" in str(run.delete_cluster())
    sim.clock.sleep(sim.durations.fargate_delete)
    eks.delete_fargate_profile(clusterName=run.name, fargateProfileName=second)


def test_a_hidden_update_blocks_an_active_cluster_for_a_while(sim):
    run = worlds.nightly(sim, nodegroups=False)
    worlds.hidden_update(run, 60)
    assert sim.client("eks").describe_cluster(name=run.name)["cluster"]["status"] == "ACTIVE"
    assert "update in progress" in str(run.delete_cluster())
    sim.clock.sleep(60)
    assert run.delete_cluster() is None


def test_deletion_protection_holds(sim):
    run = worlds.nightly(sim, nodegroups=False, cluster={"deletionProtection": True})
    assert "InvalidRequestException" in str(run.delete_cluster())


def test_a_balancers_interfaces_outlast_it(sim):
    run = worlds.nightly(sim)
    sim.client("elbv2").delete_load_balancer(LoadBalancerArn=worlds.load_balancer(run))
    query = {"Filters": [{"Name": "description", "Values": ["ELB app/*"]}]}
    assert len(sim.client("ec2").describe_network_interfaces(**query)["NetworkInterfaces"]) == 2
    sim.clock.sleep(sim.durations.eni_lag)
    assert sim.client("ec2").describe_network_interfaces(**query)["NetworkInterfaces"] == []


def test_a_key_is_scheduled_once_and_keeps_its_alias(sim):
    run, kms = worlds.nightly(sim), sim.client("kms")
    kms.schedule_key_deletion(KeyId=run.key_id)
    with refused("pending deletion"):
        kms.schedule_key_deletion(KeyId=run.key_id)
    assert f"kms:alias {run.alias}" in worlds.names_taken(sim)
    worlds.lock_key(run)
    with refused("AccessDeniedException"):
        kms.delete_alias(AliasName=run.alias)


def test_a_deleted_thing_lingers_in_tag_searches_and_is_denied_under_a_tag_condition(sim):
    run, ec2 = worlds.nightly(sim), sim.client("ec2")
    sim.durations.stale_tag_hints = 60
    sim.under_tag_condition("test")
    ec2.delete_launch_template(LaunchTemplateId=run.launch_template_id)
    with refused("UnauthorizedOperation"):
        ec2.delete_launch_template(LaunchTemplateId=run.launch_template_id)
    search = sim.client("resourcegroupstaggingapi").get_resources
    assert run.launch_template_id in str(search(ResourceTypeFilters=["ec2:launch-template"]))
    sim.clock.sleep(60)
    assert run.launch_template_id not in str(search(ResourceTypeFilters=["ec2:launch-template"]))


def test_ec2_throttles_a_burst(sim):
    sim.limit_ec2_rate()
    for _ in range(51):
        sim.client("ec2").describe_vpcs()
    assert [call.error_code for call in sim.calls].index("RequestLimitExceeded") == 50


def test_managed_instances_can_be_hidden():
    with Simulator(Switches(managed_resources_hidden=True)) as sim:
        worlds.auto_mode(worlds.nightly(sim, nodegroups=False))
        describe = sim.client("ec2").describe_instances
        assert (
            len(describe()["Reservations"]),
            len(describe(IncludeManagedResources=True)["Reservations"]),
        ) == (0, 1)
