"""Messages and help texts use an AWS engineer's words, not the ones that the code uses inside."""

import ast
import re
from pathlib import Path

import pytest
import typer

from eks_teardown.cli.app import app

ROOT = Path(__file__).resolve().parents[1]
PRIVATE_WORDS = re.compile(
    r"\b(look(s|ed|ing)?(?!-alike| again$)|things?|bear(s|ing)?|earn(s|ed)?"
    r"|incarnations?|pin(s|ned)?|warrants?)\b",
    re.IGNORECASE,
)


def phrases_in(file):
    """String literals with a space in them: neither docstrings nor machine-readable values."""
    nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    literals = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [text for text in literals if isinstance(text, str) and " " in text]


def test_no_message_has_a_private_word():
    files = [*ROOT.glob("src/**/*.py"), *ROOT.glob("lambdas/*.py")]
    phrases = [(file.name, text) for file in files for text in phrases_in(file)]
    assert phrases
    assert [one for one in phrases if PRIVATE_WORDS.search(one[1])] == []


def test_no_commands_help_has_one():
    commands = typer.main.get_command(app).commands
    assert [name for name, command in commands.items() if PRIVATE_WORDS.search(command.help)] == []


@pytest.mark.parametrize("pattern", ["action.yml", "teardown.toml", "examples/**/*.*"])
def test_nor_does_a_file_that_users_copy(pattern):
    files = [file for file in ROOT.glob(pattern) if file.is_file() and file.suffix != ".pyc"]
    assert files
    assert [file.name for file in files if PRIVATE_WORDS.search(file.read_text(encoding="utf-8"))] == []
