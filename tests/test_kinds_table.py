import re

from scripts.kinds_table import PAGE, current_page


def test_the_table_of_kinds_is_current():
    assert re.search(r"`ec2:vpc`.*: the mark\.\n", PAGE.read_text())
    assert PAGE.read_text() == current_page(), "run python scripts/kinds_table.py"
