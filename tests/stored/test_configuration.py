"""A teardown.toml with every key of its time, and what was made of it then. Never edit these files."""

import json
from pathlib import Path

import pytest

from eks_teardown.config import Config
from eks_teardown.config_file import load_config
from eks_teardown.deployment import digest_of
from eks_teardown.documents.serial import from_data, to_data
from tests.stored.test_inventory import holds_all_of


@pytest.fixture(params=[1, 2])
def file(request):
    return Path(__file__).with_name(f"teardown-{request.param}.toml")


@pytest.fixture
def stored(file):
    return json.loads(file.with_name(file.stem.replace("teardown", "config") + ".json").read_bytes())


def test_the_file_means_what_it_meant(file, stored):
    assert holds_all_of(stored["bundled"], to_data(load_config(file)))


def test_the_copy_in_a_deployed_bundle_opens_whole(file, stored):
    assert from_data(stored["bundled"], Config) == load_config(file)


def test_an_unchanged_file_keeps_its_digest(file, stored):
    """Otherwise `doctor` would say, after an upgrade, that the file has changed."""
    assert digest_of(load_config(file)) == stored["ConfigDigest"]
    assert digest_of(Config()) == stored["ConfigDigest of the defaults"]
