"""One Lambda function, with a role and a log group of its own."""

from collections.abc import Mapping
from dataclasses import dataclass

from aws_cdk import Duration, RemovalPolicy, Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from constructs import Construct

from eks_teardown.cdk.bundle import PYTHON
from eks_teardown.cdk.nag import accept
from eks_teardown.cdk.policies import HERE, Policies
from eks_teardown.config import Config
from eks_teardown.permissions.documents import Statement, statement
from eks_teardown.permissions.functions import plain_and_packed
from eks_teardown.permissions.table import table_use_of


@dataclass(frozen=True)
class Shared:
    """What all the functions have in common."""

    config: Config
    code: lambda_.Code
    environment: Mapping[str, str]
    table_arn: str


def log_group(scope: Construct, name: str | None = None) -> logs.LogGroup:
    kept = logs.RetentionDays.THREE_MONTHS
    return logs.LogGroup(
        scope, "Logs", log_group_name=name, retention=kept, removal_policy=RemovalPolicy.DESTROY
    )


def vended_log_group(scope: Construct, service: str) -> logs.LogGroup:
    """AWS delivers these logs. Under any other prefix, the group must fit in a policy of 5,120
    characters that the whole region shares, and the deploy fails once that is full."""
    return log_group(scope, f"/aws/vendedlogs/{service}/{Stack.of(scope).stack_name}-{scope.node.addr[-8:]}")


class Function(Construct):
    def __init__(
        self, scope: Construct, name: str, shared: Shared, *, timeout: Duration, needs: list[Statement]
    ) -> None:
        """`name` is its file's in `lambdas/`, and `needs` its rights to the stack's own resources."""
        super().__init__(scope, name.title().replace("_", ""))
        group = log_group(self)
        self.role = iam.Role(
            self,
            "Role",
            assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"),
            description=f"eks-teardown: {name}",
        )
        logging = statement("Allow", ["logs:CreateLogStream", "logs:PutLogEvents"], [group.log_group_arn])
        reads, fence = plain_and_packed(name, shared.config, HERE)
        policies = Policies(
            self,
            self.role,
            plain=[logging, *needs, *table_use_of(name, shared.table_arn), *reads],
            fence=fence,
        )
        self.function = lambda_.Function(
            self,
            "Function",
            description=f"eks-teardown: {name}",
            runtime=lambda_.Runtime(f"python{PYTHON}", lambda_.RuntimeFamily.PYTHON),
            architecture=lambda_.Architecture.ARM_64,
            code=shared.code,
            handler=f"{name}.handler",
            role=self.role,
            log_group=group,
            timeout=timeout,
            memory_size=1024,  # memory buys CPU, and a read builds a dozen clients
            environment=dict(shared.environment),
        )
        self.function.node.add_dependency(policies)
        accept(self.function, "L1", "The bundle's dependencies are chosen for this version of Python.")
