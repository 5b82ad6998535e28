"""A Terraform root in a folder of its own, as one night's CI job has it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / ".tools" / "terraform"
NIGHTLY = Path(__file__).with_name("nightly")
PATIENCE = 600


def environment(endpoint, caller):
    """Nothing of the developer's own settings gets in. The simulator logs calls under the access key."""
    assert endpoint.startswith("http://127.0.0.1:")
    return {
        **{name: os.environ[name] for name in ("PATH", "PYTHONPATH", "TMPDIR") if name in os.environ},
        "AWS_ACCESS_KEY_ID": caller,
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "CHECKPOINT_DISABLE": "1",
    }


class Terraform:
    """Starts from empty state. `env` also suits a wrapper that runs `program` itself."""

    def __init__(
        self, folder, endpoint, *, root=NIGHTLY, program=TOOLS / "bin" / "terraform", caller="ci", **variables
    ):
        assert program.exists(), f"{program} is missing: run `make e2e`"
        self.folder, self.program = folder, program
        shutil.copytree(root, folder)
        (folder / "terraform.tfvars.json").write_text(json.dumps(variables))
        settings = folder / "offline.tfrc"
        mirror = json.dumps(str(TOOLS / "plugins"))
        settings.write_text(f"provider_installation {{\n  filesystem_mirror {{ path = {mirror} }}\n}}\n")
        self.env = environment(endpoint, caller) | {
            "HOME": str(folder),
            "TF_CLI_CONFIG_FILE": str(settings),
            "TF_INPUT": "0",
            # The provider puts the account's id before S3 Control's host name, which then names no host.
            "HTTP_PROXY": endpoint,
        }
        self.succeed("init")

    def run(self, command, *arguments):
        """Errors are in `stdout` too."""
        approval = ["-auto-approve"] if command in ("apply", "destroy") else []
        return subprocess.run(
            [self.program, command, "-no-color", *approval, *arguments],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE,
        )

    def succeed(self, command, *arguments):
        result = self.run(command, *arguments)
        assert result.returncode == 0, result.stdout[-4000:]
        return result.stdout

    def fail(self, command, *arguments):
        """Returns the errors, unwrapped."""
        result = self.run(command, *arguments)
        assert result.returncode == 1, result.stdout[-4000:]
        return " ".join(result.stdout.partition("Error:")[2].split())

    @property
    def state_file(self):
        return self.folder / "terraform.tfstate"

    def managed(self, kind=None):
        """The attributes of each managed resource in the state. `kind` is a type, or `type.name`."""
        return [
            instance["attributes"]
            for resource in json.loads(self.state_file.read_text())["resources"]
            if resource["mode"] == "managed"
            if kind in (None, resource["type"], f"{resource['type']}.{resource['name']}")
            for instance in resource["instances"]
        ]
