"""What a newcomer reads in a CI log: one verdict, what stayed and why, and then what to do."""

import re
from pathlib import Path

import pytest

from eks_teardown.demo.root import apply_root, destroy_cut_short
from tests.brakes.stack import DAY, bare_run
from tests.cli.test_deployed_commands import stack  # noqa: F401
from tests.harness import NAME, REGION, ids_left
from tests.terraform.conftest import terraform  # noqa: F401
from tests.terraform.test_destroy import FAILS

HEADLINE = re.compile(r"^([A-Z][A-Z ]*[A-Z])  (?:\S+  )?\(\d{12}, .*\)$", re.MULTILINE)
REAP = ("reap", "--clusters", "aws-*", "--region", REGION)
CLEAR = ("check", NAME, "--region", REGION, "--clear")
QUICK = ("--settle", "0", "--poll", "2m")


def assert_is_short(result, verdict, report, in_all):
    """The numbers are the most lines on stdout, and on both streams."""
    log = result.err + result.out
    assert HEADLINE.findall(log) == [verdict] and result.out.startswith(verdict), log
    assert len(result.out.splitlines()) <= report and len(log.splitlines()) <= in_all, log


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        (CLEAR[:-1], "CHECK PASSED"),
        (CLEAR, "CHECK PASSED"),
        (("plan", NAME), "NOT FOUND"),
        (("run", NAME, "--yes"), "NOT FOUND"),
        ((*REAP, "--yes"), "NOT FOUND"),
    ],
)
def test_a_good_night_takes_a_few_lines(cli, words, verdict):
    assert_is_short(cli(*words), verdict, report=4, in_all=6)


def test_what_only_reads_ends_with_the_next_command(cli, sim, leak):
    sim.clock.sleep(DAY)

    check, plan, reap = cli(*CLEAR[:-1]), cli("plan", NAME), cli(*REAP)

    assert_is_short(check, "BLOCKED", report=17, in_all=19)
    assert_is_short(plan, "PLANNED", report=32, in_all=34)
    assert_is_short(reap, "PLANNED", report=36, in_all=39)
    for result in (check, plan, reap):
        assert re.search(r"\nNext\n  eks-teardown .*\n\Z", result.out)
    assert leak.vpc_id in plan.out and leak.vpc_id in reap.out and "On what proof" in reap.out


@pytest.mark.parametrize(
    ("words", "verdict"),
    [(CLEAR, "CHECK PASSED"), (("run", NAME, "--yes"), "CLEAN"), ((*REAP, "--yes"), "CLEAN")],
)
def test_what_went_is_counted_in_the_report_and_listed_in_its_files(cli, sim, leak, words, verdict):
    sim.clock.sleep(DAY)
    subnets = [one for one in ids_left(leak) if one.startswith("subnet-")]

    result = cli(*words, *QUICK, "--markdown", "report.md", "--html", "report.html")

    assert_is_short(result, verdict, report=16, in_all=32)
    assert re.search(r"Deleted \(13\): .*subnet \(2\)", flat(result.out))
    assert "Instances failed to join" in flat(result.out) and "cancel-key-deletion" in result.out
    for identifier in (leak.vpc_id, *subnets):
        assert identifier not in result.out and result.err.count(identifier) == 1
        assert identifier in Path("report.md").read_text() and identifier in Path("report.html").read_text()


def test_a_clearing_that_is_blocked_leads_with_the_cause_and_ends_with_the_way_past(cli, sim):
    (leak := apply_root(sim)).fail_nodegroup()
    destroy_cut_short(leak)
    sim.clock.sleep(DAY)

    blocked = cli(*CLEAR, *QUICK)

    assert_is_short(blocked, "BLOCKED", report=30, in_all=50)
    parts = ["Remains (8)", "counts as data (20 GB)", "kept by the above:", "Deleted (", "\nNext\n"]
    assert sorted(parts, key=blocked.out.index) == parts
    assert blocked.out.endswith("--delete-data databases\n")
    assert flat(blocked.out).count("counts as data") == 1
    assert "Deleted (23, all in an earlier execution):" in cli(*REAP, "--yes", *QUICK).out

    asked = cli("run", NAME, "--delete-data", "databases", *QUICK, answer="y\n")

    assert leak.vpc_id in asked.err.partition("[y/N]")[0]
    assert "database  aws-test-dev-db (databases, 20 GB)" in asked.out
    assert asked.out.startswith("CLEAN") and len(asked.out.splitlines()) <= 15


def test_a_clearing_that_runs_out_of_time_says_so_and_the_next_counts_only_its_own(cli, sim, leak):
    sim.clock.sleep(DAY)

    first = cli(*CLEAR, *QUICK, "--timeout", "8m")
    second = cli(*CLEAR, *QUICK)

    assert "Time ran out after 8m" in flat(first.out) and "cleared 1 resource." in flat(first.out)
    assert "cleared 12 resources." in flat(second.out)
    assert "Deleted (13, 1 of them in an earlier execution):" in second.out


def test_reap_tells_of_each_cluster_within_its_one_report(cli, sim):
    for name in ("aws-a", "aws-b"):
        bare_run(sim, name)
    sim.clock.sleep(DAY)

    result = cli(*REAP, "--yes", *QUICK)

    assert_is_short(result, "CLEAN", report=32, in_all=45)
    assert re.findall(r"^(\S+): clean \(", result.out, re.MULTILINE) == ["aws-a", "aws-b"]


@pytest.mark.usefixtures("stack")
def test_start_sums_up_and_status_has_the_whole(cli, leak):
    started = cli("start", NAME, "--wait")

    assert_is_short(started, "CLEAN", report=15, in_all=22)
    command = started.err.partition("For the whole report: eks-teardown ")[2].split()
    assert leak.vpc_id not in started.out and leak.vpc_id in cli(*command).out
    assert len(cli("status").out.splitlines()) <= 9


def test_destroy_adds_little_to_terraforms_own_lines(cli, sim, terraform):  # noqa: F811
    terraform.runs.append(leak := apply_root(sim))
    leak.fail_nodegroup()

    result = cli("destroy", "--finish", "--run", "100", *QUICK, "--", "-auto-approve")

    result.out = result.out.removeprefix("Destroy complete!\n")
    assert_is_short(result, "CLEAN", report=9, in_all=16)
    assert "Deleted (1): node group" in result.out and "us-east-1, 0s)" not in result.out


def test_destroy_that_had_to_finish_still_has_one_report(cli, leak, terraform):  # noqa: F811
    terraform.runs.append(leak)
    terraform.on_destroy = lambda: FAILS

    result = cli("destroy", "--finish", "--cluster", NAME, "--attempts", "1", *QUICK, "--", "-auto-approve")

    result.out = result.out.removeprefix(FAILS[1])
    assert_is_short(result, "CLEAN", report=16, in_all=38)


def test_yes_skips_the_plans_list_but_not_its_data_or_warnings(cli, sim):
    apply_root(sim, nodegroups=False)

    result = cli("run", NAME, "--yes", "--delete-data", "databases", *QUICK)

    before = flat(result.err.partition("Deleting")[0])
    assert "on your word alone" in before and "database aws-test-dev-db (databases, 20 GB)" in before
    assert "Would delete" not in result.err
