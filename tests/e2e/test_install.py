"""Installing from a wheel and from a git URL, and using the result far from the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.cdk.synthesis import OFFLINE, ROOT

pytestmark = pytest.mark.e2e
UV = Path(sys.executable).with_name("uv")
CONFIG = (
    'regions = ["us-gov-west-1"]\nclusters = ["aws-test-*"]\ncreate_trail = true\nnotify.emails = ["a@b.c"]'
)


class Home:
    """An empty folder, and an environment that holds nothing yet."""

    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv/bin"
        self.environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "VIRTUAL_"))
        } | OFFLINE
        folder.mkdir()
        self.run(UV, "venv", "--python", sys.executable, "venv")

    def run(self, *command, code=0, **environment):
        result = subprocess.run(
            command, cwd=self.folder, env=self.environment | environment, capture_output=True, text=True
        )
        assert result.returncode == code, result.stdout + result.stderr
        return result.stdout + result.stderr

    def install(self, url, extra=""):
        pins = ("--constraint", ROOT / "requirements/dev.txt")
        self.run(UV, "pip", "install", "--python", self.bin / "python", *pins, f"eks-teardown{extra} @ {url}")

    def command(self, *words, **options):
        return self.run(self.bin / "eks-teardown", *words, **options)


def source_in(folder, home):
    """A repository of what git would take from the checkout as it is now."""
    listed = home.run("git", "-C", ROOT, "ls-files", "--cached", "--others", "--exclude-standard")
    for name in (name for name in listed.splitlines() if (ROOT / name).is_file()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, folder / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for words in (("init",), ("add", "."), (*author, "commit", "--message", "All of it")):
        home.run("git", "-C", folder, *words)
    return folder


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_each_extra_works_outside_the_checkout(way, tmp_path, sim):
    home = Home(tmp_path / "home")
    source = source_in(tmp_path / "source", home)
    url = f"git+{source.as_uri()}"
    if way == "wheel":
        home.run(UV, "build", "--out-dir", "dist", source)  # by way of the source archive
        url = next((home.folder / "dist").glob("*.whl")).as_uri()

    home.install(url)
    installed = home.run(UV, "pip", "freeze", "--python", home.bin / "python")
    assert "boto3" in installed and not re.search("moto|cdk|powertools", installed)
    assert "demo extra" in home.command("demo", code=2)
    (home.folder / "teardown.toml").write_text(CONFIG)
    assert "cdk extra" in home.command("export", "stack", code=2)
    (home.folder / "teardown.toml").unlink()
    with sim.serve() as endpoint:
        here = {"AWS_ENDPOINT_URL": endpoint, "AWS_REGION": "us-east-1"}
        assert "0 clusters" in home.command("scan", "--region", "us-east-1", **here)
        assert "NOT FOUND" in home.command("plan", "ci-1", "--html", "page.html", **here)
        assert "There is no stack" in home.command("doctor", code=1, **here)
        assert "there is no stack" in home.command("status", code=2, **here)

    (home.folder / "teardown.toml").write_text(CONFIG)
    # Each extra must be enough by itself, so the two ways take them in opposite orders.
    for extra in ("demo", "cdk") if way == "wheel" else ("cdk", "demo"):
        home.install(url, f"[{extra}]")
        {"demo": use_the_demo, "cdk": use_the_construct}[extra](home)
        if (way, extra) == ("wheel", "cdk"):
            export(home)


def export(home):
    home.command("export", "stack")
    bundle, terraform, template = sorted((home.folder / "stack").iterdir())
    assert "aws_cloudformation_stack" in terraform.read_text() and "StartAt" in template.read_text()
    with ZipFile(bundle) as archive:
        assert {"admit.py", "config.json", "boto3/__init__.py"} <= set(archive.namelist())


def use_the_demo(home):
    assert "CLEAN" in home.command("demo")
    command = [home.bin / "eks-teardown", "demo", "--serve"]
    with subprocess.Popen(
        command, cwd=home.folder, env=home.environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            exports = next(line for line in server.stdout if line.startswith("export "))
            there = dict(pair.split("=") for pair in exports.split()[1:])
            (home.folder / "teardown.toml").write_text(CONFIG.replace("us-gov-west-1", "us-east-1"))
            assert "checks passed" in home.command("doctor", **there)
            assert "PLANNED" in home.command("start", "aws-test-dev-eks", "--wait", **there)
        finally:
            server.terminate()
            (home.folder / "teardown.toml").write_text(CONFIG)
    assert server.returncode == 0


def use_the_construct(home):
    """The manual's own example, moved to GovCloud."""
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/stack.md").read_text(), re.DOTALL)[1]
    (home.folder / "app.py").write_text(example.replace("us-east-1", "us-gov-west-1"))
    home.run(home.bin / "python", "app.py", CDK_OUTDIR="cdk.out")
    text = (home.folder / "cdk.out/eks-teardown.template.json").read_text()
    template = json.loads(text)
    roles = [one["Properties"] for one in template["Resources"].values() if one["Type"] == "AWS::IAM::Role"]
    assert roles and all("boundary" in str(role["PermissionsBoundary"]) and role["Tags"] for role in roles)
    assert "alerts" in str(template["Outputs"]["TopicArn"]) and "arn:aws:" not in text
    assert list((home.folder / "cdk.out").glob("asset.*/admit.py"))

    (home.folder / "wrong.py").write_text(example.replace('{"Team": "platform"}', '["Team"]'))
    # Reading CDK's own types would take minutes.
    (home.folder / "mypy.ini").write_text("[mypy]\n[mypy-aws_cdk.*,constructs.*]\nfollow_imports = skip")
    mypy = (sys.executable, "-m", "mypy", "--strict", "--python-executable", home.bin / "python")
    (error,) = re.findall(".*: error: .*", home.run(*mypy, "app.py", "wrong.py", code=1))
    assert error.startswith("wrong.py") and '"tags"' in error
