"""Can our roles use the clusters' keys? IAM counts for nothing unless the key's own policy allows it."""

import json
from collections.abc import Iterator

from eks_teardown.aws.calls import AWS_ERRORS, explain, is_denied, is_gone
from eks_teardown.cli.commands.doctor.check import Check, aws_command, failed, passed, unknown, unreadable
from eks_teardown.cli.commands.doctor.grants import grants
from eks_teardown.cli.commands.doctor.parts import Parts
from eks_teardown.cli.commands.doctor.scope import Clusters
from eks_teardown.config import Config
from eks_teardown.permissions.functions import READING
from eks_teardown.resources.tag_index import tagged

_READS = ("kms:DescribeKey", "kms:ListResourceTags")
_DELETES = ("kms:ScheduleKeyDeletion", "kms:DeleteAlias")


def check_keys(parts: Parts, config: Config) -> Iterator[Check]:
    keys = _keys_of_clusters(parts, config)
    for arn, cluster in keys.items():
        yield _key(parts, arn, cluster, config)
    if not keys:
        yield passed("No cluster in scope has a key here, and none has left one.")


def _keys_of_clusters(parts: Parts, config: Config) -> dict[str, str]:
    """A live cluster's key or, by day, one that an earlier night left pending: the same root made it."""
    aws, mark = parts.aws, config.tags.mark
    keys = {
        setup["provider"]["keyArn"]: cluster["name"]
        for cluster in Clusters([aws], config).live
        for setup in cluster.get("encryptionConfig") or ()
        if setup.get("provider", {}).get("keyArn")
    }
    for arn, tags in tagged(aws, mark, service="kms").items():
        name = tags[mark]
        if config.in_scope(name) and name not in keys.values():
            keys[arn] = name
    return keys


def _key(parts: Parts, arn: str, cluster: str, config: Config) -> Check:
    aws, what = parts.aws, f"{cluster}'s key"
    root = f"arn:{aws.place.partition}:iam::{aws.place.account}:root"
    wanted = {"Effect": "Allow", "Principal": {"AWS": root}, "Action": [*_READS, *_DELETES], "Resource": "*"}
    fix = (
        f"In the root that makes the key, add {json.dumps(wanted)} to its policy. With terraform-aws-eks, "
        "set kms_key_enable_default_policy = true."
    )
    show = aws_command(aws, "kms", "get-key-policy", "--key-id", arn)
    try:
        policy = aws.call("kms", "get_key_policy", KeyId=arn, PolicyName="default")["Policy"]
        tags = aws.items("kms", "list_resource_tags", "Tags", KeyId=arn)
    except AWS_ERRORS as error:
        if is_gone(error):
            return passed(f"There is nothing to use: {what} is gone.")
        if is_denied(error):
            return unknown(
                f"You cannot read {what}, so perhaps our roles cannot. {explain(error)}", fix, show
            )
        return unreadable(error)
    is_marked = {"TagKey": config.tags.mark, "TagValue": cluster} in tags
    needs = [(function, action) for function in READING for action in _READS]
    needs += [("sweep", action) for action in _DELETES if is_marked]
    answers = [
        (action, grants(policy, [root, aws.place.account, parts.role_of(function)], action))
        for function, action in needs
    ]
    if lacking := sorted({action for action, answer in answers if answer is False}):
        return failed(f"The policy of {what} keeps our roles from {', '.join(lacking)}.", fix, show)
    if any(answer is None for _, answer in answers):
        return unknown(f"Whether our roles may use {what} depends on a condition in its policy.", fix, show)
    return passed(f"The policy of {what} allows our roles.")
