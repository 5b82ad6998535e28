"""Secrets. The id is the end of the ARN: the name, and a suffix that is never given out again."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from eks_teardown.config import Config
from eks_teardown.documents.record import Entry
from eks_teardown.model import SECRET, DataClass, Deletion, Ref, Resource, User, ref
from eks_teardown.resources.grants import opted_in
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Grant, Item, TerraformType, Unique, aws_command, reverse, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import KEY, key_refs
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.resource_policy import admitted_by

_SECRET = "secret"
_WINDOW = "recovery_window_in_days"
_TERRAFORMS_WINDOW = 30
_PURGED_WITHIN = timedelta(minutes=5)
LIST_SECRETS = "secretsmanager:ListSecrets"


@reverse("secretsmanager:GetResourcePolicy", on="secretsmanager:secret:*", when=opted_in(DataClass.SECRETS))
def _admitted(reader: Lookup, secret: Resource) -> Iterable[User]:
    if secret.in_recovery:  # nobody can read it, and its policy is refused too
        return ()
    reply = reader.aws.call("secretsmanager", "get_resource_policy", SecretId=secret.arn)
    return admitted_by(reply.get("ResourcePolicy"), reader)


class Secret(Indexed):
    name = SECRET
    label = "secret"
    proof = "the mark, and only with `secrets`"
    prices = {_SECRET: 0.00055}
    terraform = (TerraformType("aws_secretsmanager_secret", "arn", options=(_WINDOW,), plan_name="name"),)
    cloudformation = ("AWS::SecretsManager::Secret",)
    created_by = ("CreateSecret",)
    unique = Unique.NAME
    data_class = DataClass.SECRETS
    not_found = ("ResourceNotFoundException",)
    may_use = (KEY,)
    questions = (_admitted,)
    reads = ("secretsmanager:DescribeSecret", "tag:GetResources")
    grants = (
        Grant(("secretsmanager:DeleteSecret",), ("secretsmanager:secret:*",), when=opted_in(data_class)),
    )

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        obstacle = "it is replicated between regions. Leave out the replica in tests" * bool(
            planned.get("replica")
        )
        return Prospect(data_class=self.data_class, obstacle=obstacle, has_window=bool(planned.get(_WINDOW)))

    def read(self, reader: Lookup, identifier: str) -> Resource:
        return self._describe(reader, self.arn_of(reader, identifier))

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        return [self._describe(reader, name)]

    def delete(self, reader: Lookup, resource: Resource) -> None:
        days = _window(reader, resource.ref)
        how: dict[str, Any] = {"RecoveryWindowInDays": days} if days else {"ForceDeleteWithoutRecovery": True}
        reader.aws.call("secretsmanager", "delete_secret", SecretId=resource.arn, **how)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("secretsmanager", f"secret:{identifier}")

    def id_in_stack(self, physical_id: str, cluster: str) -> str:
        return self.id_in(physical_id) or physical_id

    def _describe(self, reader: Lookup, name_or_arn: str) -> Resource:
        item = reader.aws.call("secretsmanager", "describe_secret", SecretId=name_or_arn)
        arn = item["ARN"]
        identifier = self.id_in(arn) or ""
        days, key = _window(reader, ref(self.name, identifier)), key_refs(item.get("KmsKeyId"))
        resource = self.resource(
            reader,
            identifier,
            tags_of(item.get("Tags")),
            arn=arn,
            unique_name=item["Name"],
            created=item.get("CreatedDate"),
            uses=key,
            leaves_needing=key if days else (),
            deletion=Deletion.SCHEDULED if days else Deletion.INSTANT,
            hourly_cost=self.prices[_SECRET],
            spared=_why_spared(reader, item),
            remedy=aws_command(reader, "secretsmanager", "describe-secret", "--secret-id", arn),
        )
        return _deleted(reader, resource, item["DeletedDate"]) if "DeletedDate" in item else resource


def every_secret(reader: Lookup) -> list[Item]:
    """Returns descriptions, which have no value. A secret in its recovery window is left out."""
    return reader.items("secretsmanager", "list_secrets", "SecretList", PaginationConfig={"PageSize": 100})


def _window(reader: Lookup, reference: Ref) -> int:
    """Returns the recovery window that the state asks for, in days, unless the next run needs the name."""
    options, entry = reader.options_in_state(reference), _entry_of(reader, reference)
    if options is None or (entry and entry.in_the_way):
        return 0
    return int(options[_WINDOW]) if re.fullmatch("[0-9]{1,2}", options[_WINDOW]) else _TERRAFORMS_WINDOW


def _why_spared(reader: Lookup, item: Item) -> str:
    if service := item.get("OwningService"):
        return f"{service} manages it"
    is_a_replica = item.get("PrimaryRegion", reader.aws.place.region) != reader.aws.place.region
    return "it is replicated between regions" if is_a_replica or item.get("ReplicationStatus") else ""


def _deleted(reader: Lookup, resource: Resource, when: datetime) -> Resource:
    """A forced delete shows as any other does, for some seconds. Only who asked for it can tell."""
    entry, has_window = _entry_of(reader, resource.ref), resource.deletion is Deletion.SCHEDULED
    is_ours, options = bool(entry and entry.accepted), reader.options_in_state(resource.ref)
    is_terraforms = options is not None and options[_WINDOW] == "0" and reader.now - when < _PURGED_WITHIN
    if is_terraforms or (is_ours and not has_window):
        return replace(resource, leaving=True)
    remedy = ("restore-secret",) if is_ours else ("delete-secret", "--force-delete-without-recovery")
    return replace(
        resource,
        size="deleted, but in its recovery window",
        hourly_cost=0,
        leaves_needing=(),
        in_recovery=True,
        spent=is_ours,
        spared_by_choice=True,
        remedy=aws_command(reader, "secretsmanager", *remedy, "--secret-id", resource.arn),
    )


def _entry_of(reader: Lookup, reference: Ref) -> Entry | None:
    return next((entry for entry in reader.record.entries.values() if entry.ref == reference), None)
