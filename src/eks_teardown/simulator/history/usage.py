"""When each role and key was last used, and the record of it."""

import json
from datetime import datetime, timedelta
from urllib.parse import unquote

from ..calls import Call, Json
from ..cloud import GLOBAL, Cloud, Thing
from ..identities import DEFAULT_SESSION
from .record import Record
from .uses import SESSION, key_use, role_use

ROLES_TRACKED_FOR = timedelta(days=400)


def use_role(cloud: Cloud, role: Thing, region: str, by: str, session: str = "") -> None:
    now = cloud.clock.now()
    cloud.history.note(role_use(now, region, role.data, by, session))
    role.memory["used"] = now, region


def use_key(cloud: Cloud, key: Thing, by: str, operation: str) -> None:
    call = key_use(cloud.clock.now(), key.region, key.arn, by, operation)
    note_caller(cloud, call)
    key.memory.setdefault("uses", []).append(cloud.history.note(call))


def note_caller(cloud: Cloud, call: Call) -> None:
    """A call uses its caller's role, if the account lists that. Its session is renewed each hour.

    A listed user's call uses its first access key.
    """
    name, _, session = call.caller.partition("/")
    if role := cloud.role(name):
        began = role.memory.setdefault("sessions", {})
        if session not in began or call.time - began[session] >= SESSION:
            began[session] = call.time
            use_role(cloud, role, call.region, _trusted_by(role), session or DEFAULT_SESSION)
        role.memory["used"] = call.time, call.recorded_in
    elif name == "user" and (user := cloud.region(GLOBAL).find("iam:user", session)):
        use = {"LastUsedDate": call.time.replace(second=0, microsecond=0), "ServiceName": call.service}
        for key in list(user.notes["keys"])[:1]:
            user.memory["keys_used"][key] = use | {"Region": call.recorded_in}


def _trusted_by(role: Thing) -> str:
    """Whoever the trust policy names first."""
    try:
        principal = json.loads(unquote(role.data["AssumeRolePolicyDocument"]))["Statement"][0]["Principal"]
        sort, named = next(iter(principal.items()))
        name: str = named if isinstance(named, str) else named[0]
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration):
        sort, name = "", ""
    if sort == "Federated":
        return f"https://{name.rpartition('oidc-provider/')[2]}"
    if sort == "Service":
        return name
    if ":role/" in name:
        return name.rpartition("/")[2]
    return f"user/{name.rpartition('/')[2] if ':user/' in name else 'deployer'}"


def role_last_used(cloud: Cloud, role: Thing) -> Json:
    """As IAM gives it: empty for a role that was never used."""
    now = cloud.clock.now()
    since = now - ROLES_TRACKED_FOR
    uses: list[tuple[datetime, str]] = [role.memory["used"]] if "used" in role.memory else []
    for habit in role.memory.get("habits", ()):
        if time := next(habit.times(since, now), None):
            uses.append((time, habit.user.region))
    time, region = max(uses, default=(since, ""))
    return {"LastUsedDate": time.replace(microsecond=0), "Region": region} if time > since else {}


def key_last_used(cloud: Cloud, key: Thing) -> Record | None:
    """The latest use that KMS has caught up with."""
    until = cloud.clock.now() - timedelta(seconds=cloud.switches.key_usage_lag)
    records: list[Record] = [one for one in key.memory.get("uses", ()) if one.call.time <= until]
    for habit in key.memory.get("habits", ()):
        if time := next(habit.times(key.made_at, until), None):
            records.insert(0, cloud.history.record_at(habit, time))
    return max(reversed(records), key=lambda one: one.call.time, default=None)
