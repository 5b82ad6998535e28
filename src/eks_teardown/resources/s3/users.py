"""Who may point at a bucket. Once it has gone, a stranger can take its name, and with it their traffic."""

from collections.abc import Iterable
from functools import partial

from eks_teardown.config import Config
from eks_teardown.model import DataClass, Resource, User, ref
from eks_teardown.resources.kind import Fence, Grant, Item, Reverse, reverse
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import BUCKET
from eks_teardown.resources.resource_policy import PUBLIC, admitted_by, admitted_unnamed
from eks_teardown.resources.s3.calls import NAMED, call_on, setting_of


def _only_if_empty(config: Config) -> bool:
    """Nobody has opted buckets in, so a mere hint of a user keeps one."""
    return not config.deletes(DataClass.BUCKETS)


def _admitted(reader: Lookup, bucket: Resource) -> Iterable[User]:
    policy = setting_of(reader, bucket.id, "get_bucket_policy", "NoSuchBucketPolicy").get("Policy")
    yield from admitted_by(policy, reader)
    if _only_if_empty(reader.config):
        yield from admitted_unnamed(policy, reader)


def _granted(reader: Lookup, bucket: Resource) -> Iterable[User]:
    """Older roots let in access logs, CloudFront and other accounts by the ACL."""
    acl = call_on(reader, bucket.id, "get_bucket_acl")
    for grantee in (grant["Grantee"] for grant in acl.get("Grants", ())):
        if grantee.get("ID") != acl["Owner"]["ID"]:
            name = grantee.get("ID") or grantee.get("URI", "").rpartition("/")[2]
            yield User(ref("grantee", name), "its ACL lets in")


def _visitors(reader: Lookup, bucket: Resource) -> Iterable[User]:
    """A website that only redirects is always empty."""
    if setting_of(reader, bucket.id, "get_bucket_website", "NoSuchWebsiteConfiguration"):
        yield User(PUBLIC, "it serves as a website")


@reverse("s3:GetBucketVersioning", "s3:GetReplicationConfiguration", when=_only_if_empty)
def _replicating(reader: Lookup, bucket: Resource) -> Iterable[User]:
    """Only the source knows of a replication, and both ends must keep versions."""
    if call_on(reader, bucket.id, "get_bucket_versioning").get("Status") != "Enabled":
        return
    listed = reader.items("s3", "list_buckets", "Buckets", PaginationConfig={"PageSize": 1000})
    for item in listed:
        rules = reader.once(f"replication of {item['Name']}", partial(_replication_of, reader, item["Name"]))
        if any(rule["Destination"]["Bucket"] == bucket.arn for rule in rules):
            # One in another region is in no survey, and would pass for gone.
            is_here = item.get("BucketRegion") == reader.aws.place.region
            yield User(ref(BUCKET if is_here else "bucket", item["Name"]), "replicates to it")


def _replication_of(reader: Lookup, bucket: str) -> list[Item]:
    unset = ("ReplicationConfigurationNotFoundError", "NoSuchBucket")
    reply = setting_of(reader, bucket, "get_bucket_replication", *unset)
    return list(reply.get("ReplicationConfiguration", {}).get("Rules", ()))


QUESTIONS = (
    Reverse(Grant(("s3:GetBucketPolicy",), NAMED, Fence.BUCKET), _admitted),
    Reverse(Grant(("s3:GetBucketAcl",), NAMED, Fence.BUCKET, when=_only_if_empty), _granted),
    Reverse(Grant(("s3:GetBucketWebsite",), NAMED, Fence.BUCKET, when=_only_if_empty), _visitors),
    _replicating,
)
