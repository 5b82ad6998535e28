"""Where each resource of a state is. Many have no ARN, or one that names no region or account."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from eks_teardown.model import Ref, split_ref
from eks_teardown.operations.tagging import Taggable
from eks_teardown.resources.names import ROLE, SCALING_GROUP, USER
from eks_teardown.resources.registry import kinds
from eks_teardown.terraform.resource_types import UNTAGGABLE, named_by
from eks_teardown.terraform.state_resource import StateResource
from eks_teardown.values.names import ACCOUNT, REGION, Place

_EC2_ID = re.compile(r"[a-z-]+-[0-9a-f]{8,17}")
_TAGGED_BY_NAME = {"aws_iam_role": ROLE, "aws_iam_user": USER, "aws_autoscaling_group": SCALING_GROUP}


@dataclass(frozen=True, eq=False)
class Located:
    instance: StateResource
    place: Place

    @property
    def reference(self) -> Ref:
        """Return our name for it, or nothing if we cannot read its kind."""
        known = named_by(self.instance)
        return known[0] if known and split_ref(known[0])[0] in kinds() else ""

    @property
    def arn(self) -> str:
        """It is empty where tags are known to have no place."""
        if self.instance.type in UNTAGGABLE:
            return ""
        if self.reference.startswith("ec2:") and self.ec2_id:  # the provider gives some of these none
            built = self.place.arn("ec2", f"{split_ref(self.reference)[0][4:]}/{self.ec2_id}")
            return self.instance.get("arn") or built
        return self.instance.get("arn").removesuffix(":*")  # as older providers end a log group's

    @property
    def ec2_id(self) -> str:
        is_ec2s = self.reference.startswith("ec2:") or ":ec2:" in self.instance.get("arn")
        return self.instance.get("id") if is_ec2s and _EC2_ID.fullmatch(self.instance.get("id")) else ""

    @property
    def taggable(self) -> Taggable:
        kind = _TAGGED_BY_NAME.get(self.instance.type, "")
        return Taggable(kind, self.instance.get("id"), self.arn, self.place, self.ec2_id)


def located(one: StateResource, usual: Place) -> Located:
    account, region = _valid(ACCOUNT, one.account), _valid(REGION, one.region)
    return Located(one, Place(account or usual.account, region or usual.region, usual.partition))


def usual_region(instances: list[StateResource]) -> str | None:
    return _commonest(_valid(REGION, one.region) for one in instances)


def usual_account(instances: list[StateResource]) -> str | None:
    return _commonest(_valid(ACCOUNT, one.account) for one in instances)


def _commonest(values: Iterable[str]) -> str | None:
    return next((value for value, _ in Counter(filter(None, values)).most_common(1)), None)


def _valid(pattern: re.Pattern[str], value: str) -> str:
    return value if pattern.fullmatch(value) else ""
