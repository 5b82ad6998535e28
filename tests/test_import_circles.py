"""No module imports itself through others. Imports in a function or under TYPE_CHECKING count too."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def refuse_circles(package):
    graph = grimp.build_graph(package, cache_dir=None)
    TopologicalSorter({one: graph.find_modules_directly_imported_by(one) for one in graph.modules}).prepare()


def test_the_package_has_no_circle():
    refuse_circles("eks_teardown")


@pytest.mark.parametrize("guard", ["if typing.TYPE_CHECKING:", "def later():"])
def test_a_hidden_circle_is_found(tmp_path, monkeypatch, guard):
    (package := tmp_path / "circular").mkdir()
    (package / "__init__.py").touch()
    (package / "first.py").write_text("from . import second\n")
    (package / "second.py").write_text(f"import typing\n{guard}\n    from . import first\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(CycleError):
        refuse_circles("circular")
