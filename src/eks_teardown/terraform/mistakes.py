"""What people give in place of a state or a plan, and the way to mend each."""

import re
from typing import Any

_PACKED_BY = {
    b"\x1f\x8b": ("gzip", "gunzip -c"),
    b"\x28\xb5\x2f\xfd": ("zstd", "zstd -dc"),
    b"\xfd7zXZ\x00": ("xz", "xz -dc"),
    b"BZh9": ("bzip2", "bzip2 -dc"),
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# No line of a state or a plan starts in any of these ways.
_LINES_OF = {
    re.compile(r"^(\[command\].*(terraform|tofu)-bin|::debug::|::set-output )", re.MULTILINE): (
        "it has the lines of setup-terraform's wrapper round its JSON. "
        "Set `terraform_wrapper: false` in that step, or `tofu_wrapper: false` for setup-opentofu"
    ),
    re.compile(
        r"^(\d\d:\d\d:\d\d\.\d{3} [A-Z]{4,6} |[A-Z]{4}\[\d{4}\] |time=\S+ level=|\[terragrunt\] "
        r'|\{"time":"[^"]*", ?"level":)',
        re.MULTILINE,
    ): (
        "it has Terragrunt's log lines in it. Save only stdout, with no `2>&1`, of one unit, "
        "and set TG_TF_FORWARD_STDOUT=true"
    ),
}
_PULUMIS_KEYS = {"deployment", "checkpoint", "changeSummary", "resourcePlans"}
_ENOUGH = 4000


def why_packed(body: bytes) -> str:
    for start, (name, command) in _PACKED_BY.items():
        if body.startswith(start):
            return f"it is compressed with {name}. Unpack it with `{command} FILE`, and give the result"
    return ""


def why_wrapped(text: str, broke_at: int) -> str:
    """A wrapper's lines come first, or where the JSON could not be read any further."""
    near = _COLOUR.sub("", f"{text[:_ENOUGH]}\n{text[broke_at : broke_at + _ENOUGH]}")
    return next((why for lines, why in _LINES_OF.items() if lines.search(near)), "")


def why_not_terraforms(data: dict[str, Any]) -> str:
    if not any(isinstance(data.get(key), dict) for key in _PULUMIS_KEYS):
        return ""
    return (
        "it is Pulumi's, and only Terraform's and OpenTofu's can be read. Leave it out, and give the "
        "cluster's name: the mark, or --tag KEY=VALUE, then shows what is the run's"
    )
