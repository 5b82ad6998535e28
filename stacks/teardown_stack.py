"""One region's stack. Its outputs come with the construct: see `eks_teardown.cdk.outputs`."""

from aws_cdk import Environment, Stack
from constructs import Construct

from eks_teardown import deployment
from eks_teardown.cdk import EksTeardown
from eks_teardown.config import Config


class TeardownStack(Stack):
    def __init__(self, scope: Construct, config: Config, region: str) -> None:
        super().__init__(
            scope,
            f"{deployment.STACK_NAME}-{region}",
            stack_name=deployment.STACK_NAME,
            description=deployment.DESCRIPTION,
            env=Environment(region=region),  # the account is that of whoever deploys
        )
        EksTeardown(self, deployment.CONSTRUCT_ID, config=config)
