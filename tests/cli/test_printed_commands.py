"""A printed `aws` command goes where our own calls went."""

import pytest

from eks_teardown.cli.output import Output

LOCAL = "http://127.0.0.1:4566"
BOTH = "aws {}rds describe-db-instances && aws {}iam get-role"
FLAG = f"--endpoint-url {LOCAL} "


@pytest.mark.parametrize(
    ("variables", "file", "flags"),
    [
        ({}, "", ("", "")),
        ({"AWS_ENDPOINT_URL": LOCAL}, "", (FLAG, FLAG)),
        ({"AWS_ENDPOINT_URL": "http://me:secret@127.0.0.1:4566"}, "", (FLAG, FLAG)),
        ({"AWS_ENDPOINT_URL_RDS": LOCAL}, "", (FLAG, "")),
        ({}, f"[default]\nendpoint_url = {LOCAL}", (FLAG, FLAG)),
        ({"AWS_ENDPOINT_URL": LOCAL, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "true"}, "", ("", "")),
    ],
)
def test_a_custom_endpoint_is_spelled_out(variables, file, flags, monkeypatch, tmp_path):
    (tmp_path / "config").write_text(file)
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    for name, value in {"AWS_CONFIG_FILE": str(tmp_path / "config"), **variables}.items():
        monkeypatch.setenv(name, value)

    assert Output(as_json=False).flagged(BOTH.format("", "")) == BOTH.format(*flags)
