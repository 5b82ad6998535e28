"""The bundle as a CDK asset."""

from pathlib import Path
from typing import Any

import jsii
from aws_cdk import BundlingOptions, DockerImage, ILocalBundling
from aws_cdk import aws_lambda as lambda_

from eks_teardown.cdk.bundle import Bundle
from eks_teardown.config import Config
from eks_teardown.deployed.assets import lambdas_dir


@jsii.implements(ILocalBundling)
class _Copying:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle

    def try_bundle(self, output_dir: str, *_args: Any, **_options: Any) -> bool:
        self._bundle.write(Path(output_dir))
        return True


def code_for(config: Config) -> lambda_.Code:
    """With a hash of our own, CDK copies nothing while `cdk.out` still has this very bundle."""
    bundle = Bundle(config)
    # CDK insists on an image, and never runs it once the local step has succeeded.
    bundling = BundlingOptions(image=DockerImage.from_registry("unused"), local=_Copying(bundle))
    return lambda_.Code.from_asset(str(lambdas_dir()), asset_hash=bundle.fingerprint, bundling=bundling)
