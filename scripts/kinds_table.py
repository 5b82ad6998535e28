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


def current_page() -> str:
    return BLOCK.sub(lambda match: match[1] + table() + match[2], PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(current_page())
