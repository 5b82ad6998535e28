"""Who a caller is. Its name is `ROLE`, `ROLE/SESSION`, `user/NAME`, or a service's: `eks.amazonaws.com`.

`ROLE/SESSION#2` is another job under the same session name, which has an access key of its own.
"""

import hashlib
from dataclasses import dataclass

ACCOUNT = "123456789012"
DEFAULT_SESSION = "default"
EKS_ITSELF = "AWSServiceRoleForAmazonEKS/AmazonEKS"
SERVICE_LINKED = {
    "AWSServiceRoleForAmazonEKS": "eks.amazonaws.com",
    "AWSServiceRoleForAmazonEKSNodegroup": "eks-nodegroup.amazonaws.com",
    "AWSServiceRoleForAutoScaling": "autoscaling.amazonaws.com",
    "AWSServiceRoleForElasticLoadBalancing": "elasticloadbalancing.amazonaws.com",
    "AWSServiceRoleForAmazonGuardDuty": "guardduty.amazonaws.com",
    "AWSServiceRoleForRDS": "rds.amazonaws.com",
}


@dataclass(frozen=True)
class Identity:
    caller: str

    @property
    def is_user(self) -> bool:
        return self.caller.startswith("user/")

    @property
    def is_service(self) -> bool:
        return "/" not in self.caller and self.caller.endswith(".amazonaws.com")

    @property
    def role(self) -> str | None:
        return None if self.is_user or self.is_service else self.caller.partition("/")[0]

    @property
    def name(self) -> str:
        """The user's, or the session's."""
        return self.caller.partition("/")[2].partition("#")[0] or DEFAULT_SESSION

    @property
    def invoked_by(self) -> str | None:
        if self.caller == "cloudformation":
            return "cloudformation.amazonaws.com"
        return self.caller if self.is_service else SERVICE_LINKED.get(self.role or "")

    @property
    def principal_arn(self) -> str:
        """The role or user, as a policy names it."""
        if self.role is None:
            return f"arn:aws:iam::{ACCOUNT}:{self.caller}"
        path = "aws-reserved/sso.amazonaws.com/" if self.role.startswith("AWSReservedSSO_") else ""
        if service := SERVICE_LINKED.get(self.role):
            path = f"aws-service-role/{service}/"
        return f"arn:aws:iam::{ACCOUNT}:role/{path}{self.role}"

    @property
    def arn(self) -> str:
        """As GetCallerIdentity gives it."""
        if self.role is None:
            return self.principal_arn
        return f"arn:aws:sts::{ACCOUNT}:assumed-role/{self.role}/{self.name}"

    @property
    def access_key(self) -> str:
        return _id("AKIA" if self.is_user else "ASIA", self.caller)[:20]

    def user_id(self, role_id: str | None = None) -> str:
        """`role_id` is for a role that the account lists."""
        if self.role is None:
            return _id("AIDA", self.caller)
        return f"{role_id or _id('AROA', self.role)}:{self.name}"


def _id(prefix: str, name: str) -> str:
    return prefix + hashlib.sha256(name.encode()).hexdigest()[:17].upper()


def role_arn(caller: str) -> str:
    """The role that a caller acts as, or the IAM user that it is."""
    return Identity(caller).principal_arn
