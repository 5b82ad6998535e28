import sys


def test_an_unknown_scenario_lists_the_known_ones(cli):
    result = cli("demo", "nonsense")

    assert (result.code, result.out) == (2, "")
    assert "incident" in result.err


def test_without_the_extra_it_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "moto", None)

    result = cli("demo")

    assert result.code == 2
    assert "pip install '.[demo]'" in result.err
