"""Functions, with their versions, aliases and permissions. Their interfaces outlast them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import AWS_ERRORS, explain, is_denied, unless_gone
from eks_teardown.model import Ref, Resource, User, ref
from eks_teardown.resources import names
from eks_teardown.resources.events.rule import fed_by_rules, sending_rules
from eks_teardown.resources.grants import to_delete_logs
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import (
    Grant,
    TerraformType,
    Unique,
    aws_command,
    name_in,
    ref_if,
    refs,
    reverse,
)
from eks_teardown.resources.lambda_.mapping import sources
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kind_of
from eks_teardown.resources.resource_policy import admitted_by
from eks_teardown.resources.secretsmanager.secret import LIST_SECRETS, every_secret
from eks_teardown.resources.sns.subscription import subscribed_topics, without_own_subscriptions
from eks_teardown.resources.states import States
from eks_teardown.values.times import parse_time

_ARNS = ("lambda:function:*",)
_PARTS = (
    "alias",
    "function_event_invoke_config",
    "function_url",
    "permission",
    "provisioned_concurrency_config",
)


@reverse("lambda:GetPolicy", on="lambda:function:*")
def _invokers(reader: Lookup, function: Resource) -> Iterable[User]:
    admitted = admitted_by(_policy_of(reader, function), reader, "may invoke it")
    return without_own_subscriptions(reader, function, admitted)


@reverse(LIST_SECRETS)
def _rotated_secrets(reader: Lookup, function: Resource) -> Iterable[User]:
    if "secretsmanager." not in _policy_of(reader, function):
        return
    for item in every_secret(reader):
        if item.get("RotationEnabled") and f"{item.get('RotationLambdaARN')}:".startswith(f"{function.arn}:"):
            yield User(item["ARN"], "it rotates")


class Function(Indexed):
    name = names.FUNCTION
    label = "function"
    terraform = (
        TerraformType("aws_lambda_function", "arn", plan_name="function_name"),
        *(
            TerraformType(f"aws_lambda_{part}", None, attributes=("function_name",), is_part=True)
            for part in _PARTS
        ),
    )
    cloudformation = ("AWS::Lambda::Function",)
    created_by = ("CreateFunction20150331",)
    unique = Unique.ID
    log_prefix = "/aws/lambda/{id}"
    beside_cluster = True  # so that Lambda lets go of its interfaces meanwhile
    busy = ("ResourceConflictException",)
    not_found = ("ResourceNotFoundException",)
    may_use = (names.KEY,)
    questions = (sending_rules, sources, subscribed_topics, _invokers, _rotated_secrets)
    states = States(
        "lambda:FunctionConfiguration.State",
        delete=("Active", "Inactive"),
        wait=("Pending", "Deactivating"),
        lasting=("Failed", "Deactivated", "ActiveNonInvocable"),
        leaving=("Deleting",),
    )
    reads = ("lambda:ListTags", "tag:GetResources")
    # It also shows the environment, so it is for marked ones alone.
    opt_in_reads = (Grant(("lambda:GetFunctionConfiguration",), _ARNS),)
    grants = (Grant(("lambda:DeleteFunction",), _ARNS), to_delete_logs(log_prefix))
    stack_actions = ("lambda:DeleteFunction", "lambda:RemovePermission")

    def named_by_others(self, reader: Lookup) -> Iterable[str]:
        return fed_by_rules(reader, self.name)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        for resource in super().find(reader):
            yield replace(resource, parts=_interfaces_of(resource, reader))

    def read(self, reader: Lookup, identifier: str) -> Resource:
        resource = self._with_tags(reader, identifier)
        if not reader.may_be_ours(resource):
            return resource
        try:
            return _with_needs(resource, reader)
        except ClientError as error:
            if not is_denied(error):
                raise
            return replace(resource, unreadable=explain(error), may_need=(names.KEY, names.ROLE))

    def shields(self, reader: Lookup) -> tuple[str, ...]:
        """Only a function that we know of keeps roles and logs, or every failure of the tag index would."""
        known = reader.remembered(self.name)
        with suppress(*AWS_ERRORS):
            known.update(self._hinted(reader))
        return (*self.may_use, names.ROLE, names.LOG_GROUP) if known else self.may_use

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        return [self._with_tags(reader, name)]

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("lambda", "delete_function", FunctionName=resource.id)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("lambda", f"function:{identifier}")

    def id_in(self, arn: str) -> str | None:
        """A version or an alias may follow the name."""
        return (super().id_in(arn) or "").partition(":")[0] or None

    def content_in_state(self, get: Callable[[str], str]) -> tuple[Ref, str]:
        function = get("function_name").rpartition(":function:")[2].partition(":")[0]
        return ref_if(self.name, function), get("id")

    def _with_tags(self, reader: Lookup, name: str) -> Resource:
        arn = self.arn_of(reader, name)
        tags = reader.aws.call("lambda", "list_tags", Resource=arn).get("Tags", {})
        remedy = aws_command(reader, "lambda", "list-tags", "--resource", arn)
        return self.resource(reader, name, tags, arn=arn, remedy=remedy)


def _policy_of(reader: Lookup, function: Resource) -> str:
    def ask() -> str:
        with unless_gone():  # as Lambda answers where there is none
            return str(reader.aws.call("lambda", "get_policy", FunctionName=function.id)["Policy"])
        return ""

    return reader.once(f"policy of {function.ref}", ask)


def _interfaces_of(function: Resource, reader: Lookup) -> tuple[Ref, ...]:
    """They have its name. Another function may share one, and then Lambda does not remove it."""
    # A member of an adopted stack has no mark of its own, so its VPC is not read.
    there = reader.of(names.INTERFACE) if function.vpc or function.in_stack else ()
    named = (one for one in there if one.facts["function"] == function.id)
    return tuple(one.ref for one in named if function.vpc in ("", one.vpc))


def _with_needs(resource: Resource, reader: Lookup) -> Resource:
    item = reader.aws.call("lambda", "get_function_configuration", FunctionName=resource.id)
    network = item.get("VpcConfig", {})
    dead_letters = kind_of(item.get("DeadLetterConfig", {}).get("TargetArn", ""))
    logs = item.get("LoggingConfig", {}).get("LogGroup") or Function.log_prefix.format(id=resource.id)
    uses = (
        *refs(names.ROLE, name_in(item["Role"])),
        *refs(names.SUBNET, *network.get("SubnetIds", ())),
        *refs(names.SECURITY_GROUP, *network.get("SecurityGroupIds", ())),
        *refs(names.LOG_GROUP, logs),
        *names.key_refs(item.get("KMSKeyArn")),
        *([ref(dead_letters[0].name, dead_letters[1])] if dead_letters else ()),
    )
    vpc = ref_if(names.VPC, network.get("VpcId"))
    changed = parse_time(item.get("LastModified", ""))
    status = Function.states.of(item)
    resource = replace(resource, status=status, leaving=status in Function.states.leaving)
    return replace(resource, uses=uses, vpc=vpc, tenant=bool(vpc), writes_logs=True, there_by=changed)
