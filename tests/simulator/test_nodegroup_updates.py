import pytest
from botocore.exceptions import ClientError

from eks_teardown.simulator import worlds


def test_an_update_resizes_the_group_and_refuses_other_changes_while_it_lasts(sim):
    run, eks = worlds.nightly(sim, nodegroups=False), sim.client("eks")
    group = {"clusterName": run.name, "nodegroupName": run.add_nodegroup("workers")}

    id = eks.update_nodegroup_config(**group, scalingConfig={"desiredSize": 2})["update"]["id"]

    assert len(run.aws.all("ec2:instance")) == 2
    for change in (eks.delete_nodegroup, eks.update_nodegroup_config):
        with pytest.raises(ClientError, match="ResourceInUseException"):
            change(**group)
    sim.clock.sleep(sim.durations.cluster_update)
    update = eks.describe_update(name=run.name, nodegroupName="workers", updateId=id)["update"]
    assert update["status"] == "Successful"
    eks.delete_nodegroup(**group)
