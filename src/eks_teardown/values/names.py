"""Cluster names, ARNs and places, checked before anything is sent to AWS."""

import re
from dataclasses import dataclass

from eks_teardown.errors import BadInput, quoted

CLUSTER_NAME = re.compile(r"[0-9A-Za-z][A-Za-z0-9_-]{0,99}")
REGION = re.compile(r"[a-z]{2,4}(-[a-z]+){1,2}-[0-9]{1,2}")
ACCOUNT = re.compile(r"[0-9]{12}")
_HOME_REGIONS = {"aws": "us-east-1", "aws-us-gov": "us-gov-west-1", "aws-cn": "cn-north-1"}
_CLUSTER_ARN = re.compile(r"arn:aws[a-z-]*:eks:([^:]*):([^:]*):cluster/(.*)", re.DOTALL)


@dataclass(frozen=True)
class Place:
    account: str
    region: str
    partition: str = "aws"

    @property
    def home_region(self) -> str:
        """The tag index and history have what is global, such as IAM, in this one region."""
        return _HOME_REGIONS.get(self.partition, self.region)

    def arn(self, service: str, resource: str) -> str:
        if service in ("s3", "route53"):
            return f"arn:{self.partition}:{service}:::{resource}"
        region = "" if service == "iam" else self.region
        account = "" if (service, resource.partition("/")[0]) == ("ec2", "snapshot") else self.account
        return f"arn:{self.partition}:{service}:{region}:{account}:{resource}"

    def __str__(self) -> str:
        return f"account {self.account}, region {self.region}"


@dataclass(frozen=True)
class ClusterName:
    """A cluster as the user named it. Only an ARN says where it is."""

    name: str
    region: str | None = None
    account: str | None = None


def parse_cluster(value: object, field: str = "cluster") -> ClusterName:
    """Read a cluster's name or ARN."""
    if not isinstance(value, str):
        raise BadInput(f"{field}: expected a cluster's name or ARN, not {quoted(value)}.")
    text = value.strip()
    if arn := _CLUSTER_ARN.fullmatch(text):
        region, account, name = arn.groups()
        return ClusterName(
            _checked_name(name, field), parse_region(region, field), parse_account(account, field)
        )
    return ClusterName(_checked_name(text, field))


def parse_region(value: object, field: str = "region") -> str:
    if not isinstance(value, str) or not REGION.fullmatch(value):
        raise BadInput(f"{field}: {quoted(value)} is not a region. Write it like us-east-1.")
    return value


def parse_account(value: object, field: str = "account") -> str:
    if not isinstance(value, str) or not ACCOUNT.fullmatch(value):
        raise BadInput(f"{field}: {quoted(value)} is not an account id, which is a string of 12 digits.")
    return value


def _checked_name(text: str, field: str) -> str:
    if CLUSTER_NAME.fullmatch(text):
        return text
    outputs = "After a failed destroy a state has no outputs: give the name itself, or use --state."
    if not text:
        raise BadInput(f"{field}: the name is empty. Did it come from `terraform output`? {outputs}")
    if "No outputs found" in text:
        raise BadInput(f'{field}: this is Terraform\'s "No outputs found" warning, not a name. {outputs}')
    if "*" in text or "?" in text:
        raise BadInput(f"{field}: {quoted(text)} is a pattern. Name exactly one cluster.")
    raise BadInput(
        f"{field}: {quoted(text)} is not a cluster's name or ARN. A name has 1 to 100 letters, digits, "
        "hyphens and underscores, and starts with a letter or digit."
    )
