"""What 0.1.0 made public may grow, and nothing else. Never edit or remake surface.json."""

import json
from pathlib import Path

import pytest

from tests.cdk.synthesis import ROOT, synthesize
from tests.released import surface

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "surface.json").read_text())


def breaks(released, now):
    return {
        name: {"released": fact, "now": now.get(name)}
        for name, fact in released.items()
        if name not in now or not is_compatible(fact, now[name])
    }


def is_compatible(released, now):
    if not (isinstance(released, dict) and isinstance(now, dict)):
        return released == now
    count = len(released["parameters"])
    others = {*now["parameters"][count:], *now["named"]}
    return (
        now["parameters"][:count] == released["parameters"]
        and others >= set(released["named"])
        and all("=" in new or new.startswith("*") for new in others - set(released["named"]))
    )


@pytest.mark.xdist_group("cdk")
def test_the_python_names_keep_their_signatures():
    assert breaks(RELEASED["python"], surface.python_names()) == {}


def test_the_commands_keep_their_arguments_and_flags():
    assert breaks(RELEASED["commands"], surface.commands()) == {}


def test_the_settings_keep_their_defaults():
    assert breaks(RELEASED["settings"], surface.settings()) == {}


def test_the_action_keeps_its_inputs_and_outputs():
    assert breaks(RELEASED["action"], surface.action(ROOT)) == {}


def test_the_stack_keeps_its_routes_outputs_and_lasting_resources(tmp_path):
    config = (ROOT / "tests/stored/teardown-1.toml").read_text()
    assembly = synthesize(config, tmp_path, app=HERE / "every_option_app.py").assembly
    assert breaks(RELEASED["stack"], surface.stack(assembly)) == {}


@pytest.mark.parametrize(
    ("now", "allowed"),
    [
        pytest.param(lambda a, b=1, c=2, *, key=None: 0, True, id="a trailing option"),
        pytest.param(lambda a, b=1, *, extra=2, key=None: 0, True, id="a named option"),
        pytest.param(lambda a, *, key=None: 0, False, id="a removal"),
        pytest.param(lambda a, b=1: 0, False, id="a named removal"),
        pytest.param(lambda z, b=1, *, key=None: 0, False, id="a rename"),
        pytest.param(lambda a, c=2, b=1, *, key=None: 0, False, id="a new order"),
        pytest.param(lambda a, b=2, *, key=None: 0, False, id="a new default"),
        pytest.param(lambda a, b=1, *, extra, key=None: 0, False, id="a new demand"),
    ],
)
def test_only_a_change_that_no_caller_notices_is_allowed(now, allowed):
    released = surface.signature(lambda a, b=1, *, key=None: 0)
    assert is_compatible(released, surface.signature(now)) is allowed
