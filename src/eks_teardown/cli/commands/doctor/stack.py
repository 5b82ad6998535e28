"""Is the stack deployed, from this version and from this configuration?"""

from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version

from eks_teardown import deployment as outputs
from eks_teardown.cli.commands.doctor.check import DEPLOY, Check, aws_command, failed, passed, unknown
from eks_teardown.config import Config
from eks_teardown.operations.deployed_stack import Deployment

_SOUND = ("CREATE_COMPLETE", "UPDATE_COMPLETE", "IMPORT_COMPLETE", "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS")
NO_CONFIG = "Run doctor beside the teardown.toml that you deployed, or pass --config."


def with_its_own_fix(check: Check, deployment: Deployment | None) -> Check:
    """Say how this stack is deployed. An exported one gets no command, as we do not know its folder."""
    if check.command != DEPLOY:
        return check
    if deployment is None:
        return replace(check, fix=f"{check.fix} To deploy without CDK, see `eks-teardown export --help`.")
    if outputs.EXPORTED_OUTPUT not in deployment.outputs:
        return check
    in_a_set = deployment.stack_name.startswith(outputs.STACK_SET_PREFIX)
    then = "update the stack set from it" if in_a_set else "`terraform apply` there"
    how = f"To deploy, run `eks-teardown export` on the stack's folder again, and then {then}."
    return replace(check, fix=f"{check.fix} {how}", command="")


def check_stack(deployment: Deployment) -> Iterator[Check]:
    name, status = deployment.stack_name, deployment.stack_status
    if status in _SOUND:
        yield passed(
            f"{name} is deployed, in {deployment.outputs.get(outputs.MODE_OUTPUT, 'an unknown')} mode."
        )
    elif status.endswith("IN_PROGRESS"):
        yield unknown(f"{name} is {status}.", "Run doctor again when CloudFormation has finished.")
    else:
        events = aws_command(deployment.aws, "cloudformation", "describe-stack-events", "--stack-name", name)
        yield failed(f"{name} is {status}.", "Its events say why. Fix that, and deploy again.", events)


def check_version(deployment: Deployment) -> Iterator[Check]:
    theirs, ours = deployment.outputs.get(outputs.VERSION_OUTPUT, "unknown"), version("eks-teardown")
    if theirs == ours:
        yield passed(f"The stack and this command are both {ours}.")
    else:
        fix = f"Deploy this version, or install {theirs} here."
        yield failed(f"The stack's version is {theirs}, and this command's is {ours}.", fix, DEPLOY)


def check_config(deployment: Deployment, config: Config) -> Iterator[Check]:
    if not config.clusters:
        yield unknown("There is no configuration here to compare with the deployed one.", NO_CONFIG)
    elif deployment.outputs.get(outputs.CONFIG_OUTPUT) == outputs.digest_of(config):
        yield passed("The stack was deployed from this configuration.")
    else:
        fix = "Deploy this one, or pass the deployed one with --config."
        yield failed("The stack was deployed from another configuration.", fix, DEPLOY)
