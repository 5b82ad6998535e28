"""The public parameters in which AWS names its newest node images. moto holds all other parameters."""

import re

from .. import moto_services
from ..cloud import Json, Region
from ..errors import AwsError
from .registry import amends

NODE_IMAGE_VERSION = re.compile(
    r"/aws/service/(?:eks/optimized-ami/|bottlerocket/aws-k8s-)([\d.]+).*_version"
)


@amends("ssm")
def get_parameter(aws: Region, params: Json) -> Json:
    name = params["Name"]
    if public := NODE_IMAGE_VERSION.fullmatch(name):
        arn = f"arn:aws:ssm:{aws.name}::parameter{name}"
        value = f"{public[1]}.0-20250101"
        return {"Parameter": {"Name": name, "ARN": arn, "Type": "String", "Value": value, "Version": 1}}
    with moto_services.errors_as_aws():
        stored = moto_services.backend("ssm", aws.name).get_parameter(name)
    if stored is None:
        raise AwsError("ParameterNotFound", f"Parameter {name} not found.")
    return {"Parameter": stored.response_object(params.get("WithDecryption", False), aws.name)}
