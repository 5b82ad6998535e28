"""Running the construct, in a process of its own: CDK is loud, and a broken Node.js takes its caller down."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from eks_teardown.config import Config
from eks_teardown.documents.serial import to_data
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome

_CDK_EXTRA = ("aws_cdk", "aws_lambda_powertools", "constructs", "packaging")
_LAST_LINES = 5


def require_tools() -> None:
    """Name all that is missing at once."""
    missing = []
    if not all(map(find_spec, _CDK_EXTRA)):
        missing.append(
            "It needs the cdk extra. In a checkout, run `pip install '.[cdk]'`; "
            "or add [cdk] to the wheel or git URL that you installed."
        )
    if not shutil.which(os.environ.get("JSII_NODE", "node")):
        missing.append(
            "It needs Node.js to build the template, and `node` was not found. Install it from nodejs.org. "
            "Deploying the result needs none."
        )
    if missing:
        raise BadInput(f"export: nothing was written. {' '.join(missing)}")


@contextmanager
def synthesized(config: Config) -> Iterator[Path]:
    """Give a scratch folder that holds the template and the bundle."""
    # Another CDK app's context, such as its feature flags, would change our template.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CDK_")}
    with TemporaryDirectory(prefix="eks-teardown-") as scratch:
        result = subprocess.run(
            [sys.executable, "-P", "-m", "eks_teardown.cdk.exported", scratch],
            input=json.dumps(to_data(config)),
            env=environment | {"CDK_VALIDATION": "false"},  # it takes most of the time, and only warns
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if result.returncode == Outcome.BAD_INPUT.exit_code and result.stdout:
            raise BadInput(result.stdout.strip())
        if result.returncode:
            raise BadInput(
                "export: nothing was written, as CDK could not build the template. Check that "
                f"`node --version` gives a supported release. CDK's last words: {_last_words(result.stderr)}"
            )
        yield Path(scratch)


def _last_words(log: str) -> str:
    """Leave out the frames of a traceback, which are indented."""
    lines = [line for line in log.splitlines() if line.strip() and not line.startswith((" ", "Traceback"))]
    return " ".join(lines[-_LAST_LINES:]) or "none."
