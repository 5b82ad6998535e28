"""What cannot outlive its VPC, and makes AWS refuse to delete that. One that names no owner goes with it."""

from dataclasses import replace
from typing import Any

from eks_teardown.config import Config
from eks_teardown.model import Resource
from eks_teardown.resources.ec2.base import Ec2Kind
from eks_teardown.resources.kind import Fence, Grant, Item
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.prospect import Prospect

_GUARDDUTYS = {"GuardDutyManaged": "true"}
# IAM cannot ask for no tags at all, nor for a tag of the VPC.
_NAMELESS = {"Null": {"aws:ResourceTag/Name": "true"}}


class VpcPart(Ec2Kind):
    proof = "the mark; or no tags, in a VPC that is going"

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        return Prospect(goes_with="" if planned.get("tags_all") else "aws_vpc")

    def build(self, reader: Lookup, item: Item, **fields: Any) -> Resource:
        part = super().build(reader, item, **fields)
        is_guarddutys = _GUARDDUTYS.items() <= part.tags.items() and "guardduty" in part.note.lower()
        is_anothers = item.get("OwnerId") not in (None, reader.aws.place.account)
        names_no_owner = not (part.tags or is_anothers or item.get("RequesterManaged"))
        answers_for_itself = part.part_of or part.ref in reader.record.request.managed
        follows = part.vpc and (is_guarddutys or names_no_owner) and not answers_for_itself
        return replace(part, follows=(part.vpc,)) if follows else part


def and_untagged(grant: Grant) -> tuple[Grant, Grant]:
    """Use it only for a delete that AWS refuses while in use. A gateway's would cut off traffic."""
    return grant, replace(grant, fence=Fence.CODE, condition=_NAMELESS)


def of_guardduty(grant: Grant) -> Grant:
    return replace(grant, fence=Fence.CODE, tags=_GUARDDUTYS)
