"""Buckets. One is emptied from the top of its listing, so nothing need be remembered between batches."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import client_error, is_denied, unless_denied
from eks_teardown.config import Config
from eks_teardown.model import DataClass, Resource
from eks_teardown.resources.grants import opted_in
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Fence, Grant, Item, TerraformType, Unique, aws_command, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import BUCKET, KEY, key_refs
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.s3.calls import NAMED, call_on, setting_of
from eks_teardown.resources.s3.users import QUESTIONS
from eks_teardown.resources.stores import as_empty, bytes_in_words

_OPTED_IN = opted_in(DataClass.BUCKETS)
_EACH_GB = "bucket, each GB"
_KEEPS_THE_DATES = "us-east-1"  # aws/aws-cli#3597
_PAGES_AT_ONCE = 5  # of 1,000 versions


class Bucket(Indexed):
    name = BUCKET
    label = "bucket"
    proof = "the mark. If it has objects, only with `buckets`"
    prices = {_EACH_GB: 0.0000315}
    arn_type = "s3:"
    terraform = (
        TerraformType(
            "aws_s3_bucket",
            "arn",
            options=("force_destroy",),
            plan_name="bucket",
            protection="object_lock_enabled",
        ),
    )
    cloudformation = ("AWS::S3::Bucket",)
    created_by = ("CreateBucket",)
    unique = Unique.ID
    free_after = None
    data_class = DataClass.BUCKETS
    busy = ("BucketNotEmpty",)
    not_found = ("NoSuchBucket",)
    may_use = (KEY,)
    questions = QUESTIONS
    reads = (
        "s3:GetEncryptionConfiguration",
        "s3:ListAllMyBuckets",
        "s3:GetBucketTagging",
        "tag:GetResources",
    )
    opt_in_reads = (
        Grant(("s3:GetBucketObjectLockConfiguration", "s3:ListBucketVersions"), NAMED, Fence.BUCKET),
    )
    grants = (
        Grant(("s3:DeleteBucket",), NAMED, Fence.BUCKET),
        Grant(
            ("s3:DeleteObject", "s3:DeleteObjectVersion"), ("s3:{bucket}/*",), Fence.BUCKET, when=_OPTED_IN
        ),
    )

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        name = planned.get("bucket")
        if isinstance(name, str) and not config.names_bucket(name):
            return Prospect(
                data_class=self.data_class, obstacle="bucket_names does not take it in. Add it there"
            )
        return Prospect(data_class=self.data_class, goes_if_empty=True)

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        resource = self._from_outside(reader, identifier)
        return resource and self._looked_into(reader, resource)

    def _looked_into(self, reader: Lookup, resource: Resource) -> Resource:
        if not reader.config.names_bucket(resource.id):
            why = "bucket_names does not take it in"
            return replace(
                resource, size=f"contents unknown, as {why}", spared=f"it may hold data, and {why}"
            )
        try:
            return self._with_contents(reader, resource)
        except ClientError as error:
            if _OPTED_IN(reader.config) or not is_denied(error):
                raise
        return replace(resource, size="contents unknown, as we may not list it")

    def _from_outside(self, reader: Lookup, identifier: str) -> Resource | None:
        encryption = _encryption_of(reader, identifier)
        # The name is global: once ours has gone, another account or region may have it.
        listed, is_true_date = _listing(reader, identifier)
        item = next((item for item in listed if item["Name"] == identifier), None)
        if item is None:
            return None
        rules = encryption.get("ServerSideEncryptionConfiguration", {}).get("Rules", ())
        keys = (rule.get("ApplyServerSideEncryptionByDefault", {}).get("KMSMasterKeyID") for rule in rules)
        return self.resource(
            reader,
            identifier,
            tags_of(setting_of(reader, identifier, "get_bucket_tagging", "NoSuchTagSet").get("TagSet")),
            arn=self.arn_of(reader, identifier),
            created=item.get("CreationDate"),
            redated_by="" if is_true_date else "a change of its settings",
            uses=tuple(reference for key in keys for reference in key_refs(key)),
            remedy=aws_command(reader, "s3", "ls", f"s3://{identifier}"),
        )

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        """The name is global. S3 denies a read of another account's bucket, but never of an absent one."""
        listed = reader.aws.items("s3", "list_buckets", "Buckets", Prefix=name)
        if any(item["Name"] == name for item in listed):
            ours, whose = self._from_outside(reader, name), "in another region"
            if ours and ours.tags:  # it may be a run's, and an empty one needs no opt-in
                with suppress(ClientError):  # the name is taken, whatever it holds
                    ours = self._looked_into(reader, ours)
        else:
            with unless_denied():
                _encryption_of(reader, name)
            ours, whose = None, "not this account's: S3 denies GetBucketEncryption on it"
        return [ours or self.resource(reader, name, {}, arn=self.arn_of(reader, name), note=whose)]

    def empty_some(self, reader: Lookup, resource: Resource) -> bool:
        for _ in range(_PAGES_AT_ONCE):
            versions, has_more = _first_page(reader, resource.id)
            _delete_versions(
                reader, resource.id, [{"Key": v["Key"], "VersionId": v["VersionId"]} for v in versions]
            )
            if not has_more:
                return False
        return True

    def delete(self, reader: Lookup, resource: Resource) -> None:
        call_on(reader, resource.id, "delete_bucket")

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("s3", identifier)

    def _with_contents(self, reader: Lookup, resource: Resource) -> Resource:
        versions, has_more = _first_page(reader, resource.id)
        lock = setting_of(
            reader, resource.id, "get_object_lock_configuration", "ObjectLockConfigurationNotFoundError"
        )
        if lock.get("ObjectLockConfiguration", {}).get("ObjectLockEnabled"):
            resource = replace(resource, protected="Object Lock")
        if not (versions or has_more):
            return as_empty(resource)
        if not _OPTED_IN(reader.config):
            return resource
        size = sum(version.get("Size", 0) for version in versions)
        count = f"{len(versions):,} object version{'s' * (len(versions) != 1)}"
        options = reader.options_in_state(resource.ref)
        is_refused = options is not None and options["force_destroy"] != "true"
        return replace(
            resource,
            size=f"{'more than ' * has_more}{count} of {bytes_in_words(size)} in all",
            has_contents=True,
            hourly_cost=self.prices[_EACH_GB] * (size // 10**9),
            spared="it is not empty, and the state does not say force_destroy" if is_refused else "",
        )


def _listing(reader: Lookup, prefix: str) -> tuple[list[Item], bool]:
    """Returns whether the dates are true, too. Only one endpoint's are: the rest give the last change."""
    place = reader.aws.place
    listed = partial(
        reader.aws.items, "s3", "list_buckets", "Buckets", Prefix=prefix, BucketRegion=place.region
    )
    if place.partition == "aws":
        try:
            return listed(region=_KEEPS_THE_DATES), True
        except ClientError as error:
            if not is_denied(error) or place.region == _KEEPS_THE_DATES:
                raise
    return listed(), False


def _encryption_of(reader: Lookup, bucket: str) -> Item:
    return setting_of(
        reader, bucket, "get_bucket_encryption", "ServerSideEncryptionConfigurationNotFoundError"
    )


def _first_page(reader: Lookup, bucket: str) -> tuple[list[Item], bool]:
    """Without the opt-in, one version tells all that matters."""
    most = {} if _OPTED_IN(reader.config) else {"MaxKeys": 1}
    reply = call_on(reader, bucket, "list_object_versions", **most)
    return [*reply.get("Versions", ()), *reply.get("DeleteMarkers", ())], bool(reply.get("IsTruncated"))


def _delete_versions(reader: Lookup, bucket: str, versions: list[dict[str, str]]) -> None:
    # A batch is XML, which cannot carry a control character.
    for version in (version for version in versions if min(version["Key"]) < " "):
        call_on(reader, bucket, "delete_object", **version)
    if batch := [version for version in versions if min(version["Key"]) >= " "]:
        reply = call_on(reader, bucket, "delete_objects", Delete={"Objects": batch, "Quiet": True})
        for failure in reply.get("Errors", ()):  # the call itself succeeds
            raise client_error("DeleteObjects", failure.get("Code"), failure.get("Message"))
