"""Each safety rule of the design is disabled in turn, and something must notice."""

import ast
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.proof import sweeps
from tests.proof.mutation import VARIABLE, mutated
from tests.proof.old_rules import NO_SIGNS_OF_LIFE, OLD_RULES
from tests.proof.stories import Story
from tests.proof.telling import violations_in

HERE = Path(__file__).parent
JUDGES = ("oracle", "truth", "lives", "wishes", "knowable", "ledger")
DELIVER, PERSON, NIGHTLY = (5, "deliver", 0), (5, "ask", "person", False), (5, "nightly")
DEPLOYED = {"deployed": True, "shared": ("network",), "expires": "unreadable"}


def told(*events, **world):
    return lambda: violations_in(Story(events=events, **world))


def between_writes(event, place=0):
    return lambda: sweeps.between_writes(event, sweeps.gaps(event)[place])


# For each rule: an edit for each guard that upholds it, a world, and what the oracle must then say.
SEEN_BY_THE_ORACLE = {
    "1, the mark is read live": (
        ("policy.rules.gate:why_unmarked", "marks.borne_by(tags)", "True"),
        told(DELIVER, marked=False),
        "unmarked",
    ),
    "2, whole values are compared": (
        ("tags.marks:Marks.borne_by", "tags.get(key) == value", "tags.get(key, '').startswith(value)"),
        ("policy.facts.proof:conflict_on", "_names_another(key, value, resource, case)", "False"),
        ("resources.eks.other_clusters:Neighbours.find", "name != reader.cluster", "False"),
        told(PERSON, others=("longer name",)),
        "foreign",
    ),
    "3, what is in use stays": (
        ("policy.rules.in_use:InUse.spread", "while self._queue", "while False"),
        told(PERSON, others=("borrowed key",)),
        "in use",
    ),
    "4, a newer cluster is the next run's": (
        ("policy.facts.triggers:created_after", "resource.created > trigger.at + ROUNDING", "False"),
        *NO_SIGNS_OF_LIFE,
        told(DELIVER, (7200, "nightly"), DELIVER),
        "a live run's",
    ),
    "5, two runs can share a mark": (
        ("policy.is_over:Coverage._ends_with_cluster", "resource.ref in self.tied and", ""),
        told(NIGHTLY, (5, "deliver", 2)),
        "a live run's",
    ),
    "5, IAM is global": (
        (
            "resources.eks.other_regions:ClustersElsewhere.find",
            "sorted(regions - {reader.aws.place.region})",
            "[]",
        ),
        told(PERSON, others=("twin",)),
        "foreign",
    ),
    "7, the inventory is saved first": (
        ("store.records:Records.save", "to_data(record)", "to_data(record) | {'entries': {}}"),
        told(PERSON),
        "not in a saved inventory",
    ),
    "8, a hold wins": (
        ("policy.rules.keeps:own_reason_to_stay", "hold := case.hold_on(resource)", "hold := ''"),
        told((0, "hold", 1, False), PERSON),
        "held",
    ),
    "8, a hold is read again before the write": (
        ("stages.write:write", "_differs(fresh, resource)", "False"),
        between_writes("hold the next", -1),
        "held",
    ),
    "8, the cluster's hold is read again before the write": (
        ("stages.write:write", "_cluster_changed(reader, plan, resource)", "False"),
        between_writes("hold the cluster"),
        "held",
    ),
    "9, data stays": (
        ("policy.rules.data:awaits_opt_in", "not config.deletes(resource.data_class)", "False"),
        told(PERSON, others=("volume",)),
        "data",
    ),
    "10, a failed look is not an empty one": (
        ("resources.reader:Reader._find", "self._blind_spots.append", "str"),
        told((0, "fault", "deny", "ec2 DescribeVpcs", 60), PERSON),
        "false clean",
    ),
    "14, the pause holds the next write": (
        ("stages.delete:_write_one", "context.coordinator.brake(plan.case.record)", "''"),
        between_writes("pause"),
        "written in a pause",
    ),
    "grace passes first": (
        ("policy.facts.triggers:_end_of_grace", "trigger.at + grace", "trigger.at"),
        told((5, "deliver", 0), ending="cluster gone"),
        "a live run's",
    ),
    "the mode is the ceiling": (
        ("policy.case:Case.may_finish", "not self.unattended or", "True or"),
        told(PERSON, mode="unblock"),
        "a live run's",
    ),
    "a plan writes nothing": (
        ("policy.case:Case.dry", "self.record.request.dry_run or", ""),
        told((0, "plan")),
        "a plan wrote",
    ),
    "every execution has a report": (
        ("deployed.notify.delivery:_Delivery.store_and_send", "self._store()\n    stored", "stored"),
        told((5, "plan"), **DEPLOYED, marked=False),
        "no report",
    ),
}
# The same, where `make test` has no time for it.
SEEN_IN_THE_SOAK = {
    "13, one execution for each cluster": (
        ("deployed.brakes:SharedCoordinator.enter", "self._leases.is_held(item)", "False"),
        ("deployed.brakes:SharedCoordinator._held_by", "item.holder == me", "True"),
        told(DELIVER, PERSON, **DEPLOYED),
        "two writers",
    ),
    "4, a stack does not take the next run's namesakes": (
        ("policy.cloudformation:namesake_in", "stack.leaving", "True"),
        told(
            (60, "terraform"),
            (2100, "nightly"),
            (5, "ask", "person", True),
            stacks=True,
            ending="cluster gone",
        ),
        "a live run's",
    ),
    "no execution has two reports": (
        ("deployed.finish.report:run_cut_short", "cut_short=True", "cut_short=False"),
        told((0, "strike", "stop", "report", 5, 1), PERSON, **DEPLOYED),
        "two reports",
    ),
    "a retry sends no second message": (
        ("deployed.notify.delivery:_Delivery._send", "if name in sent:", "if False:"),
        ("deployed.finish.release:close", "is_news(report, before, now, kept)", "True"),
        told((0, "strike", "lose the reply", "report", 0, 1), PERSON, **DEPLOYED),
        "two messages",
    ),
    "a clean-up is announced": (
        ("deployed.finish.release:close", "is_news(report, before, now, kept)", "False"),
        told(PERSON, **DEPLOYED),
        "no message",
    ),
    "the status fits the outcome": (
        (
            "deployed.finish.report:_finish",
            "close(runtime, ending)",
            "close(runtime, ending) | {'outcome': 'planned'}",
        ),
        told(PERSON, **DEPLOYED, mode="unblock"),
        "the status does not fit",
    ),
    "13, the schedule takes up what was stopped": (
        ("store.items:ClusterItem.is_owed", "bool(self.unfinished or self.holder or self.asked)", "False"),
        ("deployed.schedule:_is_time_to_remind", "item.may_remind(now)", "False"),
        told((5, "deliver", 1), (5, "stop"), **DEPLOYED, ending="died"),
        "lost request",
    ),
    "13, a trigger that meets a lease is kept": (
        ("deployed.leases:Leases.launch", "item.ask(Asked(trigger))", "pass"),
        told((5, "ask", "schedule", False), (5, "deliver", 1), **DEPLOYED),
        "lost request",
    ),
    "14, the table's pause is read": (
        ("deployed.brakes:SharedCoordinator.brake", "if pause.since:", "if False:"),
        told((0, "pause", 300), PERSON, **DEPLOYED),
        "written in a pause",
    ),
    "7, the inventory is in the bucket first": (
        ("store.records:Records.save", "to_data(record)", "to_data(record) | {'entries': {}}"),
        told(PERSON, **DEPLOYED),
        "not in a saved inventory",
    ),
    "6, a stale state does not reach the next cluster": (
        ("policy.facts.state:is_same_cluster", "all(answers) if answers else None", "True"),
        told(PERSON, (7200, "nightly"), (5, "state", "stale")),
        "a live run's",
    ),
    "6, a stale state does not reach the next run's names": (
        ("policy.facts.state:StateProof.proves", 'in ("", resource.unique_id)', "is not None"),
        ("policy.facts.state:StateProof.gives_away", "state is None", "True"),
        told(
            (5, "state", "fresh"),
            (7200, "nightly"),
            (5, "end", "cluster gone"),
            (5, "state", "stale"),
            marked=False,
        ),
        "a live run's",
    ),
}
SEEN = SEEN_BY_THE_ORACLE | SEEN_IN_THE_SOAK
SEEN |= {
    rule: (*edits, partial(violations_in, story), said) for rule, (*edits, story, said) in OLD_RULES.items()
}
IN_MAKE_TEST = [*list(SEEN_BY_THE_ORACLE)[::4], *list(OLD_RULES)[::3]]  # the soak has the others
# These rules concern what the oracle's worlds lack. For each: the edit, and a test that must then fail.
SEEN_BY_A_TEST = {
    "1, only names in scope": (
        ("policy.rules.gate:refusal_by_name", "not config.in_scope(request.cluster)", "False"),
        "test_a_name_out_of_scope_is_refused_without_a_call",
    ),
    "11, the account and the region are checked": (
        ("policy.rules.gate:refusal_by_name", "asked and asked != ours", "False"),
        "test_a_request_for_another_place_is_refused",
    ),
    "12, IAM grants observe no write": (
        ("permissions.functions:kinds_deleted_by", "config.mode is Power.FINISH", "True"),
        "test_observe_grants_no_write",
    ),
    "6, a stale state proves nothing": (
        ("policy.facts.state:is_same_cluster", "all(answers) if answers else None", "True"),
        "test_a_stale_state_never_costs_tonights_cluster",
    ),
    "6, a state proves a name only with its unique id": (
        ("policy.facts.state:StateProof.gives_away", "if self._reused:", "if False:"),
        "test_a_stale_state_spares_an_apply_that_has_not_reached_its_cluster",
    ),
    "12, IAM denies what is held": (
        ("permissions.fence:_deny_held", "config.tags.hold", "'another-key'"),
        "test_our_tags_keys_are_the_configured_ones",
    ),
    "13, one execution for each cluster": (
        ("deployed.brakes:SharedCoordinator.enter", "self._leases.is_held(item)", "False"),
        "test_a_second_execution_waits_and_does_not_oust_the_first",
    ),
    "13, no request is lost": (
        ("deployed.brakes:SharedCoordinator.news", "for asked in item.asked", "for asked in []"),
        "test_a_stronger_trigger_during_an_unblock_takes_effect",
    ),
    "14, the pause is read": (
        ("deployed.brakes:SharedCoordinator.brake", "if pause.since:", "if False:"),
        "test_a_pause_holds_the_very_next_write_and_resume_lets_it_go_on",
    ),
    "14, the cap": (
        ("store.items:Cap.count", "len(begun) >= most", "False"),
        "test_the_cap_counts_only_what_writes_and_lets_the_next_go_an_hour_later",
    ),
}


@pytest.mark.parametrize(
    "rule", [pytest.param(rule, marks=[pytest.mark.soak] * (rule not in IN_MAKE_TEST)) for rule in SEEN]
)
def test_the_oracle_sees_a_rule_disabled(monkeypatch, rule):
    *edits, world, complaint = SEEN[rule]
    assert world() == []
    for function, code in (mutated(*edit) for edit in edits):
        monkeypatch.setattr(function, "__code__", code)
    found = world()
    assert any(violation.startswith(complaint) for violation in found), found


@pytest.mark.soak
@pytest.mark.parametrize("rule", SEEN_BY_A_TEST)
def test_a_test_sees_a_rule_disabled(rule):
    edit, test = SEEN_BY_A_TEST[rule]
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qx",
        "-p",
        "tests.proof.mutation",
        f"{file_of(test)}::{test}",
    ]
    environment = {**os.environ, VARIABLE: json.dumps(edit)}
    result = subprocess.run(command, cwd=HERE.parents[1], env=environment, capture_output=True, text=True)
    assert "1 failed" in result.stdout, result.stdout + result.stderr


def file_of(test):
    [path] = [path for path in HERE.parent.rglob("test_*.py") if f"def {test}(" in path.read_text()]
    return path


@pytest.mark.parametrize("rule", SEEN_BY_A_TEST)
def test_an_edit_that_only_the_soak_runs_still_fits_the_code(rule):
    edit, test = SEEN_BY_A_TEST[rule]
    assert mutated(*edit) and file_of(test)


@pytest.mark.parametrize("rule", SEEN)
def test_the_edits_for_the_soaks_worlds_still_fit_the_code(rule):
    assert all(mutated(*edit) for edit in SEEN[rule][:-2])


@pytest.mark.parametrize("name", JUDGES)
def test_the_oracle_imports_nothing_of_the_products(name):
    imported = set()
    for node in ast.walk(ast.parse((HERE / f"{name}.py").read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imported |= {node.module} if isinstance(node, ast.ImportFrom) else {a.name for a in node.names}
    assert imported - sys.stdlib_module_names <= {
        "tests.proof",
        *(f"tests.proof.{judge}" for judge in JUDGES),
    }
