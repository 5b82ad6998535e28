import pytest

from eks_teardown.simulator.worlds import nightly
from tests.cli.conftest import cli, state_home  # noqa: F401
from tests.terraform.fake import FakeTerraform


@pytest.fixture
def untagged(sim):
    """A root that has never heard of us."""
    return nightly(sim, tags={"Stack": "aws-test-dev"})


@pytest.fixture
def terraform(tmp_path, monkeypatch):
    for name in ("TF_CLI_ARGS", "TF_CLI_ARGS_destroy"):
        monkeypatch.delenv(name, raising=False)
    with FakeTerraform(tmp_path / "bin") as fake:
        monkeypatch.setenv("PATH", f"{fake.folder}:/usr/bin:/bin")
        yield fake
