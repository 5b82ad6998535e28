"""Writing and removing a tag on any kind, and the commands that do the same."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import Aws, in_batches, is_denied, unless_gone
from eks_teardown.errors import BadInput
from eks_teardown.resources.names import ROLE, SCALING_GROUP, USER
from eks_teardown.tags.marks import Tags
from eks_teardown.values.names import Place

_ARNS_IN_A_CALL = 20
_GLOBAL = ("iam", "route53", "cloudfront")
# The tagging API does not serve these, nor scaling groups.
_IN_IAM = {ROLE: "role", USER: "user"}


@dataclass(frozen=True, eq=False)
class Taggable:
    kind: str
    id: str
    arn: str
    place: Place
    ec2_id: str = ""

    @property
    def takes_tags(self) -> bool:
        return bool(self.arn) or self.kind in (*_IN_IAM, SCALING_GROUP)

    @property
    def service(self) -> str:
        return "".join(self.arn.split(":")[2:3])

    @property
    def tagging_region(self) -> str:
        """The tagging API lists what has no region in one region only."""
        is_global = self.service in _GLOBAL
        return self.place.home_region if is_global else self.place.region


def write_tag(aws: Aws, one: Taggable, key: str, value: str) -> None:
    """Raises if it is not written, unless the resource has gone."""
    if one.place.account != aws.place.account:
        raise BadInput(f"it is in account {one.place.account}")
    tag = {"Key": key, "Value": value}
    with unless_gone():
        if noun := _IN_IAM.get(one.kind):
            aws.call("iam", f"tag_{noun}", Tags=[tag], **{f"{noun.title()}Name": one.id})
        elif one.kind == SCALING_GROUP:
            on_group = tag | _group(one) | {"PropagateAtLaunch": False}
            aws.call("autoscaling", "create_or_update_tags", region=one.place.region, Tags=[on_group])
        else:
            try:
                _by_tagging_api(aws, one, "tag_resources", Tags={key: value})
            except ClientError as error:
                if not (is_denied(error) and (own := _own_call(one, key, value))):
                    raise
                aws.call(one.service, own[0], region=one.place.region, **own[1])


def remove_tag(aws: Aws, one: Taggable, key: str) -> None:
    """Raises if it is not removed, unless the resource has gone."""
    with unless_gone():
        if noun := _IN_IAM.get(one.kind):
            aws.call("iam", f"untag_{noun}", TagKeys=[key], **{f"{noun.title()}Name": one.id})
        elif one.kind == SCALING_GROUP:
            aws.call("autoscaling", "delete_tags", region=one.place.region, Tags=[_group(one) | {"Key": key}])
        else:
            _by_tagging_api(aws, one, "untag_resources", TagKeys=[key])


def _group(one: Taggable) -> dict[str, str]:
    return {"ResourceId": one.id, "ResourceType": "auto-scaling-group"}


def _by_tagging_api(aws: Aws, one: Taggable, method: str, **tags: Any) -> None:
    reply = aws.call(
        "resourcegroupstaggingapi", method, region=one.tagging_region, ResourceARNList=[one.arn], **tags
    )
    for failure in reply.get("FailedResourcesMap", {}).values():  # it answers 200 all the same
        error = {"Code": failure.get("ErrorCode", ""), "Message": failure.get("ErrorMessage", "")}
        status = {"HTTPStatusCode": failure.get("StatusCode", 0)}
        raise ClientError({"Error": error, "ResponseMetadata": status}, method.title().replace("_", ""))


def _own_call(one: Taggable, key: str, value: str) -> tuple[str, dict[str, Any]] | None:
    """Return the call by which Terraform tags it. A role with Terraform's rights may lack the tagging API."""
    tags = [{"Key": key, "Value": value}]
    calls: dict[str, tuple[str, dict[str, Any]]] = {
        "ec2": ("create_tags", {"Resources": [one.ec2_id], "Tags": tags}),
        "ecr": ("tag_resource", {"resourceArn": one.arn, "tags": tags}),
        "eks": ("tag_resource", {"resourceArn": one.arn, "tags": {key: value}}),
        "kms": ("tag_resource", {"KeyId": one.arn, "Tags": [{"TagKey": key, "TagValue": value}]}),
        "logs": ("tag_resource", {"resourceArn": one.arn, "tags": {key: value}}),
        "rds": ("add_tags_to_resource", {"ResourceName": one.arn, "Tags": tags}),
        "secretsmanager": ("tag_resource", {"SecretId": one.arn, "Tags": tags}),
    }
    return None if one.service == "ec2" and not one.ec2_id else calls.get(one.service)


def command_to_tag(one: Taggable, key: str, value: str) -> str:
    if noun := _IN_IAM.get(one.kind):
        return _aws(one, "iam", f"tag-{noun}", f"--{noun}-name", one.id, "--tags", f"Key={key},Value={value}")
    if one.kind == SCALING_GROUP:
        tag = f"{_on_group(one, key)},Value={value},PropagateAtLaunch=false"
        return _aws(one, "autoscaling", "create-or-update-tags", "--tags", tag)
    words = ("--resource-arn-list", one.arn, "--tags", f"{key}={value}")
    return _aws(one, "resourcegroupstaggingapi", "tag-resources", *words)


def command_to_untag(holds: Mapping[Taggable, Tags]) -> str:
    return " && ".join(_untagging(holds))


def _untagging(holds: Mapping[Taggable, Tags]) -> Iterator[str]:
    alike = defaultdict(list)
    for one, tags in holds.items():
        if noun := _IN_IAM.get(one.kind):
            yield _aws(one, "iam", f"untag-{noun}", f"--{noun}-name", one.id, "--tag-keys", *tags)
        elif one.kind == SCALING_GROUP:
            yield _aws(one, "autoscaling", "delete-tags", "--tags", *(_on_group(one, key) for key in tags))
        elif one.arn:
            alike[one.tagging_region, tuple(tags)].append(one)
    for (_, keys), resources in alike.items():
        for some in in_batches(resources, _ARNS_IN_A_CALL):
            words = ("--resource-arn-list", *dict.fromkeys(one.arn for one in some), "--tag-keys", *keys)
            yield _aws(some[0], "resourcegroupstaggingapi", "untag-resources", *words)


def _on_group(one: Taggable, key: str) -> str:
    return ",".join(f"{name}={value}" for name, value in (_group(one) | {"Key": key}).items())


def _aws(one: Taggable, *words: str) -> str:
    return shlex.join(["aws", *words, "--region", one.tagging_region])
