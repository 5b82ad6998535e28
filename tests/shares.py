"""`--share 2/4` runs the second of four shares of the selected tests."""

import re

import pytest


def read_share(text):
    match = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise pytest.UsageError(f"--share: {text!r} is no share. The second of four is 2/4.")
    return int(match[1]), int(match[2])


def share_of(names, number, how_many):
    """Deals the names in turn. A test's cases cost about the same, so the shares do too."""
    return set(sorted(names)[number - 1 :: how_many])


def keep_share(config, items):
    if (text := config.getoption("share")) is not None:
        ours = share_of([item.nodeid for item in items], *read_share(text))
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in ours])
        items[:] = [item for item in items if item.nodeid in ours]
