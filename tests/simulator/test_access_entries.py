from eks_teardown.simulator import worlds
from eks_teardown.simulator.cloud import role_arn
from tests.simulator.errors import refused

VIEW = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"


def with_entries(sim, *, admit_creator=False, nodegroups=False):
    access = {"authenticationMode": "API", "bootstrapClusterCreatorAdminPermissions": admit_creator}
    return worlds.nightly(sim, nodegroups=nodegroups, cluster={"accessConfig": access})


def test_a_cluster_that_reads_only_its_config_map_refuses_to_list_entries(sim):
    run = worlds.nightly(sim, nodegroups=False)
    with refused("InvalidRequestException.*authentication mode"):
        sim.client("eks").list_access_entries(clusterName=run.name)


def test_eks_admits_the_creator_and_the_role_of_its_managed_nodes(sim):
    run = with_entries(sim, admit_creator=True, nodegroups=True)
    (creator,) = {call.caller for call in sim.calls if call.operation == "CreateCluster"}
    listed = sim.client("eks").list_access_entries(clusterName=run.name)["accessEntries"]
    assert listed == [role_arn(creator), run.node_role_arn]


def test_a_principal_must_exist_and_has_one_entry(sim):
    run, eks = with_entries(sim), sim.client("eks")
    with refused("invalid principal"):
        eks.create_access_entry(clusterName=run.name, principalArn=role_arn("nobody"))
    eks.create_access_entry(clusterName=run.name, principalArn=run.node_role_arn)
    with refused("ResourceInUseException"):
        eks.create_access_entry(clusterName=run.name, principalArn=run.node_role_arn)


def test_the_caller_can_read_its_own_role_and_admit_it(sim):
    run, eks = with_entries(sim), sim.client("eks")
    own = sim.client("iam").get_role(RoleName="test")["Role"]["Arn"]
    eks.create_access_entry(clusterName=run.name, principalArn=own)
    assert eks.list_access_entries(clusterName=run.name)["accessEntries"] == [own]
    with refused("NoSuchEntity"):
        sim.client("iam", caller="other").get_role(RoleName="test")


def test_policies_go_with_their_entry_and_a_nodes_entry_takes_none(sim):
    run, eks = with_entries(sim), sim.client("eks")
    entry = {"clusterName": run.name, "principalArn": run.node_role_arn}
    policy = {"policyArn": VIEW, "accessScope": {"type": "cluster"}}
    with refused("ResourceNotFoundException"):
        eks.associate_access_policy(**entry, **policy)
    eks.create_access_entry(**entry)
    eks.associate_access_policy(**entry, **policy)
    assert len(eks.list_associated_access_policies(**entry)["associatedAccessPolicies"]) == 1

    eks.delete_access_entry(**entry)
    eks.create_access_entry(**entry, type="EC2_LINUX")

    assert eks.list_associated_access_policies(**entry)["associatedAccessPolicies"] == []
    with refused("InvalidParameterException"):
        eks.associate_access_policy(**entry, **policy)
