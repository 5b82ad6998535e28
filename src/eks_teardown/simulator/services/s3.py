"""Buckets. moto holds them and their objects; here are their names, owners and tags, and quick emptying."""

from collections.abc import Iterator
from datetime import UTC
from itertools import dropwhile, islice
from typing import Any
from urllib.parse import quote

from .. import moto_services
from ..cloud import ACCOUNT, GLOBAL, Json, Region, Thing
from ..deleting import removes
from ..errors import AwsError
from .registry import amends, drop_tags, guards, tag_dict, tag_list

s3 = amends("s3")
BUCKET = "s3:bucket"
FIRST_REGION = "us-east-1"
KEYS_AT_ONCE = 1000
_SETTINGS = ("Policy", "Tagging", "Configuration", "OwnershipControls")  # how their parameters end


def _backend() -> Any:
    return moto_services.backend("s3", "aws")


def held(bucket: Thing) -> Any:
    return _backend().get_bucket(bucket.id)


def _all(aws: Region) -> list[Thing]:
    return [bucket for region in aws.cloud.regions.values() for bucket in region.all(BUCKET)]


def _find(aws: Region, name: str | None) -> Thing | None:
    return next(filter(None, (region.find(BUCKET, name) for region in aws.cloud.regions.values())), None)


def _bucket(aws: Region, params: Json) -> Thing:
    if bucket := _find(aws, params.get("Bucket") or params["ResourceArn"].rpartition(":")[2]):
        return bucket
    raise AwsError("NoSuchBucket", "The specified bucket does not exist", 404)


def _is_ours(bucket: Thing) -> bool:
    return bool(bucket.notes["account"] == ACCOUNT)


@guards("s3")
def _before_any_call(aws: Region, params: Json) -> None:
    bucket, expected = _find(aws, params.get("Bucket")), params.get("ExpectedBucketOwner")
    if bucket and expected and bucket.notes["account"] != expected:
        raise AwsError("AccessDenied", "Access Denied", 403)
    is_for_more = "Key" in params or "CreateBucketConfiguration" in params
    if bucket and not is_for_more and any(name.endswith(_SETTINGS) for name in params):
        bucket.memory["changed"] = aws.now()


def _creation_date(aws: Region, bucket: Thing) -> Any:
    """Any endpoint but the first region's gives the last change of a setting (aws/aws-cli#3597)."""
    moved = bucket.memory.get("changed") if aws.name != FIRST_REGION else None
    return moved or held(bucket).creation_date


def add_bucket(aws: Region, name: str, tags: dict[str, str], account: str = ACCOUNT) -> Thing:
    """Another account's bucket is in no region of ours, and admits everyone."""
    _backend().create_bucket(name, aws.name).creation_date = aws.now()
    place = aws if account == ACCOUNT else aws.cloud.region(GLOBAL)
    bucket = place.add(BUCKET, name, f"arn:aws:s3:::{name}", {"Name": name}, tags, account=account)
    # The deployed stack writes its reports all the time, to a bucket with neither a builder nor tags.
    bucket.contents = lambda: _contents(held(bucket)) if bucket.owner or bucket.tags else {}
    return bucket


def _contents(stored: Any) -> Json:
    rule = (stored.encryption or {}).get("Rule", {}).get("ApplyServerSideEncryptionByDefault", {})
    return {
        "versions": sum(map(len, dict.values(stored.keys))),
        "locked": stored.object_lock_enabled,
        "key": rule.get("KMSMasterKeyID"),
    }


def _refuse_wrong_place(aws: Region, name: str, constraint: str | None) -> None:
    if constraint == FIRST_REGION:
        raise AwsError("InvalidLocationConstraint", "The specified location-constraint is not valid")
    if aws.name not in (FIRST_REGION, constraint):
        message = f"The {constraint or 'unspecified'} location constraint is incompatible with this endpoint."
        raise AwsError("IllegalLocationConstraintException", message)
    for region in aws.cloud.regions.values():
        last = region.departed.get((BUCKET, name)) if region.name != (constraint or FIRST_REGION) else None
        if last and aws.seconds_since_gone(last) < aws.durations.bucket_name_bar_elsewhere:
            raise AwsError("OperationAborted", "A conflicting conditional operation is in progress.", 409)


@s3
def create_bucket(aws: Region, params: Json) -> Json:
    name, wishes = params["Bucket"], params.get("CreateBucketConfiguration", {})
    place = aws.cloud.region(wishes.get("LocationConstraint") or FIRST_REGION)
    bucket = _find(aws, name)
    if bucket is None:
        _refuse_wrong_place(aws, name, wishes.get("LocationConstraint"))
        stored = held(add_bucket(place, name, tag_dict(wishes.get("Tags"))))
        if params.get("ObjectLockEnabledForBucket"):
            stored.object_lock_enabled, stored.versioning_status = True, "Enabled"
        stored.ownership_rule = params.get("ObjectOwnership")
    elif not _is_ours(bucket):
        raise AwsError("BucketAlreadyExists", "The requested bucket name is not available.", 409)
    elif bucket.region == place.name == FIRST_REGION:
        place.adopt(bucket)  # Only there does S3 answer a duplicate with success.
    else:
        message = "Your previous request to create the named bucket succeeded and you already own it."
        raise AwsError("BucketAlreadyOwnedByYou", message, 409)
    return {"Location": f"/{name}"}


@s3
def list_buckets(aws: Region, params: Json) -> Json:
    # S3 tells each bucket's region only if the request has some parameter.
    rows = [
        {
            "Name": one.id,
            "CreationDate": _creation_date(aws, one),
            "BucketRegion": one.region if params else None,
        }
        for one in sorted(filter(_is_ours, _all(aws)), key=lambda bucket: bucket.id)
        if one.id.startswith(params.get("Prefix", "")) and params.get("BucketRegion") in (None, one.region)
    ]
    return {"Buckets": rows, "Owner": {"ID": ACCOUNT}, "Prefix": params.get("Prefix")}


@s3
def get_bucket_tagging(aws: Region, params: Json) -> Json:
    if tags := _bucket(aws, params).tags:
        return {"TagSet": tag_list(tags)}
    raise AwsError("NoSuchTagSet", "The TagSet does not exist", 404)


@amends("s3", "put_bucket_tagging", "delete_bucket_tagging")
def replace_tags(aws: Region, params: Json) -> None:
    tags = _bucket(aws, params).tags
    tags.clear()
    tags.update(tag_dict(params.get("Tagging", {}).get("TagSet")))


@amends("s3control")
def list_tags_for_resource(aws: Region, params: Json) -> Json:
    return {"Tags": tag_list(_bucket(aws, params).tags)}


@amends("s3control", "tag_resource", "untag_resource")
def change_tags(aws: Region, params: Json) -> None:
    tags = _bucket(aws, params).tags
    tags.update(tag_dict(params.get("Tags")))
    drop_tags(tags, params.get("TagKeys", []))


def _versions(stored: Any, params: Json) -> Iterator[tuple[Any, bool]]:
    """By key and then newest first, from the markers on, each with whether it is the latest."""
    prefix, after_key, after_id = (
        params.get(name, "") for name in ("Prefix", "KeyMarker", "VersionIdMarker")
    )
    for key in sorted(key for key in dict.keys(stored.keys) if key >= after_key and key.startswith(prefix)):
        versions = stored.keys.getlist(key)[::-1]
        latest = versions[0]
        if key == after_key and (not after_id or any(one.version_id == after_id for one in versions)):
            versions = list(dropwhile(lambda one: one.version_id != after_id, versions))[1:]
        yield from ((version, version is latest) for version in versions)


@s3
def list_object_versions(aws: Region, params: Json) -> Json:
    """moto copies every version for each page, which makes emptying a large bucket quadratic."""
    bucket, most = _bucket(aws, params), min(params.get("MaxKeys", KEYS_AT_ONCE), KEYS_AT_ONCE)
    if params.get("Delimiter"):
        raise AwsError("NotSimulated", "The simulator lists versions only without a delimiter.")
    found = list(islice(_versions(held(bucket), params), most + 1))
    page: Json = {"Name": bucket.id, "MaxKeys": most, "IsTruncated": len(found) > most}
    page["EncodingType"] = params.get("EncodingType")
    for version, is_latest in found[:most]:
        key = quote(version.name) if page["EncodingType"] else version.name
        row = {"Key": key, "VersionId": version.version_id, "IsLatest": is_latest}
        row["LastModified"] = version.last_modified.replace(tzinfo=UTC, microsecond=0)
        if hasattr(version, "size"):
            page.setdefault("Versions", []).append(
                {**row, "Size": version.size, "StorageClass": version.storage_class}
            )
        else:
            page.setdefault("DeleteMarkers", []).append(row)
        if page["IsTruncated"]:
            page |= {"NextKeyMarker": key, "NextVersionIdMarker": version.version_id}
    return page


def _delete_version(stored: Any, key: str, id: str, *, bypass: bool) -> bool:
    """False if a lock holds it. A version that is not there counts as deleted."""
    versions = stored.keys.getlist(key, [])
    if any(one.version_id == id and hasattr(one, "is_locked") and one.is_locked(bypass) for one in versions):
        return False
    stored.keys.setlist(key, [one for one in versions if one.version_id != id])
    if not stored.keys.getlist(key):
        stored.keys.pop(key)
    return True


@s3
def delete_objects(aws: Region, params: Json) -> Json:
    stored, wanted = held(_bucket(aws, params)), params["Delete"].get("Objects", [])
    if not 0 < len(wanted) <= KEYS_AT_ONCE:
        raise AwsError("MalformedXML", "The XML you provided was not well-formed or did not validate.")
    deleted, errors, bypass = [], [], params.get("BypassGovernanceRetention", False)
    for one in wanted:
        if "VersionId" not in one:
            _backend().delete_object(stored.name, one["Key"])
        elif not _delete_version(stored, one["Key"], one["VersionId"], bypass=bypass):
            errors.append({**one, "Code": "AccessDenied", "Message": "Object protected by object lock."})
            continue
        deleted.append(one)
    return {"Deleted": None if params["Delete"].get("Quiet") else deleted or None, "Errors": errors or None}


@s3
def delete_bucket(aws: Region, params: Json) -> None:
    bucket = _bucket(aws, params)
    if _backend().delete_bucket(bucket.id) is None:
        raise AwsError("BucketNotEmpty", "The bucket you tried to delete is not empty", 409)
    aws.cloud.region(bucket.region).remove(bucket)


@removes(BUCKET)
def _remove(client: Any, bucket: Thing) -> None:
    """As `force_destroy` does, except that it lifts no lock."""
    while True:
        page = client.list_object_versions(Bucket=bucket.id)
        rows = page.get("Versions", []) + page.get("DeleteMarkers", [])
        versions = [{"Key": row["Key"], "VersionId": row["VersionId"]} for row in rows]
        if not versions or client.delete_objects(Bucket=bucket.id, Delete={"Objects": versions}).get(
            "Errors"
        ):
            break
    client.delete_bucket(Bucket=bucket.id)
