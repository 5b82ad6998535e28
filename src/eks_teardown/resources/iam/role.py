import json
import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import replace

from eks_teardown.aws.calls import unless_gone
from eks_teardown.config import Config
from eks_teardown.evidence import Use
from eks_teardown.model import CLUSTER, Resource, User, ref
from eks_teardown.resources.delete_commands import command
from eks_teardown.resources.eks.pod_identity import POD_IDENTITY_READS, roles_of_pods
from eks_teardown.resources.iam.base import IamKind, attached_by_root, every
from eks_teardown.resources.iam.use import has_unseen_users, is_of_eks, last_use_of
from eks_teardown.resources.kind import Grant, Item, Scope, TerraformType, refs, reverse, tags_of
from eks_teardown.resources.lambda_.listing import LIST_FUNCTIONS, every_function
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import INSTANCE_PROFILE, OIDC_PROVIDER, POLICY, ROLE
from eks_teardown.resources.prospect import Prospect

_PROVIDER = re.compile(r'"(arn:[\w-]+:iam::\d+:oidc-provider/([^"]+))"')
_LINKED_PATH = "/aws-service-role/"
_LINKED_TYPE = "aws_iam_service_linked_role"
_LINKED = (
    "it is a service-linked role, which the whole account shares. If others need it, take it out of "
    "the root and remove its mark"
)


@reverse(LIST_FUNCTIONS)
def _functions(reader: Lookup, role: Resource) -> Iterable[User]:
    functions = every_function(reader) if role.facts["for_functions"] else ()
    return (User(item["FunctionArn"], "runs on it") for item in functions if item["Role"] == role.arn)


class Role(IamKind):
    name = ROLE
    label = "role"
    terraform = (
        TerraformType("aws_iam_role", unique_id="unique_id", attributes=("create_date",), plan_name="name"),
        TerraformType(
            _LINKED_TYPE,
            unique_id="unique_id",
            plan_name="aws_service_name",
            plan_scope=Scope("custom_suffix", ""),
        ),
    )
    cloudformation = ("AWS::IAM::Role",)
    created_by = ("CreateRole",)
    stack_actions = ("iam:DeleteRole", "iam:DeleteRolePolicy", "iam:DetachRolePolicy")
    may_use = (POLICY, OIDC_PROVIDER)
    questions = (_functions,)
    reads = (
        "iam:GetAccountAuthorizationDetails",
        "iam:GetRole",
        "iam:ListInstanceProfilesForRole",
        "iam:ListAttachedRolePolicies",
        "iam:ListRolePolicies",
        *POD_IDENTITY_READS,
    )
    grants = (Grant(("iam:DeleteRole", "iam:DetachRolePolicy", "iam:DeleteRolePolicy"), ("iam:role/*",)),)

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        return Prospect(is_never_deleted=its_type == _LINKED_TYPE)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        roles = [self._describe(reader, item) for item in every(reader, "Role")]
        cluster = reader.own_cluster
        if cluster is None:
            return roles
        ours = [role for role in roles if reader.may_be_ours(role)] if reader.of(CLUSTER) else []
        of_pods = roles_of_pods(reader, reader.aws.place.region, reader.cluster, ours)
        return [
            replace(role, used_by=(*role.used_by, cluster.ref))
            if role.ref in of_pods or cluster.issuer in role.facts["issuers"]
            else role
            for role in roles
        ]

    def read(self, reader: Lookup, identifier: str) -> Resource:
        item = reader.aws.call("iam", "get_role", RoleName=identifier)["Role"]
        item["InstanceProfileList"] = reader.aws.items(
            "iam", "list_instance_profiles_for_role", "InstanceProfiles", RoleName=identifier
        )
        return self._describe(reader, item)

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        """A service-linked role is asked for by its service and a suffix."""
        for item in every(reader, "Role"):
            if item["RoleName"].lower() == name or _is_linked_to(item, name, within):
                yield self._describe(reader, item)

    def named_in_state(self, its_type: TerraformType, get: Callable[[str], str]) -> tuple[str, str]:
        return get("id").rpartition("/")[2], get("unique_id")  # a service-linked role's id is its ARN

    def last_use(self, reader: Lookup, resource: Resource) -> Use | None:
        return last_use_of(resource, reader)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        aws, role = reader.aws, resource.id
        for policy in aws.items("iam", "list_attached_role_policies", "AttachedPolicies", RoleName=role):
            with unless_gone():
                aws.call("iam", "detach_role_policy", RoleName=role, PolicyArn=policy["PolicyArn"])
        for name in aws.items("iam", "list_role_policies", "PolicyNames", RoleName=role):
            with unless_gone():
                aws.call("iam", "delete_role_policy", RoleName=role, PolicyName=name)
        aws.call("iam", "delete_role", RoleName=role)

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        trust = json.dumps(item.get("AssumeRolePolicyDocument", {}))
        providers = dict(_PROVIDER.findall(trust))
        policies = [policy["PolicyArn"] for policy in item.get("AttachedManagedPolicies", ())]
        name, tags = item["RoleName"], tags_of(item.get("Tags"))
        if not (reader.is_declared(ROLE, name, tags) or reader.marks.holds_in(tags)):
            # A standing role does not keep what the root lent it. The policy's own read has the last word.
            policies = [
                arn for arn in policies if ref(ROLE, name) not in attached_by_root(reader, ref(POLICY, arn))
            ]
        boundary = item.get("PermissionsBoundary", {}).get("PermissionsBoundaryArn")
        profiles = (profile["InstanceProfileName"] for profile in item.get("InstanceProfileList", ()))
        linked = item.get("Path", "").startswith(_LINKED_PATH)
        return self.resource(
            reader,
            name,
            tags,
            arn=item["Arn"],
            unique_id=item["RoleId"],
            created=item.get("CreateDate"),
            uses=refs(POLICY, *policies, boundary),
            used_by=refs(INSTANCE_PROFILE, *profiles),
            # A cluster's issuer dies with it, whoever still trusts it. A CI system's does not.
            relies_on=refs(OIDC_PROVIDER, *(arn for arn, url in providers.items() if not is_of_eks(url))),
            spared=_LINKED if linked else "",
            delete_command=linked and command("iam", "DeleteServiceLinkedRole", RoleName=name),
            facts={
                "issuers": list(providers.values()),
                "for_functions": "lambda.amazonaws.com" in trust,
                "last_used": item.get("RoleLastUsed", {}).get("LastUsedDate"),
                "unseen_users": has_unseen_users(item.get("AssumeRolePolicyDocument", {})),
                "for_clusters": '"eks.amazonaws.com"' in trust,
                "for_pods": "pods.eks.amazonaws.com" in trust,
                "for_fargate": "eks-fargate-pods." in trust,
                "for_capabilities": "capabilities.eks.amazonaws.com" in trust,
            },
            remedy=shlex.join(["aws", "iam", "get-role", "--role-name", item["RoleName"]]),
        )


def _is_linked_to(item: Item, service: str, suffix: str) -> bool:
    """An underscore comes before a suffix. It also joins the parts of `rds.application-autoscaling`."""
    parts = service.partition(".amazonaws.")[0].count(".") + 1
    name = item["RoleName"]
    has_it = name.endswith(f"_{suffix}") if suffix else name.count("_") < parts
    return item.get("Path") == f"{_LINKED_PATH}{service}/" and has_it
