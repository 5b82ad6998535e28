"""Who is calling."""

from ..cloud import ACCOUNT, Json, Region
from ..identities import Identity
from .registry import answers


@answers("sts")
def get_caller_identity(aws: Region, params: Json) -> Json:
    who = Identity(aws.cloud.caller)
    role = aws.iam.find("iam:role", who.role)
    return {"Account": ACCOUNT, "Arn": who.arn, "UserId": who.user_id(role.data["RoleId"] if role else None)}
