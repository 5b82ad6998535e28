"""The program behind `export`. It reads the settings on stdin, and writes the template and the bundle."""

import json
import sys
from pathlib import Path

from aws_cdk import App, Aws, BootstraplessSynthesizer, CfnOutput, CfnParameter, Stack
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_s3 as s3

from eks_teardown import deployment
from eks_teardown.cdk.bundle import Bundle
from eks_teardown.cdk.teardown import EksTeardown
from eks_teardown.config import Config
from eks_teardown.documents.serial import from_data
from eks_teardown.errors import BadInput
from eks_teardown.export.names import METADATA, TEMPLATE, bundle_name
from eks_teardown.model import Outcome


class _FromABucket(EksTeardown):
    """Takes its code from the deployer's own bucket, in place of the one that CDK's bootstrap makes."""

    def _code(self) -> lambda_.Code:
        stack, name = Stack.of(self), bundle_name(Bundle(self.config).fingerprint)
        prefix = CfnParameter(
            stack,
            "BundleBucketPrefix",
            description="The bundle is in the bucket PREFIX-REGION, so that one value serves every region.",
            allowed_pattern="[a-z0-9][a-z0-9.-]*",
        )
        key = CfnParameter(
            stack,
            "BundleKey",
            description="The bundle holds the settings, so only the one exported with this template fits.",
            default=name,
            allowed_values=[name],
        )
        bucket = s3.Bucket.from_bucket_name(stack, "Bundles", f"{prefix.value_as_string}-{Aws.REGION}")
        return lambda_.Code.from_bucket(bucket, key.value_as_string)


def write(config: Config, folder: Path) -> None:
    app = App(outdir=str(folder / "cdk.out"), analytics_reporting=False)
    stack = Stack(
        app, deployment.STACK_NAME, description=deployment.DESCRIPTION, synthesizer=BootstraplessSynthesizer()
    )
    _FromABucket(stack, deployment.CONSTRUCT_ID, config=config)
    CfnOutput(stack, deployment.EXPORTED_OUTPUT, value="true")
    stack.add_metadata(METADATA, {"Regions": list(config.regions)})
    Path(app.synth().get_stack_by_name(stack.stack_name).template_full_path).replace(folder / TEMPLATE)
    bundle = Bundle(config)
    bundle.write_zip(folder / bundle_name(bundle.fingerprint))


if __name__ == "__main__":
    try:
        write(from_data(json.load(sys.stdin), Config), Path(sys.argv[1]))
    except BadInput as error:
        print(error)
        sys.exit(Outcome.BAD_INPUT.exit_code)
