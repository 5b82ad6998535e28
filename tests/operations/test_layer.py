import ast
from pathlib import Path

import pytest

from eks_teardown import operations

FORBIDDEN = {
    *("print", "input", "exit", "quit", "SystemExit", "os._exit"),
    *(f"sys.{name}" for name in ("exit", "stdin", "stdout", "stderr")),
}


def forbidden_in(source):
    used = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Name | ast.Attribute):
            used.add(ast.unparse(node))
        elif isinstance(node, ast.ImportFrom):
            used.update(f"{node.module}.{one.name}" for one in node.names)
    return used & FORBIDDEN


def test_no_operation_prints_asks_or_exits():
    found = {path: forbidden_in(path.read_text()) for path in Path(operations.__file__).parent.rglob("*.py")}

    assert found
    assert {path: names for path, names in found.items() if names} == {}


def test_only_the_policy_reads_a_plans_standings():
    package = Path(operations.__file__).parent.parent
    readers = (path for path in package.rglob("*.py") if ".standings" in path.read_text())

    assert {path.relative_to(package).parts[0] for path in readers} == {"policy"}


@pytest.mark.parametrize(
    "source", ["print(1)", "sys.exit(1)", "from sys import exit", "raise SystemExit", "sys.stderr.write('')"]
)
def test_each_way_to_do_so_is_noticed(source):
    assert forbidden_in(source)
