"""Where each resource of a state is. Many have no ARN, or one that names no region or account."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from eks_teardown.model import Ref, split_ref
from eks_teardown.resources.iam.base import HOME_REGIONS
from eks_teardown.resources.registry import kinds
from eks_teardown.terraform.resource_types import UNTAGGABLE, named_by
from eks_teardown.terraform.state_resource import StateResource
from eks_teardown.values.names import ACCOUNT, REGION, Place

_EC2_ID = re.compile(r"[a-z-]+-[0-9a-f]{8,17}")
_GLOBAL = ("iam", "route53", "cloudfront")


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
    def service(self) -> str:
        return "".join(self.arn.split(":")[2:3])

    @property
    def tagging_region(self) -> str:
        """The tagging API lists what has no region in one region only."""
        is_global = self.service in _GLOBAL
        return HOME_REGIONS.get(self.place.partition, self.place.region) if is_global else self.place.region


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
