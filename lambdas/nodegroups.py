"""Delete node groups, side by side."""

from eks_teardown.deployed.steps import stage_handler
from eks_teardown.stages.delete import delete_nodegroups

handler = stage_handler(delete_nodegroups)
