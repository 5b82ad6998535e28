"""What the report says of cost and order, from real runs."""

from dataclasses import replace

import pytest

from eks_teardown.policy.verdict.outcome import Verdict
from eks_teardown.reporting.build import report_without_read
from eks_teardown.resources.prices import PRICES_DATE, hourly_prices
from eks_teardown.simulator import worlds
from tests.harness import HOLD, NAME, Product
from tests.reporting.samples import real

pytestmark = pytest.mark.xdist_group("reports")


def charges(report):
    return {charge.label: charge for charge in report.cost.charges}


def test_nodes_are_no_rows_but_they_count_and_a_strangers_instance_does_not():
    plan, done = real()["planned"], real()["blocked"]

    for report in (plan, done):
        assert not [row for row in report.resources if row.kind == "ec2:instance"]
        assert charges(report)["instance"].count == 4
    assert charges(plan)["instance"].hourly == pytest.approx(4 * 0.0416)
    assert charges(plan)["cluster"].total == pytest.approx(9 * 0.10, rel=0.01)
    assert (plan.cost.prices, plan.cost.prices_date) == (hourly_prices(), PRICES_DATE)


def test_only_what_remains_is_still_billed():
    plan, blocked, clean = (real()[outcome] for outcome in ("planned", "blocked", "clean"))

    assert plan.cost.hourly_remaining == plan.cost.hourly == blocked.cost.hourly
    staying = sum(row.hourly_cost for row in blocked.resources if row.blocks_clean)
    assert 0 < blocked.cost.hourly_remaining == pytest.approx(staying)
    assert clean.cost.hourly_remaining == 0
    assert charges(clean)["cluster"].total == charges(blocked)["cluster"].total
    assert charges(clean)["NAT gateway"].total > charges(blocked)["NAT gateway"].total


def test_a_live_run_is_no_leak():
    assert "cluster" not in charges(real()["unblocked"])
    assert real()["not_found"].cost is None


def test_the_nodes_of_a_group_that_stays_are_still_billed(sim):
    run = worlds.nightly(sim)
    group = sim.client("eks").describe_nodegroup(clusterName=NAME, nodegroupName=run.nodegroups[0])
    sim.client("eks").tag_resource(resourceArn=group["nodegroup"]["nodegroupArn"], tags={HOLD: "yes"})

    report = Product(sim).run()

    own = sum(row.hourly_cost for row in report.resources if row.blocks_clean)
    assert report.cost.hourly_remaining >= own + 0.0416


def test_after_names_rows_and_a_whole_stands_in_for_its_parts(sim):
    run = worlds.nightly(sim)
    worlds.load_balancer(run)
    product = Product(sim)
    plan, done = product.plan(), product.run()
    record = product.records.load(NAME, done.execution)
    from_memory = report_without_read(record, Verdict(done.outcome, ""), done.ended)

    for report in (plan, done, from_memory):
        rows = {row.ref: row for row in report.resources}
        assert all(set(row.after) <= rows.keys() - {row.ref} for row in rows.values())
        # Only their network interfaces are in the subnets' way, and those are no rows.
        before_subnets = {rows[r].label for row in rows.values() if row.label == "subnet" for r in row.after}
        assert {"node group", "load balancer"} <= before_subnets
    assert replace(from_memory.cost, charges=()) == replace(done.cost, charges=())
