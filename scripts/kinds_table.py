"""Write the table of kinds and their proofs in docs/resources.md, from the code."""

import re
from collections import defaultdict
from pathlib import Path

from eks_teardown.resources.registry import kinds

PAGE = Path(__file__).parent.parent / "docs" / "resources.md"
BLOCK = re.compile(
    r"(<!-- kinds: written by scripts/kinds_table.py -->\n).*?(<!-- end of kinds -->)", re.DOTALL
)


def table() -> str:
    """One row for each proof, with the kinds that go on it."""
    names = defaultdict(list)
    for kind in kinds().values():
        if kind.grants:
            names[kind.proof].append(f"`{kind.name}`")
    rows = (f"| {', '.join(names[proof])} | {proof} |" for proof in sorted(names, key=len))
    return "\n".join(["| Kind | Goes on this proof |", "|---|---|", *rows, ""])


def claims() -> str:
    tags = {"=".join(claim.pair("NAME")) for kind in kinds().values() for claim in kind.claims}
    return "".join(f"- `{tag}`\n" for tag in sorted(tags))


def current_page() -> str:
    text = f"{table()}\nEach of these tags is a claim on the kinds that its writer makes:\n\n{claims()}"
    return BLOCK.sub(lambda match: match[1] + text + match[2], PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(current_page())
