"""`--state` or `--plan`: its bytes, from a file, stdin or S3."""

import sys
from functools import partial

from eks_teardown.aws.calls import AWS_ERRORS, CLIENT_CONFIG, explain
from eks_teardown.cli.connection import guard_for
from eks_teardown.cli.inputs import read_bytes
from eks_teardown.cli.outside import Outside
from eks_teardown.errors import BadInput, quoted
from eks_teardown.terraform.document import MAX_BYTES
from eks_teardown.values.names import parse_region

_PRINTED_BY = {"--state": "state pull", "--plan": "show -json tfplan"}


def fetch_state(
    source: str, outside: Outside, profile: str | None, region: str | None, flag: str = "--state"
) -> bytes:
    if not source.strip():
        raise BadInput(f"{flag}: the file's name is empty.")
    if source.startswith("s3://"):
        return _from_s3(source, outside, profile, region, flag)
    if source == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise BadInput(
            f"{flag}: nothing is piped in. Try `terraform {_PRINTED_BY[flag]} | eks-teardown ...`."
        )
    try:
        return read_bytes(source, MAX_BYTES)
    except OSError as error:
        raise BadInput(f"{flag}: cannot read {quoted(source)}: {error.strerror}.") from None


def _from_s3(url: str, outside: Outside, profile: str | None, region: str | None, flag: str) -> bytes:
    bucket, _, key = url.removeprefix("s3://").partition("/")
    if not (bucket and key):
        raise BadInput(f"{flag}: {quoted(url)} needs a bucket and a key, as in s3://BUCKET/KEY.")
    region = None if region is None else parse_region(region, "--region")
    try:
        # The bucket's region need not be the cluster's: botocore follows S3's redirect.
        s3 = outside.open_session(profile).client("s3", region_name=region, config=CLIENT_CONFIG)
        send = partial(s3.get_object, Bucket=bucket, Key=key)
        return bytes(guard_for(outside)("s3 get-object", region or "S3", send)["Body"].read(MAX_BYTES + 1))
    except (*AWS_ERRORS, ValueError) as error:
        raise BadInput(f"{flag}: cannot read {quoted(url)}: {explain(error).rstrip('.')}.") from None
