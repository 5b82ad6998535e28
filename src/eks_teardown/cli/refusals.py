"""The gate's refusals, for the commands that do not pass through admit."""

from eks_teardown.aws.calls import Aws
from eks_teardown.cli.output import Output
from eks_teardown.config import Config
from eks_teardown.documents.request import Request
from eks_teardown.model import Outcome
from eks_teardown.policy.rules.gate import refusal_by_name


def refuse_elsewhere(request: Request, aws: Aws, config: Config, output: Output) -> None:
    if refusal := refusal_by_name(request, aws.place, config, unattended=False):
        output.conclude(Outcome.REFUSED, refusal.reason)
