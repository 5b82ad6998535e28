"""Cut short: report an execution that was stopped or timed out, and free its lease."""

from eks_teardown.deployed.finish.report import run_cut_short
from eks_teardown.deployed.telemetry import lambda_handler

handler = lambda_handler(run_cut_short)
