"""Write the lists of kinds in docs/reference.md, from the code."""

import re
from collections import defaultdict
from pathlib import Path

from eks_teardown.resources.registry import kinds
from eks_teardown.resources.undeleted.rows import rows as undeleted_rows

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
BLOCK = re.compile(
    r"(<!-- kinds: written by scripts/kinds_table.py -->\n).*?(<!-- end of kinds -->)", re.DOTALL
)
UNDELETED = re.compile(
    r"(<!-- undeleted: written by scripts/kinds_table.py -->\n).*?(<!-- end of undeleted -->)", re.DOTALL
)


def by_proof() -> str:
    """Returns one line for each proof, with the kinds that go on it."""
    names = defaultdict(list)
    for kind in kinds().values():
        if kind.grants:
            names[kind.proof].append(f"`{kind.name}`")
    return "".join(f"- {', '.join(names[proof])}: {proof}.\n" for proof in sorted(names, key=len))


def claims() -> str:
    tags = {"=".join(claim.pair("NAME")) for kind in kinds().values() for claim in kind.claims}
    return ", ".join(f"`{tag}`" for tag in sorted(tags))


def undeleted() -> str:
    return ", ".join(f"`{row.kind}`" for row in undeleted_rows().values()) + ".\n"


def current_page() -> str:
    text = f"{by_proof()}\nThe claims are {claims()}.\n"
    page = BLOCK.sub(lambda match: match[1] + text + match[2], PAGE.read_text())
    return UNDELETED.sub(lambda match: match[1] + undeleted() + match[2], page)


if __name__ == "__main__":
    PAGE.write_text(current_page())
