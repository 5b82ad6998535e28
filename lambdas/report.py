"""Report: to S3, to the topic and to the execution's output."""

from eks_teardown.deployed.finish.report import run_report
from eks_teardown.deployed.telemetry import lambda_handler

handler = lambda_handler(run_report)
