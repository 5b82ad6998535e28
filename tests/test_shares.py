import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.shares import read_share, share_of

ROOT = Path(__file__).parents[1]
DATE = "2026-03-01T00:00:00Z"


def test_each_test_is_in_exactly_one_share_whatever_the_order():
    names = [f"test_{number}" for number in range(23)]
    shares = [share_of(names, number, 4) for number in (1, 2, 3, 4)]
    assert sorted(name for share in shares for name in share) == sorted(names)
    assert [len(share) for share in shares] == [6, 6, 6, 5]
    assert share_of(reversed(names), 2, 4) == shares[1]


@pytest.mark.parametrize("text", ["", "2", "0/4", "5/4", "1/0", "-1/4", "a/b"])
def test_what_is_no_share_is_refused(text):
    with pytest.raises(pytest.UsageError, match="is no share"):
        read_share(text)


@pytest.mark.soak
def test_the_shares_of_a_selection_make_up_all_of_it():
    def collected(*more):
        command = [sys.executable, "-m", "pytest", "-q", "--co", "-m", "soak", "tests/proof/test_sweeps.py"]
        lines = subprocess.check_output([*command, *more], cwd=ROOT, text=True).splitlines()
        return [line for line in lines if "::" in line]

    first, second = collected("--share", "1/2"), collected("--share", "2/2")
    assert first and second and sorted(first + second) == sorted(collected())


def run_in(folder, *command):
    settings = {"PATH": os.environ["PATH"], "GIT_CEILING_DIRECTORIES": str(folder.parent)}
    for role in ("AUTHOR", "COMMITTER"):
        settings |= {f"GIT_{role}_NAME": "a", f"GIT_{role}_EMAIL": "a@example.com", f"GIT_{role}_DATE": DATE}
    return subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True, check=True)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_commit_always_gets_the_same_share_and_commits_reach_every_share(tmp_path):
    run_in(tmp_path, "git", "init", "--object-format=sha1")
    shares = []
    for number in range(16):
        run_in(tmp_path, "git", "commit", "--allow-empty", "-m", str(number))
        shares.append(run_in(tmp_path, ROOT / ".ci/share").stdout.strip())
    assert set(shares) == {"1/4", "2/4", "3/4", "4/4"}
    assert run_in(tmp_path, ROOT / ".ci/share").stdout.strip() == shares[-1]


def test_with_no_commit_the_first_share_runs_and_says_so(tmp_path):
    result = run_in(tmp_path, ROOT / ".ci/share")
    assert (result.stdout, "no commit" in result.stderr) == ("1/4\n", True)
