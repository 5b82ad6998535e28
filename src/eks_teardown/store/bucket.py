"""Records in the deployed stack's bucket."""

from eks_teardown.aws.calls import Aws, unless_gone


class BucketBlobs:
    def __init__(self, aws: Aws, bucket: str) -> None:
        self.aws = aws
        self.bucket = bucket

    def get(self, key: str) -> bytes | None:
        with unless_gone():
            return bytes(self.aws.call("s3", "get_object", Bucket=self.bucket, Key=key)["Body"].read())
        return None

    def put(self, key: str, body: bytes) -> None:
        self.aws.call("s3", "put_object", Bucket=self.bucket, Key=key, Body=body)
