"""A teardown.toml with every key of 0.1.0, and what that release made of it. Never edit these files."""

import json
from pathlib import Path

from eks_teardown.config import Config
from eks_teardown.config_file import load_config
from eks_teardown.deployment import digest_of
from eks_teardown.documents.serial import from_data, to_data
from tests.stored.test_inventory import holds_all_of

FILE = Path(__file__).with_name("teardown-1.toml")
STORED = json.loads(Path(__file__).with_name("config-1.json").read_bytes())


def test_the_file_means_what_it_meant():
    assert holds_all_of(STORED["bundled"], to_data(load_config(FILE)))


def test_the_copy_in_a_deployed_bundle_opens_whole():
    assert from_data(STORED["bundled"], Config) == load_config(FILE)


def test_an_unchanged_file_keeps_its_digest():
    """Otherwise `doctor` would say, after an upgrade, that the file has changed."""
    assert digest_of(load_config(FILE)) == STORED["ConfigDigest"]
    assert digest_of(Config()) == STORED["ConfigDigest of the defaults"]
