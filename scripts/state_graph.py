"""Draw the state machine in docs/architecture.md, from its definition: `python scripts/state_graph.py`."""

import json
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "architecture.md"
START, END = "<!-- state graph: drawn by scripts/state_graph.py -->", "<!-- end of state graph -->"

NOTICE = "Send a notice"  # a stage, though the report function runs it

States = dict[str, dict[str, Any]]


def draw(states: States) -> str:
    """Choices become edges, a wait and its read one box, and the stages' catches a single edge."""
    reports = [name for name, state in states.items() if "${report}" in json.dumps(state) and name != NOTICE]
    caught_to = {name: state["Catch"][0]["Next"] for name, state in states.items() if "Catch" in state}
    waits = [name for name, state in states.items() if state["Type"] == "Wait"]
    looks = {states[wait]["Next"]: wait for wait in waits if "${look_again}" in _after(states, wait)}
    stages = [name for name in caught_to if caught_to[name] in reports and name not in looks]
    ends = [name for name, state in states.items() if state["Type"] in ("Succeed", "Fail")]
    others = [name for name in caught_to if name not in stages and name not in looks]

    lines = ["flowchart TD", '  subgraph stages [" "]']
    lines += [f'    {_id(name)}["{name}"]' for name in stages]
    for wait in waits:
        lines.append(f'    {_id(wait)}("{wait}{",<br>read again" if wait in looks.values() else ""}")')
    lines += ["  end", *(f'  {_id(name)}["{name}"]' for name in others)]
    lines += [f'  {_id(name)}(["{name}"])' for name in ends]

    side_trips = [*waits, NOTICE]
    in_line = [name for name in stages if name != NOTICE]
    main_line = list(zip(in_line, [*in_line[1:], reports[0]], strict=True))
    for name in [*stages, *waits, *others]:
        source = states[name]["Next"] if name in looks.values() else name
        for target in _targets(states, states[source]["Next"]):
            comes_back = name in side_trips and target in stages and name in _next_of(states, target)
            if target == name or comes_back or (target in reports[1:] and name not in others):
                continue
            arrow = "==>" if (name, target) in main_line else "<-->" if target in side_trips else "-->"
            is_shortcut = arrow == "-->" and name in stages
            lines.append(f"  {_id(name)} {'-.->' if is_shortcut else arrow} {_id(target)}")
    catches = {("stages" if name in stages else name): caught_to[name] for name in [*stages, *others]}
    for name, target in catches.items():
        if target not in ends:
            lines.append(f"  {_id(name)} -- any error --> {_id(target)}")
    return "\n".join(lines)


def with_graph(page: str) -> str:
    definition = json.loads((ROOT / "statemachine" / "teardown.asl.json").read_text(encoding="utf-8"))
    before, start, rest = page.partition(START)
    _, end, after = rest.partition(END)
    if not (start and end):
        raise SystemExit(f"{PAGE.name} needs these two lines where the graph goes:\n{START}\n{END}")
    return f"{before}{START}\n```mermaid\n{draw(definition['States'])}\n```\n{END}{after}"


def _targets(states: States, name: str) -> list[str]:
    """The states that do something, behind any Choice and Pass."""
    state = states[name]
    if state["Type"] == "Pass":
        return _targets(states, state["Next"])
    if state["Type"] != "Choice":
        return [name]
    options = [*(rule["Next"] for rule in state["Choices"]), state["Default"]]
    return list(dict.fromkeys(target for option in options for target in _targets(states, option)))


def _next_of(states: States, name: str) -> list[str]:
    return _targets(states, states[name]["Next"])


def _after(states: States, name: str) -> str:
    return json.dumps(states[states[name]["Next"]])


def _id(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower())


if __name__ == "__main__":
    PAGE.write_text(with_graph(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
