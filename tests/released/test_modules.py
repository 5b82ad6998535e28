"""Each module of 0.1.0 imports under its old path, with the names it defined. Never edit modules.json."""

import json
from importlib import import_module
from pathlib import Path

import pytest

MODULES = json.loads(Path(__file__).with_name("modules.json").read_text())

pytestmark = [pytest.mark.xdist_group("cdk"), pytest.mark.filterwarnings("ignore::DeprecationWarning")]


@pytest.mark.parametrize("path", MODULES)
def test_a_released_module_still_offers_its_names(path):
    module = import_module(path)
    assert [name for name in MODULES[path] if not hasattr(module, name)] == []
