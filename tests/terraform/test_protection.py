"""Finding prevent_destroy in a configuration."""

import json
from pathlib import Path

import pytest

from eks_teardown.terraform.protection import protection_in


def block(flag="true", name="a"):
    return f'resource "aws_vpc" "{name}" {{\n  lifecycle {{\n    prevent_destroy = {flag} # why\n  }}\n}}\n'


def call(name, source):
    return f'module "{name}" {{\n  source = "{source}"\n  for_each = var.each\n}}\n'


def installed(**folders):
    listed = [{"Key": key.replace("__", "."), "Dir": folder} for key, folder in {"": ".", **folders}.items()]
    return {".terraform/modules/modules.json": json.dumps({"Modules": listed})}


def found_in(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return protection_in(Path(), ".terraform")


AS_JSON = json.dumps({"resource": [{"aws_vpc": {"//": "x", "a": {"lifecycle": {"prevent_destroy": True}}}}]})
REPEATED = '{"resource": {"aws_vpc": {"a": {"lifecycle": {"prevent_destroy": true}}}}, "resource": {}}'
IN_TEXT = 'resource "a" "b" {\n  x = <<-EOT\n    prevent_destroy = true\n  EOT\n}\n'
REMOTE = {"main.tf": call("m", "acme/m/aws"), "got/m/main.tf": call("n", "./n"), "got/m/n/x.tf": block()}


@pytest.mark.parametrize(
    ("files", "blocks"),
    [
        ({}, []),
        ({"main.tf": block() + block(name="b")}, ["aws_vpc.a", "aws_vpc.b"]),
        ({"main.tf": "\ufeff" + block('"true"').replace("\n", "\r\n")}, ["aws_vpc.a"]),
        ({"main.tf": block("false")}, []),
        ({"main.tf": f"/*\n{block()}*/\n# prevent_destroy = true\n{IN_TEXT}"}, []),
        ({"main.tf.json": AS_JSON}, ["aws_vpc.a"]),
        ({"main.tf.json": REPEATED}, ["aws_vpc.a"]),
        ({"main.tofu": block(), "main.tf": block("false")}, ["aws_vpc.a"]),
        ({"main.tofu": block("false"), "main.tf": block()}, ["aws_vpc.a"]),
        ({"main.tf": block(), "a_override.tf": block("false")}, []),
        ({"main.tf": block("false"), "override.tf.json": AS_JSON}, ["aws_vpc.a"]),
        ({"main.tf": block(), "override.tf": 'resource "aws_vpc" "a" {\n}\n'}, ["aws_vpc.a"]),
        ({".old.tf": block(), "main.tf.bak": block(), "examples/main.tf": block()}, []),
        (
            {"main.tf": call("m", "./m") + call("k", "./m"), "m/x.tf": block()},
            ["module.k.aws_vpc.a", "module.m.aws_vpc.a"],
        ),
        (REMOTE | installed(m="got/m", m__n="got/m/n"), ["module.m.module.n.aws_vpc.a"]),
        (REMOTE | installed(m="got/m", m__n="got/m/n") | {"main.tf": ""}, []),
        ({"main.tf": "module ??? {"} | installed(), []),
    ],
)
def test_what_surely_has_it(files, blocks):
    found = found_in(files)

    assert (sorted(found.blocks), bool(found.in_words)) == (blocks, bool(blocks))


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"main.tf": block("var.keep")}, "aws_vpc.a is an expression"),
        ({"main.tf": block() + "hunter2 }"}, "main.tf could not be parsed"),
        ({"main.tf": block() + "# padding\n" * 60_000}, "main.tf is too large to parse"),
        ({"main.tf": block() + f"x = {'[' * 3000}{']' * 3000}\n"}, "main.tf could not be parsed"),
        ({"main.tf.json": AS_JSON.replace('"x"', "[" * 10**5)}, "main.tf.json could not be parsed"),
        (REMOTE, "the module m is not installed"),
        ({"main.tf": call("m", "./gone")}, "gone cannot be read"),
        ({"main.tf": call("m", "./") + call("n", "./")}, "in a circle"),
    ],
)
def test_a_doubt_is_named(files, words):
    found = found_in(files)

    assert words in found.in_words and "hunter2" not in found.in_words
    assert not found.blocks
