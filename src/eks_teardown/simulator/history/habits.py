"""What goes on using a role or key for as long as it lives. No use is worked out until it is asked about."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from ..calls import Call
from ..cloud import Region, Thing
from .record import Record
from .uses import SESSION, key_use, role_use

# For each kind, the field that names its role, and the service that assumes it. None is a pod, by IRSA.
_ROLES = {
    "eks:cluster": ("roleArn", "eks.amazonaws.com"),
    "eks:fargateprofile": ("podExecutionRoleArn", "eks-fargate-pods.amazonaws.com"),
    "eks:podidentityassociation": ("roleArn", "pods.eks.amazonaws.com"),
    "eks:addon": ("serviceAccountRoleArn", None),
    "ec2:vpc-flow-log": ("DeliverLogsPermissionArn", "vpc-flow-logs.amazonaws.com"),
}
USERS = {*_ROLES, "ec2:instance"}


@dataclass(eq=False)
class Habit:
    """A use when the user is made, one each hour, and a last one as it goes."""

    user: Thing
    used: Thing
    call_at: Callable[[datetime], Call]
    id_stem: str = ""  # how the ids of its records begin
    values: dict[str, list[str]] = field(default_factory=dict)  # that they have, by lookup attribute
    records: dict[datetime, Record] = field(default_factory=dict)  # that have been asked about

    @property
    def ended(self) -> datetime | None:
        ends = (self.user.gone_at, self.used.gone_at, self.used.memory.get("disabled_at"))
        return min(filter(None, ends), default=None)

    def times(self, since: datetime, until: datetime) -> Iterator[datetime]:
        """The newest first."""
        began, ended = self.user.made_at, self.ended
        since = max(since, began)
        if ended and ended <= until:
            until = ended
            if ended == self.user.gone_at and ended >= since and (ended - began) % SESSION:
                yield ended
        time = until - (until - began) % SESSION
        while time >= since:
            yield time
            time -= SESSION


def habits_of(aws: Region, user: Thing) -> Iterator[Habit]:
    name, by, session = _role_of(aws, user)
    if role := aws.cloud.role(name):
        yield Habit(user, role, partial(role_use, region=aws.name, role=role.data, by=by, session=session))
    for secrets in user.data.get("encryptionConfig", ()):
        if key := aws.find("kms:key", secrets["provider"]["keyArn"].rpartition("key/")[2]):
            caller = f"{name}/{session}" if aws.switches.cluster_uses_key_as == "its_role" else by
            yield Habit(user, key, partial(key_use, region=aws.name, key_arn=key.arn, by=caller))


def _role_of(aws: Region, user: Thing) -> tuple[str, str, str]:
    """The role's name, who assumes it, and the session's name."""
    if user.kind == "ec2:instance":
        name = user.data.get("IamInstanceProfile", {}).get("Arn", "").rpartition("/")[2]
        profile = aws.iam.find("iam:instance-profile", name) if name else None
        return "".join(profile.notes["roles"]) if profile else "", "ec2.amazonaws.com", user.id
    role_field, by = _ROLES[user.kind]
    by = by or aws.listed["eks:cluster"][user.data["clusterName"]].data["identity"]["oidc"]["issuer"]
    session = f"aws-go-sdk-{int(user.made_at.timestamp())}"
    return user.data.get(role_field, "").rpartition("/")[2], by, session
