"""A trail, for an account that has none: without one, CloudTrail tells EventBridge of no call."""

from aws_cdk import Duration, RemovalPolicy
from aws_cdk import aws_cloudtrail as cloudtrail
from aws_cdk import aws_s3 as s3
from constructs import Construct

from eks_teardown.cdk.nag import accept
from eks_teardown.cdk.storage import private_bucket


class Trail(Construct):
    def __init__(self, scope: Construct) -> None:
        super().__init__(scope, "Trail")
        bucket = private_bucket(
            self,
            # CloudFormation cannot delete a bucket that holds anything. This one empties itself.
            removal_policy=RemovalPolicy.RETAIN,
            lifecycle_rules=[s3.LifecycleRule(expiration=Duration.days(30))],
        )
        accept(bucket, "S1", "Nothing reads these files: the trail exists for its events.")
        cloudtrail.Trail(
            self,
            "Trail",
            bucket=bucket,
            is_multi_region_trail=False,
            include_global_service_events=False,
            management_events=cloudtrail.ReadWriteType.WRITE_ONLY,
        )
