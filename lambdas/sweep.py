"""Sweep the leftovers."""

from eks_teardown.deployed.steps import stage_handler
from eks_teardown.stages.delete import sweep

handler = stage_handler(sweep)
