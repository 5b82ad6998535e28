import os

from eks_teardown.cdk import bundle
from eks_teardown.config import Config


def test_lambda_can_read_a_bundle_that_was_made_under_a_strict_umask(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "_dependencies", lambda: {"six": bundle.metadata.distribution("six")})
    before = os.umask(0o077)
    try:
        bundle.Bundle(Config()).write(tmp_path)
    finally:
        os.umask(before)

    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in (tmp_path, *tmp_path.rglob("*"))}
    assert modes == {(True, 0o755), (False, 0o644)}
