"""The AWS CLI's form of a call, for a person to run."""

import shlex

from botocore import xform_name


def command(service: str, operation: str, region: str | None = None, /, **params: str) -> str:
    words = ["aws", service, xform_name(operation, "-")]
    for name, value in (params | ({"Region": region} if region else {})).items():
        flag = f"--{xform_name(name, '-')}"
        would_pass_for_a_flag = value.startswith("-")
        words += [f"{flag}={value}"] if would_pass_for_a_flag else [flag, value]
    return shlex.join(words)
