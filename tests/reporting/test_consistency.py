"""In seeded worlds, no two statements of one report disagree, and its counts add up."""

import random
import re
from collections import Counter
from dataclasses import replace
from datetime import timedelta

import pytest

from eks_teardown.documents.report import Action
from eks_teardown.model import Outcome
from eks_teardown.reporting.blocking import stops_of
from eks_teardown.reporting.chat import slack_message
from eks_teardown.reporting.html import html_of
from eks_teardown.reporting.markdown import markdown_of
from eks_teardown.reporting.merged import merged
from eks_teardown.reporting.plain import text_of
from eks_teardown.reporting.timeline import timeline_of
from eks_teardown.reporting.view import Limits, view_of
from eks_teardown.simulator import Simulator, worlds
from tests.harness import MARK, NAME, Product, tag_ec2
from tests.reporting.samples import out_of_time, plan_with_a_denied_read, real, with_a_database
from tests.reporting.test_renderings import terminal

pytestmark = pytest.mark.xdist_group("reports")


def careless_neighbour(run):
    neighbour = worlds.nightly(run.sim, "staging")
    worlds.misnamed_balancer(neighbour, NAME)
    worlds.restored_volume(neighbour, NAME)
    tag_ec2(run.sim, neighbour.vpc_id, MARK, NAME)


EXTRAS = (
    worlds.database,
    worlds.queue,
    worlds.bucket,
    worlds.load_balancer,
    worlds.karpenter,
    worlds.orphan_interface,
    worlds.foreign_instance,
    worlds.csi_volume,
    worlds.secret,
    lambda run: run.fail_nodegroup(),
    careless_neighbour,
    lambda run: tag_ec2(run.sim, run.vpc_id, "Name", "Deleted (3) 7 resources would be deleted"),
)
FAULTS = (
    ("ec2", "DescribeNatGateways"),
    ("iam", "DeleteRole"),
    ("ec2", "DeleteSubnet"),
    ("logs", "DescribeLogGroups"),
)
WENT = (Action.DELETED, Action.SCHEDULED, Action.ALREADY_GONE)


def reports_of(seed):
    draw = random.Random(seed)
    with Simulator() as sim:
        run = worlds.nightly(sim)
        for add in draw.sample(EXTRAS, draw.randint(0, 4)):
            add(run)
        sim.clock.sleep(draw.choice((60, 9 * 3600)))
        if draw.random() < 0.3:
            sim.faults.add(*draw.choice(FAULTS), "deny")
        product = Product(sim, delete_data=draw.choice(([], ["databases", "buckets", "queues", "secrets"])))
        timeout = timedelta(minutes=draw.randint(1, 25)) if draw.random() < 0.5 else None
        return [product.plan(), product.run(timeout=timeout, unblock=draw.random() < 0.1)]


def number_in(pattern, text):
    found = re.search(pattern, text)
    return found and int(found[1])


def assert_counts_add_up(report):
    rows, view = report.resources, view_of(report)
    assert len({row.ref for row in rows}) == len(rows)
    assert sum(section.count for section in view.sections) == len(rows)
    for section in view.sections:
        assert (
            sum(count for _, count in section.tally) == sum(i.count for i in section.items) == section.count
        )
    assert all(section.more >= 0 for section in view_of(report, Limits(3, 400, 600)).sections)

    planned = sum(row.action is Action.WOULD_DELETE for row in rows)
    assert set(re.findall(r"(\d+) resources? would be deleted", report.reason)) <= {str(planned)}
    left = sum(row.blocks_clean for row in rows)
    told = re.findall(r"(\d+) of the run's resources", report.reason)
    assert not told or sum(map(int, told)) == left
    if listed := re.search(r"Still there: (.*?)\.( |$)", view.remains):
        counts = (number_in(r"(\d+)(\)| more)$", part) or 1 for part in re.split(", | and ", listed[1]))
        assert sum(counts) == next(section.count for section in view.sections if section.key == "remains")
    if cost := report.cost:
        assert sum(charge.hourly for charge in cost.charges) == pytest.approx(cost.hourly, abs=1e-4)
        assert sum(charge.total for charge in cost.charges) == pytest.approx(cost.total, abs=1e-4)
    if timeline := timeline_of(report):
        assert sum((lane.span for lane in timeline.lanes), timedelta()) == timeline.span


def assert_statements_agree(report):
    rows, view = report.resources, view_of(report)
    left = [row for row in rows if row.blocks_clean]
    assert not (left and Outcome.CLEAN in (report.outcome, report.would_end))
    assert bool(report.would_end) >= any(row.action is Action.WOULD_DELETE for row in rows)
    assert not (report.would_end and any(row.action in (*WENT, Action.FAILED) for row in rows))

    taken = {(name.kind, name.name) for name in report.names if name.collides}
    assert bool(taken) == (report.next_run_can_start is False)
    assert not taken or any(name in view.next_run for _, name in taken)
    barred = {(name.kind, name.name) for name in report.names if "bars" in name.reason}
    assert not (taken - barred) & {(row.kind, row.id) for row in rows if row.action in WENT}

    billed = sum(row.hourly_cost for row in rows if row.blocks_clean or row.action is Action.WOULD_DELETE)
    assert billed <= (report.cost.hourly_remaining if report.cost else 0) + 1e-4
    if report.cost:
        assert report.cost.hourly_remaining <= report.cost.hourly
        assert not (left and "has stopped" in view.bill.summary)
        assert ("still billed" in view.bill.rate[1]) == ("still being billed" in view.bill.summary)

    awaited = report.reason.partition("while waiting for ")[2]
    assert not [row.id for row in rows if row.action in WENT and awaited == f"{row.label} {row.id}."]
    deleting = Counter(row.label for row in rows if row.deleting)
    for count, label in re.findall(r"(?:^|, )(\d+) ([\w ]+?)s?(?=[,.])", awaited):
        assert int(count) == deleting[label] or label == "network interface", awaited  # those are no rows

    place = {row.ref: index for index, row in enumerate(rows) if row.action is Action.WOULD_DELETE}
    assert all(place[r] < place[row.ref] for row in rows if row.ref in place for r in row.after)
    stops = stops_of(report)
    assert all(stops.index(blocker) < stops.index(stop) for stop in stops for blocker in stop.blockers)


def assert_renderings_agree(report):
    """Each heads the same lists with the same counts."""
    texts = (terminal(report), markdown_of(report), text_of(report), str(slack_message(report)))
    for section in view_of(report).sections:
        for text in texts:
            assert re.search(rf"{section.title}(, in order)? \({section.count}\)", text), section.title
        assert f"<b>{section.count}</b>{section.title}<" in html_of(report)


@pytest.mark.parametrize(
    "seed", [*range(5), *(pytest.param(n, marks=pytest.mark.soak) for n in range(5, 60))]
)
def test_the_reports_of_a_seeded_world_hold_together(seed):
    for report in reports_of(seed):
        assert_renderings_agree(report)
        assert_counts_add_up(report)
        assert_statements_agree(report)


def test_so_does_one_report_for_two_clusters():
    other = "aws-test-other-eks"
    with Simulator() as sim:
        worlds.database(worlds.nightly(sim))
        worlds.foreign_instance(worlds.nightly(sim, other))
        sim.clock.sleep(3600)
        each = [Product(sim).run(name) for name in (NAME, other)]
    report = merged(each)

    assert_counts_add_up(report)
    assert_statements_agree(report)
    assert f"For {NAME}: 8 of" in report.reason and f"For {other}: 11 of" in report.reason
    for figure in ("hourly", "hourly_remaining"):
        assert getattr(report.cost, figure) == pytest.approx(sum(getattr(one.cost, figure) for one in each))
    assert report.cost.total >= sum(one.cost.total for one in each) - 0.001


def test_what_two_clusters_share_is_priced_once():
    first = with_a_database()
    second = replace(first, cluster=replace(first.cluster, name="spoke"))

    cost = merged([first, second]).cost

    counts = {charge.label: charge.count for charge in cost.charges}
    assert (counts["database"], counts["NAT gateway"], counts["instance"]) == (1, 1, 6)
    assert cost.hourly_remaining == first.cost.hourly_remaining


def test_so_do_the_samples():
    for report in (*real().values(), with_a_database(), out_of_time(), plan_with_a_denied_read()):
        assert_counts_add_up(report)
        assert_statements_agree(report)
