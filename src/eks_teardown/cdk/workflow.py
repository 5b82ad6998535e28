"""The state machine and the functions behind its tasks."""

from aws_cdk import Aws, Duration
from aws_cdk import aws_iam as iam
from aws_cdk import aws_stepfunctions as sfn
from constructs import Construct

from eks_teardown.cdk.executions import describing, starting
from eks_teardown.cdk.function import Function, Shared, vended_log_group
from eks_teardown.cdk.nag import accept
from eks_teardown.cdk.notifications import Notifications
from eks_teardown.cdk.policies import Policies, attach_afterwards
from eks_teardown.cdk.storage import INVENTORIES, NOTICES, REPORTS, Storage
from eks_teardown.deployed.assets import WORKFLOW_FUNCTIONS, WORKFLOW_TIMEOUT_SECONDS, definition_path
from eks_teardown.permissions.documents import statement


class Workflow(Construct):
    def __init__(
        self, scope: Construct, shared: Shared, storage: Storage, notifications: Notifications
    ) -> None:
        super().__init__(scope, "Workflow")
        needs = {name: storage.use_of(INVENTORIES) for name in WORKFLOW_FUNCTIONS}
        needs["report"] = [*storage.use_of(INVENTORIES, REPORTS, NOTICES), *notifications.delivering]
        timeout = Duration.seconds(WORKFLOW_TIMEOUT_SECONDS)
        self.functions = {
            name: Function(self, name, shared, timeout=timeout, needs=needs[name]) for name in needs
        }
        arns = {name: one.function.function_arn for name, one in self.functions.items()}

        role = iam.Role(self, "Role", assumed_by=iam.ServicePrincipal("states.amazonaws.com"))
        invoking = [statement("Allow", ["lambda:InvokeFunction"], [arn]) for arn in arns.values()]
        policies = Policies(self, role, plain=[*invoking, *notifications.publishing], fence=[])
        self.machine = sfn.StateMachine(
            self,
            "Teardown",
            definition_body=sfn.DefinitionBody.from_string(definition_path().read_text(encoding="utf-8")),
            definition_substitutions={
                **arns,
                "topic": notifications.topic.topic_arn,
                "partition": Aws.PARTITION,
            },
            role=role,
            logs=sfn.LogOptions(destination=vended_log_group(self, "states"), level=sfn.LogLevel.ALL),
        )
        self.machine.node.add_dependency(policies)
        self.reporting = [*storage.use_of(INVENTORIES, REPORTS), *notifications.delivering]
        roles: dict[str, iam.IRole] = {name: one.role for name, one in self.functions.items()}
        attach_afterwards(self, "Leases", list(roles.values()), [describing(self.machine)])
        attach_afterwards(self, "HandingOn", [roles["report"]], [starting(self.machine)])
        accept(role, "IAM5[Resource::*]", "The log delivery calls take no resource.")
        accept(self.machine, "SF2", "The execution's history and the report's timeline show where time went.")
