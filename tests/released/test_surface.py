"""What was public at 041d6ac may grow, and nothing else. Never take anything out of surface.json."""

import json
from pathlib import Path

import pytest

from eks_teardown.cli import main
from eks_teardown.cli.outside import Outside
from eks_teardown.simulator.worlds import nightly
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
    if not (isinstance(released, list) and isinstance(now, list)):
        return released == now
    return set(now) >= set(released) and all("=" in new or "*" in new for new in set(now) - set(released))


@pytest.mark.xdist_group("cdk")
def test_the_python_names_keep_their_signatures():
    assert breaks(RELEASED["python"], surface.python_names()) == {}


def test_the_commands_keep_their_arguments_and_flags():
    assert breaks(RELEASED["commands"], surface.commands()) == {}


def test_the_settings_keep_their_defaults():
    assert breaks(RELEASED["settings"], surface.settings()) == {}


def test_the_command_line_runs_on_a_simulator_as_the_manual_shows(sim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    arguments = ["check", "aws-test-dev-eks", "--region", "us-east-1"]
    assert main(arguments, Outside(lambda profile: sim.session(), sim.clock)) == 0
    nightly(sim)
    assert main(arguments, Outside(lambda profile: sim.session(), sim.clock)) == 1


def test_the_action_keeps_its_inputs_and_outputs():
    assert breaks(RELEASED["action"], surface.action(ROOT)) == {}


def test_the_stack_keeps_its_routes_outputs_and_lasting_resources(tmp_path):
    config = (ROOT / "tests/stored/teardown-2.toml").read_text()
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
        pytest.param(lambda a, c=2, b=1, *, key=None: 0, True, id="a new order"),
        pytest.param(lambda a, b=2, *, key=None: 0, False, id="a new default"),
        pytest.param(lambda a, b=1, *, extra, key=None: 0, False, id="a new demand"),
    ],
)
def test_only_a_change_that_keeps_each_name_and_default_is_allowed(now, allowed):
    released = surface.signature(lambda a, b=1, *, key=None: 0)
    assert is_compatible(released, surface.signature(now)) is allowed
