"""The bucket of inventories and reports."""

from aws_cdk import Duration, RemovalPolicy
from aws_cdk import aws_s3 as s3
from constructs import Construct

from eks_teardown.cdk.nag import accept
from eks_teardown.permissions.documents import Statement, statement

INVENTORIES = "inventories/"
REPORTS = "reports/"
NOTICES = "notices/"
_DAYS_KEPT = {INVENTORIES: 90, REPORTS: 400, NOTICES: 400}


def private_bucket(
    scope: Construct, *, removal_policy: RemovalPolicy, lifecycle_rules: list[s3.LifecycleRule]
) -> s3.Bucket:
    return s3.Bucket(
        scope,
        "Bucket",
        block_public_access=s3.BlockPublicAccess.BLOCK_ALL,
        encryption=s3.BucketEncryption.S3_MANAGED,
        enforce_ssl=True,
        removal_policy=removal_policy,
        lifecycle_rules=lifecycle_rules,
    )


class Storage(Construct):
    def __init__(self, scope: Construct) -> None:
        super().__init__(scope, "Storage")
        self.bucket = private_bucket(
            self,
            # The reports are the only record of what was deleted, so they outlive the stack.
            removal_policy=RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
            lifecycle_rules=[
                s3.LifecycleRule(prefix=prefix, expiration=Duration.days(days))
                for prefix, days in _DAYS_KEPT.items()
            ],
        )
        accept(
            self.bucket,
            "S1",
            "Access logs would need a second bucket that outlives the stack, for no secret.",
        )

    def use_of(self, *prefixes: str) -> list[Statement]:
        objects = (self.bucket.arn_for_objects(f"{prefix}*") for prefix in prefixes)
        return [
            # Without this, S3 answers "denied" for a key that is merely absent.
            statement("Allow", ["s3:ListBucket"], [self.bucket.bucket_arn]),
            *(statement("Allow", ["s3:GetObject", "s3:PutObject"], [arn]) for arn in objects),
        ]
