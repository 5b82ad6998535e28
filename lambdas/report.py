"""Report, or send a notice: to S3, to every channel and to the execution's output."""

from eks_teardown.deployed.steps import run_report_or_notice
from eks_teardown.deployed.telemetry import lambda_handler

handler = lambda_handler(run_report_or_notice)
