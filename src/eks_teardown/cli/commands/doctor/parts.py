"""The deployment's resources, as CloudFormation lists them. Which there are depends on the configuration."""

from functools import cached_property

from eks_teardown.errors import BadInput
from eks_teardown.operations.deployed_stack import Deployment

_MACHINE_PATH = "WorkflowTeardown"  # within the construct


class Parts:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.aws = deployment.aws

    def of_type(self, kind: str) -> dict[str, str]:
        """Physical ids, by logical id."""
        return {name: identifier for its_kind, name, identifier in self._ours if its_kind == f"AWS::{kind}"}

    def role_of(self, function: str) -> str:
        """The ARN of a workflow function's role."""
        path = f"Workflow{function.title().replace('_', '')}Role"
        for logical, name in self.of_type("IAM::Role").items():
            if path in logical:
                return self.aws.place.arn("iam", f"role/{name}")
        raise BadInput(f"The stack has no role for the function {function}.")

    @cached_property
    def _ours(self) -> list[tuple[str, str, str]]:
        """In a user's own stack, only what is under the construct counts."""
        items = self.aws.items(
            "cloudformation",
            "list_stack_resources",
            "StackResourceSummaries",
            StackName=self.deployment.stack_name,
        )
        rows = [(i["ResourceType"], i["LogicalResourceId"], i.get("PhysicalResourceId", "")) for i in items]
        machine = next((name for _, name, its_id in rows if its_id == self.deployment.state_machine), "")
        prefix = machine.rpartition(_MACHINE_PATH)[0]
        return [row for row in rows if row[1].startswith(prefix) and row[2]]
