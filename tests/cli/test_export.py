"""What `export` does to a folder. tests/cdk/test_exported_template.py has what CDK puts in the files."""

import errno
import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from eks_teardown.deployment import digest_of
from eks_teardown.export import synthesis, write
from eks_teardown.export.names import METADATA, bundle_name

CONFIG = 'regions = ["us-east-1", "eu-west-1"]\nclusters = ["aws-test-*"]\n'
STACK = Path("stack")
THE_USERS = {
    "terraform.tfstate": b"{}",
    ".terraform.lock.hcl": b"provider",
    ".terraform/terraform.tfstate": b"{}",
    "backend.tf": b"terraform {}",
    "bundle-mine.zip": b"PK",
}


@pytest.fixture(autouse=True)
def settings(state_home):
    Path("teardown.toml").write_text(CONFIG)


@pytest.fixture
def without_cdk(monkeypatch, tmp_path_factory):
    """CDK takes seconds, so two small files stand for its work."""

    @contextmanager
    def synthesized(config):
        built = tmp_path_factory.mktemp("built")
        (built / "template.json").write_text(json.dumps({"Metadata": {METADATA: config.mode}}))
        (built / bundle_name(digest_of(config).ljust(16, "0"))).write_text(config.mode)
        yield built

    monkeypatch.setattr(write, "synthesized", synthesized)


def contents(folder=STACK):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def put(files):
    for name, body in files.items():
        (STACK / name).parent.mkdir(parents=True, exist_ok=True)
        (STACK / name).write_bytes(body)


def set_finish():
    Path("teardown.toml").write_text(f'mode = "finish"\n{CONFIG}')


def assert_refused(cli, words, folder="stack"):
    before = sorted(Path().rglob("*")), contents(Path())
    result = cli("export", folder)
    assert result.code == 2 and words in " ".join(result.err.split()) and not result.out
    assert (sorted(Path().rglob("*")), contents(Path())) == before


def test_it_calls_no_aws_and_next_can_be_pasted(cli, sim, without_cdk):
    Path("teardown.toml").rename("our settings.toml")
    result = cli("export", "infra/our stack", "--config", "our settings.toml")
    assert (result.code, list(sim.calls)) == (0, [])
    assert "terraform -chdir='infra/our stack' apply" in result.out
    assert "eks-teardown doctor --config 'our settings.toml'" in result.out
    assert [Path(name).suffix for name in sorted(contents(Path("infra/our stack")))] == [
        ".zip",
        ".tf",
        ".json",
    ]


def test_a_second_export_replaces_the_template_and_the_bundle_alone(cli, without_cdk):
    STACK.mkdir()
    cli("export", "stack")
    first = contents()
    put(THE_USERS)
    set_finish()

    result = cli("export", "stack")

    now = contents()
    assert result.code == 0 and "differs" not in result.out
    assert now.items() >= THE_USERS.items() and now["main.tf"] == first["main.tf"]
    (bundle,) = now.keys() - first.keys() - THE_USERS.keys()
    assert len(now) == 3 + len(THE_USERS) and now[bundle] == b"finish" and b"finish" in now["template.json"]


def test_an_edited_main_tf_is_kept_and_a_removed_one_comes_back(cli, without_cdk):
    cli("export", "stack")
    ours = contents()["main.tf"]
    put({"main.tf": b'terraform {\n  backend "s3" {}\n}\n'})
    assert "differs" in cli("export", "stack").out and b"backend" in contents()["main.tf"]

    (STACK / "main.tf").unlink()
    assert cli("export", "stack").code == 0 and contents()["main.tf"] == ours


def test_a_clone_that_has_only_the_terraform_files_is_filled_in(cli, without_cdk):
    cli("export", "elsewhere")
    on_windows = b"\xef\xbb\xbf" + Path("elsewhere/main.tf").read_bytes().replace(b"\n", b"\r\n")
    put({"main.tf": on_windows, "backend.tf": b""})

    result = cli("export", "stack")

    assert result.code == 0 and "differs" not in result.out and "template.json" in contents()


@pytest.mark.parametrize(
    "files",
    [
        {"notes.txt": b""},
        {"main.tf": b'resource "aws_vpc" "this" {}'},
        {"terraform.tfstate": b"{}"},
        {"template.json": b'{"Metadata": {}}'},
        {"template.json": b"[]"},
    ],
)
def test_a_folder_with_other_files_is_refused(cli, files):
    put(files)
    assert_refused(cli, f"holds other files ('{next(iter(files))}'")


def test_a_damaged_template_is_named_and_the_folder_with_the_state_stays_the_one_to_use(cli):
    put({"template.json": b"\xff", "main.tf": b"# Written by `eks-teardown export`"})
    assert_refused(cli, "Move that file away, and export to this folder again")


@pytest.mark.parametrize(
    ("folder", "words"),
    [("", "empty"), ("teardown.toml", "Not a directory"), ("teardown.toml/stack", "Not a directory")],
)
def test_what_cannot_be_a_folder_is_refused(cli, without_cdk, folder, words):
    assert_refused(cli, words, folder)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('clusters = ["ci-*"]', "regions: it is missing"),
        ('regions = ["us-east-1"]', "clusters: it is missing"),
        (CONFIG.replace("eu-west-1", "cn-north-1"), "us-east-1 and cn-north-1 are in different partitions"),
        (CONFIG.replace("eu-west-1", "zz-west-1"), "no region zz-west-1"),
    ],
)
def test_settings_that_cannot_be_deployed_are_refused(cli, config, words):
    Path("teardown.toml").write_text(config)
    assert_refused(cli, words)


def test_no_node_and_no_extra_are_each_named(cli, monkeypatch):
    monkeypatch.setenv("PATH", str(Path.cwd()))
    assert_refused(cli, "needs Node.js")
    monkeypatch.setattr(synthesis, "find_spec", lambda _name: None)
    assert_refused(cli, "needs the cdk extra")


def test_a_node_that_fails_is_named(cli, monkeypatch):
    Path("node").write_text("#!/bin/sh\necho 'GLIBC_2.28 not found' >&2\nexit 1\n")
    Path("node").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()))
    assert_refused(cli, "GLIBC_2.28 not found")


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("suffix", [".zip", ".json"])
def test_a_full_disk_leaves_what_was_there(cli, without_cdk, monkeypatch, is_first, suffix):
    if not is_first:
        cli("export", "new/stack")
        set_finish()
    copy = shutil.copyfile

    def fill_the_disk(source, target):
        copy(source, target)
        if source.suffix == suffix:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", fill_the_disk)
    assert_refused(cli, "No space left", "new/stack")
