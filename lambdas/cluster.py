"""Delete the cluster, once nothing is attached."""

from eks_teardown.deployed.steps import stage_handler
from eks_teardown.stages.delete import delete_cluster

handler = stage_handler(delete_cluster)
