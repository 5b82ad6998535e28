"""teardown.toml as people and their editors write it."""

import os
from datetime import timedelta
from pathlib import Path

import pytest

from eks_teardown.config import Config, Pipeline, TagKeys
from eks_teardown.config_file import MAX_CHARACTERS, load_config
from eks_teardown.errors import BadInput
from eks_teardown.model import Power

TEXT = """\
mode = "finish"
regions = ["us-east-1", "eu-west-1"]
clusters = ["aws-test-*"]
grace = "20m"  # the default
keep_logs = true
key_deletion_days = 7

[tags]
hold = "ci:hold"

[[pipelines]]
source = "buildkite"
name = "nightly-café"
clusters = ["aws-test-dev-eks"]
max_runtime = "1h30m"
"""
MEANING = Config(
    mode=Power.FINISH,
    regions=("us-east-1", "eu-west-1"),
    clusters=("aws-test-*",),
    keep_logs=True,
    key_deletion_days=7,
    tags=TagKeys(hold="ci:hold"),
    pipelines=(Pipeline("buildkite", "nightly-café", ("aws-test-dev-eks",), timedelta(minutes=90)),),
)


def load(body):
    Path("teardown.toml").write_bytes(body if isinstance(body, bytes) else body.encode())
    return load_config()


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(TEXT, id="as it is"),
        pytest.param(TEXT.encode("utf-8-sig"), id="BOM"),
        pytest.param(TEXT.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(TEXT.replace("\n", " \t\n\n").rstrip(), id="loose spacing"),
        pytest.param(f"# it's {'.[{' * 40}\n{TEXT}", id="dots and brackets in a comment"),
        pytest.param(TEXT.replace('"', "'"), id="single quotes"),
        pytest.param(TEXT.replace("1h30m", "1H 30M"), id="a duration in capitals"),
    ],
)
def test_it_means_the_same(body):
    assert load(body) == MEANING


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("keep_logs", "keep-logs", "unknown key 'keep-logs'. Did you mean keep_logs?"),
        ("[tags]\n", "[tags]\ngrace = '1h'\n", "tags: unknown key 'grace'"),
        ("true", '"false"', "keep_logs: expected true or false"),
        ("= 7", '= "7"', "key_deletion_days: expected a whole number"),
        ("= 7", "= 3", "KMS allows 7 to 30"),
        ('"finish"', '"FINISH"', "not one of observe, unblock, finish"),
        ('"finish"', "\u201cfinish\u201d", r"line 1, column 8): 'mode = \u201cfinish\u201d'"),
        ("grace = ", "grace =\xa0", r"'grace =\xa0"),
        ('"20m"', "20", "grace: 20 is not a duration"),
        ('["aws-test-*"]', '"aws-test-*"', "clusters: expected a list"),
        ('["aws-test-*"]', "[]", "the list is empty"),
        ('"aws-test-*"', '"*"', "every cluster"),
        ('"aws-test-*"', '"*-*"', "every cluster"),
        ('"aws-test-*"', '"ci-*"', "aws-test-dev-eks is out of scope"),
        ('"eu-west-1"', '"us-east-1"', "listed twice"),
        ("ci:hold", "eks-teardown:run", "a key of their own"),
        ("nightly-café", "nightly\xa0café", "invisible character"),
        ("nightly-café", "nightly ", "stray space"),
        ('name = "nightly-café"\n', "", "pipelines[0].name: this key is required"),
        ("[[pipelines]]", "[pipelines]", "pipelines: expected a list"),
    ],
)
def test_a_mistake_is_named(old, new, cause):
    with pytest.raises(BadInput, match=r"^teardown\.toml: ") as caught:
        load(TEXT.replace(old, new))

    assert cause in str(caught.value)


@pytest.mark.parametrize(
    "body, cause",
    [
        pytest.param(TEXT.encode("utf-16"), "Save it as UTF-8", id="UTF-16"),
        pytest.param("\n", "the file is empty", id="empty"),
        pytest.param(TEXT[:45], "not valid TOML", id="cut short"),
        pytest.param("#" * (MAX_CHARACTERS + 1), "larger than the limit", id="huge"),
        pytest.param("a = " + "[" * 5000, "line 1: a list or a table is nested over 8 deep", id="deep"),
        pytest.param("a = " + "[\n" * 5000, "line 9: a list or a table", id="deep, over many lines"),
        pytest.param("a = " + "{a = " * 5000, "line 1: a list or a table", id="deep inline tables"),
        pytest.param("a." * 20_000 + "a = 1", "line 1: a key or a table's name is nested", id="a dotted key"),
        pytest.param("\n[" + "a . " * 9000 + "a]", "line 2: a key or a table's name", id="a dotted header"),
        pytest.param("[[" + '"=,#".' * 6000 + "a]]", "line 1: a key or a table's name", id="quoted parts"),
        pytest.param("a = {" + "'a'." * 9000 + "a = 1}", "line 1: a key", id="a dotted key in a table"),
        pytest.param(
            'a = """\n"#""""\n' + "a." * 9000, "line 3: a key", id="a dotted key after a long string"
        ),
        pytest.param('a = "' + '\\"' * 100_000, "not valid TOML", id="a string that never ends"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(body, cause):
    with pytest.raises(BadInput, match=cause):
        load(body)


def test_the_flag_outranks_the_variable_which_outranks_the_default(monkeypatch):
    assert load_config() == Config()
    for days, name in enumerate(("teardown.toml", "variable.toml", "flag.toml"), 7):
        Path(name).write_text(f"key_deletion_days = {days}")

    assert load_config().key_deletion_days == 7
    monkeypatch.setenv("EKS_TEARDOWN_CONFIG", "variable.toml")
    assert load_config().key_deletion_days == 8
    assert load_config(Path("flag.toml")).key_deletion_days == 9
    assert load_config(Path(os.devnull)) == Config()


def test_dots_in_values_are_no_nesting():
    emails = [f"first.last.{number}@mail.example.com" for number in range(20)]

    assert list(load(f"notify.emails = {emails}").notify.emails) == emails
