"""Write the table of kinds, proofs and IAM actions in docs/resources.md, from the code."""

import re
from pathlib import Path

from eks_teardown.resources.kind import Kind
from eks_teardown.resources.registry import kinds

PAGE = Path(__file__).parent.parent / "docs" / "resources.md"
BLOCK = re.compile(
    r"(<!-- kinds: written by scripts/kinds_table.py -->\n).*?(<!-- end of kinds -->)", re.DOTALL
)


def table() -> str:
    rows = ["| Kind | Goes on this proof | Claims that count | Writes | Reads |", "|---|---|---|---|---|"]
    rows += (_row(kind) for kind in sorted(kinds().values(), key=lambda kind: not kind.grants))
    return "\n".join(rows) + "\n"


def _row(kind: Kind) -> str:
    claims = ("=".join(claim.pair("NAME")) for claim in kind.claims)
    writes = (action for grant in kind.grants if grant.fence != "stack" for action in grant.actions)
    reads = (*kind.reads, *(action for grant in kind.opt_in_reads for action in grant.actions))
    lists = (" ".join(f"`{word}`" for word in dict.fromkeys(words)) for words in (claims, writes, reads))
    return f"| `{kind.name}` | {kind.proof} | {' | '.join(lists)} |"


def current_page() -> str:
    return BLOCK.sub(lambda match: match[1] + table() + match[2], PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(current_page())
