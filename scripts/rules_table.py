"""Write the lists of rules in docs/reference.md, from the code."""

import re
from pathlib import Path

from eks_teardown.policy.rules.endings import ENDINGS
from eks_teardown.policy.rules.gate import BY_NAME, OF_LEFTOVERS, OF_THE_CLUSTER
from eks_teardown.policy.rules.keeps import KEEPS
from eks_teardown.policy.rules.needs import NEEDS
from eks_teardown.policy.rules.signs import SIGNS
from eks_teardown.policy.rules.vetoes import VETOES

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
BLOCK = re.compile(
    r"(<!-- rules: written by scripts/rules_table.py -->\n).*?(<!-- end of rules -->)", re.DOTALL
)
SECTIONS = {
    ("Refusals", "The whole request is refused if"): (BY_NAME, OF_THE_CLUSTER, OF_LEFTOVERS),
    ("Endings", "A resource's run is over if"): (ENDINGS,),
    ("Signs of life", "A cluster shows life if"): (SIGNS,),
    ("Vetoes", "Despite an ending, a resource stays if"): (VETOES,),
    ("Reasons to stay", "Although its run is over, a resource stays if"): (KEEPS, NEEDS),
}


def current_page() -> str:
    text = ""
    for (heading, lead), tables in SECTIONS.items():
        rows = "".join(f"- {rule.says}\n" for table in tables for rule in table.rules)
        text += f"### {heading}\n\n{lead}:\n\n{rows}\n"
    return BLOCK.sub(lambda match: match[1] + text + match[2], PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(current_page())
