"""Look again at what a wait is for."""

from eks_teardown.deployed.steps import stage_handler
from eks_teardown.stages.wait import look_again

handler = stage_handler(look_again)
