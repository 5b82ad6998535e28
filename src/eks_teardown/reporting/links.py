"""Addresses in the AWS console. Each is built from checked parts, and is empty where there is none."""

import re
from urllib.parse import quote

from eks_teardown.documents.report import Subject
from eks_teardown.values.names import REGION

_EXECUTION = re.compile(r"arn:aws[a-z-]*:states:[!-~]{1,240}")
_HOSTS = {
    "aws": "{region}.console.aws.amazon.com",
    "aws-cn": "console.amazonaws.cn",
    "aws-us-gov": "console.amazonaws-us-gov.com",
}


def is_of_the_stack(execution: str) -> bool:
    return bool(_EXECUTION.fullmatch(execution))


def console_url(cluster: Subject, execution: str) -> str:
    """The execution's page. A run from the command line has none, so it gets the region's clusters."""
    if is_of_the_stack(execution):
        return _url(cluster, "states/home", f"#/v2/executions/details/{quote(execution, safe=':')}")
    return _url(cluster, "eks/home", "#/clusters")


def object_url(cluster: Subject, address: str) -> str:
    """`address` is like s3://bucket/key."""
    bucket, _, key = address.removeprefix("s3://").partition("/")
    return _url(cluster, f"s3/object/{quote(bucket, safe='')}", f"&prefix={quote(key)}") if key else ""


def _url(cluster: Subject, path: str, rest: str) -> str:
    host = _HOSTS.get(cluster.partition)
    if not host or not REGION.fullmatch(cluster.region):
        return ""
    return f"https://{host.format(region=cluster.region)}/{path}?region={cluster.region}{rest}"
