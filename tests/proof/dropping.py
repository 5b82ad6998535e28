"""Takes a safeguard out by its name. As a pytest plugin, it does so for a whole run."""

import os
import pkgutil
import sys
from functools import cached_property

import pytest

from scripts.rules_table import SECTIONS

VARIABLE = "EKS_TEARDOWN_TEST_DROPS"
TABLE_OF = {rule.name: table for tables in SECTIONS.values() for table in tables for rule in table.rules}


def rule(name):
    """Drops one of the policy's rules from its table."""
    table = TABLE_OF[name]
    return lambda patch: patch.setattr(table, "rules", [one for one in table.rules if one.name != name])


def instead_of(where, stand_in):
    """Replaces a function that is in no table. `stand_in` gets the real one, and then its arguments."""
    module, _, path = where.partition(":")
    holder, _, name = path.rpartition(".")
    owner = pkgutil.resolve_name(f"eks_teardown.{module}:{holder}")
    real = vars(owner)[name]

    def drop(patch):
        if isinstance(real, property | cached_property):
            patch.setattr(owner, name, property(lambda self: stand_in(real.__get__, self)))
            return
        modules = [one for key, one in sys.modules.items() if key.startswith("eks_teardown.")]
        for one in [owner] if holder else [one for one in modules if vars(one).get(name) is real]:
            patch.setattr(one, name, lambda *args, **named: stand_in(real, *args, **named))

    return drop


def always(where, answer):
    return instead_of(where, lambda *_, **__: answer)


def pytest_configure():
    from tests.proof.safeguards import SEEN_BY_A_TEST

    SEEN_BY_A_TEST[os.environ[VARIABLE]][0](pytest.MonkeyPatch())
