"""Each rule is dropped by its name, and its own cases must notice."""

from scripts.rules_table import PAGE, current_page
from tests.policy.rule_cases import CASES
from tests.policy.scenes import REFUSED, fate_in, table
from tests.proof.dropping import TABLE_OF, rule

ROWS = {f"{name}: {title}": (name, *row) for name, rows in CASES.items() for title, row in rows.items()}


def fate_of_it(scene):
    plan = scene.plan()
    [it] = (one for one in plan.case.survey.resources.values() if one.id == "it")
    return REFUSED if plan.refusal else fate_in(plan, it)


@table("name, scene, with_it, without_it", ROWS)
def test_what_a_rule_changes(monkeypatch, name, scene, with_it, without_it):
    assert fate_of_it(scene) == with_it
    rule(name)(monkeypatch)
    assert fate_of_it(scene) == without_it


def test_every_rule_has_a_case_that_it_decides_and_one_that_it_leaves():
    decides = {
        name: {with_it != without for _, with_it, without in rows.values()} for name, rows in CASES.items()
    }
    assert decides == {name: {True, False} for name in TABLE_OF}


def test_every_rule_has_a_name_of_its_own_and_one_line():
    rules = [one for rules in set(TABLE_OF.values()) for one in rules.rules]
    assert len(rules) == len(TABLE_OF)
    assert [one.name for one in rules if "\n" in one.says or not one.says.endswith(".")] == []


def test_the_reference_lists_the_rules_as_they_are():
    assert all(f"- {one.says}\n" in PAGE.read_text() for rules in TABLE_OF.values() for one in rules.rules)
    assert PAGE.read_text() == current_page(), "run python scripts/rules_table.py"
