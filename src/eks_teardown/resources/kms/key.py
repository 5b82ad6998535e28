"""Keys are only ever scheduled for deletion, which can be cancelled."""

import json
from collections.abc import Iterable
from contextlib import suppress

from eks_teardown.aws.calls import AWS_ERRORS, explain, is_denied, unless_gone
from eks_teardown.aws.history import Question
from eks_teardown.documents.record import Record
from eks_teardown.evidence import Use, use_shown_by
from eks_teardown.model import Deletion, Resource, User
from eks_teardown.resources.ec2.template_users import naming_templates
from eks_teardown.resources.kind import Fence, Grant, Item, Kind, TerraformType, aws_command, reverse
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import ALIAS, KEY, key_refs
from eks_teardown.resources.secretsmanager.secret import LIST_SECRETS, every_secret
from eks_teardown.resources.states import States
from eks_teardown.tags.marks import Tags

PENDING = ("PendingDeletion", "PendingReplicaDeletion")
_NEEDED = [
    "kms:DescribeKey",
    "kms:GetKeyLastUsage",
    "kms:ListResourceTags",
    "kms:ListGrants",
    "kms:ScheduleKeyDeletion",
    "kms:DeleteAlias",
]
_AT_ONCE = 8
_KEY = "KMS key"
_USES = ("Decrypt", "Encrypt", "ReEncrypt", "Generate", "Sign", "Verify", "Derive")
_ENCRYPTED = "is encrypted with it"


@reverse("kms:ListGrants", on="kms:key/*")
def _grantees(reader: Lookup, key: Resource) -> Iterable[User]:
    """A service's grant names what it encrypts. Volumes and databases have no ARN there, but are listed."""
    for grant in reader.aws.items("kms", "list_grants", "Grants", KeyId=key.id):
        limits = grant.get("Constraints", {})
        context = {**limits.get("EncryptionContextSubset", {}), **limits.get("EncryptionContextEquals", {})}
        named = [value for value in context.values() if value.startswith("arn:")]
        if table := context.get("aws:dynamodb:tableName"):
            named.append(reader.aws.place.arn("dynamodb", f"table/{table}"))
        yield from (User(arn, _ENCRYPTED) for arn in named)


@reverse(LIST_SECRETS)
def _secrets(reader: Lookup, key: Resource) -> Iterable[User]:
    """Secrets Manager makes no grant."""
    its_names = {key.ref, *(alias.ref for alias in reader.of(ALIAS) if key.ref in alias.follows)}
    under_it = (
        item for item in every_secret(reader) if its_names.intersection(key_refs(item.get("KmsKeyId")))
    )
    return (User(item["ARN"], _ENCRYPTED) for item in under_it)


class Key(Kind):
    name = KEY
    label = "KMS key"
    deletion = Deletion.SCHEDULED
    not_found = ("NotFoundException",)
    prices = {_KEY: 0.0014}
    terraform = (TerraformType("aws_kms_key"),)
    cloudformation = ("AWS::KMS::Key",)
    created_by = ("CreateKey",)
    questions = (_grantees, _secrets, naming_templates)
    states = States(
        "kms:KeyMetadata.KeyState",
        delete=("Enabled", "Disabled", "PendingImport"),
        wait=("Creating", "Updating"),
        lasting=("Unavailable",),
        spent=PENDING,
    )
    reads = ("kms:DescribeKey", "kms:ListResourceTags", "kms:ListAliases", "tag:GetResources")
    opt_in_reads = (Grant(("kms:GetKeyLastUsage",), ("kms:key/*",), Fence.CODE),)
    grants = (Grant(("kms:ScheduleKeyDeletion",), ("kms:key/*",)),)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        # KMS has no bulk read of tags, so we read only the keys that something points to.
        known = reader.remembered(KEY)
        yield from self._each(reader, known)
        hinted = {arn.rpartition("/")[2] for arn in reader.hints() if ":kms:" in arn}
        aliased = {
            alias["TargetKeyId"]
            for alias in every_alias(reader)
            if alias["AliasName"] == conventional_alias(reader.cluster) and "TargetKeyId" in alias
        }
        yield from self._each(reader, (hinted | aliased) - known)

    def read(self, reader: Lookup, identifier: str) -> Resource:
        return self._describe(reader, identifier, _metadata(reader, identifier))

    def _describe(self, reader: Lookup, identifier: str, item: Item, tags: Tags | None = None) -> Resource:
        ours_to_manage = item.get("KeyManager", "CUSTOMER") == "CUSTOMER"
        if tags is None and ours_to_manage:
            pairs = reader.aws.items("kms", "list_resource_tags", "Tags", KeyId=identifier)
            tags = {pair["TagKey"]: pair["TagValue"] for pair in pairs}
        pending = item["KeyState"] in PENDING
        cancel, enable, show = (
            aws_command(reader, "kms", action, "--key-id", identifier)
            for action in ("cancel-key-deletion", "enable-key", "describe-key")
        )
        return self.resource(
            reader,
            identifier,
            tags or {},
            arn=item["Arn"],
            unique_id=identifier,
            created=item.get("CreationDate"),
            status=item["KeyState"],
            facts={"unseen_users": True, "goes": item.get("DeletionDate")},
            spared="" if ours_to_manage else "AWS manages it",
            hourly_cost=0 if pending else self.prices[_KEY],
            remedy=f"{cancel} && {enable}" if pending else show,
        )

    def last_use(self, reader: Lookup, resource: Resource) -> Use | None:
        last = reader.aws.call("kms", "get_key_last_usage", KeyId=resource.id).get("KeyLastUsage") or {}
        if "Timestamp" not in last:
            return None
        # A leaked cluster is always the last to use its key, and hides whoever came before.
        span = (resource.created, reader.record.started)
        questions = [Question("EventSource", "kms.amazonaws.com", resource.arn, *span, uses=_USES)]
        if event := last.get("CloudTrailEventId"):
            questions.append(Question("EventId", event, most=1))
        return use_shown_by(last["Timestamp"], (call for one in questions for call in reader.recall(one)))

    def delete(self, reader: Lookup, resource: Resource) -> None:
        days = reader.config.key_deletion_days
        reader.aws.call("kms", "schedule_key_deletion", KeyId=resource.id, PendingWindowInDays=days)

    def _each(self, reader: Lookup, identifiers: Iterable[str]) -> Iterable[Resource]:
        def read(identifier: str) -> Resource | Exception | None:
            try:
                with unless_gone(self.not_found):
                    return self._found(reader, identifier)
            except AWS_ERRORS as error:
                return self._unreadable(reader, identifier, error) if is_denied(error) else error
            return None

        answers = reader.aws.side_by_side(read, sorted(identifiers), _AT_ONCE)
        yield from (one for one in answers if isinstance(one, Resource))
        for failure in (one for one in answers if isinstance(one, Exception)):
            raise failure

    def _found(self, reader: Lookup, identifier: str) -> Resource:
        """Each run leaves a key that waits for days to go. Unless an alias names it, nothing rests on it."""
        indexed = reader.once("keys with no alias", lambda: _indexed_with_no_alias(reader)).get(identifier)
        if indexed is None:
            return self.read(reader, identifier)
        earlier = reader.once("keys long pending", lambda: _pending_before_we_began(reader.record))
        item = earlier.get(identifier) or _metadata(reader, identifier)
        return self._describe(reader, identifier, item, indexed if item["KeyState"] in PENDING else None)

    def _unreadable(self, reader: Lookup, identifier: str, error: Exception) -> Resource:
        """One key's policy can shut us out. That must not hide the other keys."""
        place = reader.aws.place
        arn = place.arn("kms", f"key/{identifier}")
        root = place.arn("iam", "root")
        statement = {"Effect": "Allow", "Principal": {"AWS": root}, "Action": _NEEDED, "Resource": "*"}
        return self.resource(
            reader,
            identifier,
            reader.hints().get(arn, {}),
            arn=arn,
            unique_id=identifier,
            unreadable=f"{explain(error)}. If IAM allows it, the key's policy needs {json.dumps(statement)}",
            remedy=aws_command(reader, "kms", "get-key-policy", "--key-id", identifier),
        )


def _metadata(reader: Lookup, identifier: str) -> Item:
    item: Item = reader.aws.call("kms", "describe_key", KeyId=identifier)["KeyMetadata"]
    return item


def _indexed_with_no_alias(reader: Lookup) -> dict[str, Tags]:
    with suppress(*AWS_ERRORS):  # `find` asks for both again, and so reports the failure
        aliased = {alias.get("TargetKeyId") for alias in every_alias(reader)}
        keys = {arn.rpartition("/")[2]: tags for arn, tags in reader.hints().items() if ":kms:" in arn}
        return {identifier: tags for identifier, tags in keys.items() if identifier not in aliased}
    return {}


def _pending_before_we_began(record: Record) -> dict[str, Item]:
    """Returns them as an earlier read found them. What we ourselves scheduled is confirmed each time."""
    if record.looks < record.first_look or record.blind.get(KEY, 0) >= record.first_look:
        return {}
    spent = (entry for entry in record.entries.values() if entry.kind == KEY and entry.spent)
    return {
        entry.id: {"Arn": entry.arn, "CreationDate": entry.created, "KeyState": "PendingDeletion"}
        for entry in spent
        if not entry.requested or entry.requested < record.started
    }


def every_alias(reader: Lookup) -> list[Item]:
    return reader.items("kms", "list_aliases", "Aliases", PaginationConfig={"PageSize": 100})


def conventional_alias(cluster: str) -> str:
    """Returns the alias that terraform-aws-eks gives a cluster's key."""
    return f"alias/eks/{cluster}"
