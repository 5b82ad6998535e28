"""The JSON of a state or a plan. No message here quotes the file: it may hold secrets."""

import json
from dataclasses import dataclass
from typing import Any

from eks_teardown.errors import BadInput
from eks_teardown.terraform.mistakes import why_not_terraforms, why_packed, why_wrapped

MAX_BYTES = 200_000_000
MAX_MODULE_DEPTH = 100


@dataclass(frozen=True)
class Document:
    noun: str
    advice: str  # how to get a good one

    def bad(self, cause: str) -> BadInput:
        return BadInput(f"{self.noun}: {cause}")

    def mistaken(self, cause: str) -> BadInput:
        return self.bad(f"{cause}. {self.advice}")

    def too_deep(self) -> BadInput:
        limit = f"the limit is {MAX_MODULE_DEPTH} modules"
        return self.bad(f"it is nested more deeply than any real {self.noun}: {limit}.")

    def parse(self, body: bytes) -> dict[str, Any]:
        if len(body) > MAX_BYTES:
            raise self.bad(f"it is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
        if body.startswith(b"PK\x03\x04"):
            raise self.mistaken("it is a zip archive, such as a saved plan, and not JSON")
        if cause := why_packed(body):
            raise self.bad(f"{cause}.")
        try:
            data = json.loads(body)
        except json.JSONDecodeError as error:
            raise self._not_json(error) from None
        except UnicodeDecodeError:
            raise self.mistaken("it is not UTF-8 or UTF-16 text, or is cut short") from None
        except RecursionError:
            raise self.too_deep() from None
        except ValueError:
            raise self.bad("it holds a number too long to read.") from None
        if not isinstance(data, dict):
            raise self.mistaken(f"it is JSON, but not a {self.noun}")
        if cause := why_not_terraforms(data):
            raise self.bad(f"{cause}.")
        return data

    def object(self, parent: dict[str, Any], key: str) -> dict[str, Any]:
        value = parent.get(key) or {}
        if not isinstance(value, dict):
            raise self.bad(f'it is damaged: "{key}" is not an object.')
        return value

    def objects(self, parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
        items = parent.get(key) or []
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise self.bad(f'it is damaged: "{key}" is not a list of objects.')
        return items

    def members(self, parent: dict[str, Any], key: str) -> dict[str, dict[str, Any]]:
        members = self.object(parent, key)
        if not all(isinstance(member, dict) for member in members.values()):
            raise self.bad(f'it is damaged: "{key}" holds something that is not an object.')
        return members

    def _not_json(self, error: json.JSONDecodeError) -> BadInput:
        start, where = error.doc[:4000].lstrip(), f"line {error.lineno}, column {error.colno}"
        if not start:
            return self.mistaken("it is empty, so the command that wrote it may have failed")
        if start.startswith('{"@level"'):
            return self.mistaken(f"it is the event stream of a command run with -json, not a {self.noun}")
        if cause := why_wrapped(error.doc, error.pos):
            return self.bad(f"{cause}.")
        if not start.startswith("{"):
            if "No outputs found" in start:
                return self.mistaken(f'it is Terraform\'s "No outputs found" warning, not a {self.noun}')
            if (before := error.doc.find("\n{")) >= 0:
                line = error.doc.count("\n", 0, before) + 2
                return self.bad(
                    f"a banner, or a hook's or a wrapper's lines, come before its JSON, which starts at "
                    f"line {line}. Save only the JSON."
                )
            return self.mistaken(
                "it starts with text, such as a banner or an error message, and not with JSON"
            )
        if error.msg == "Extra data":
            return self.bad(
                f"more follows the end of its JSON, at {where}, such as a hook's lines or a second "
                f"{self.noun}. Save only the JSON, of one root."
            )
        if error.msg.startswith("Unterminated") or error.doc.find("}", error.pos) < 0:
            return self.bad(f"it is truncated: its JSON breaks off at {where}.")
        return self.bad(f"it is not valid JSON, at {where}.")
