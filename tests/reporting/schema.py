"""The report's JSON Schema. Readers must allow new keys, but we must describe each one that we write."""

import json
from pathlib import Path

from jsonschema import Draft202012Validator

_TEXT = (Path(__file__).parents[2] / "schemas/report.schema.json").read_text()
SCHEMA = json.loads(_TEXT)
_CLOSED = json.loads(
    _TEXT, object_hook=lambda o: o | {"additionalProperties": False} if "required" in o else o
)


def assert_described(data):
    Draft202012Validator(_CLOSED).validate(data)
