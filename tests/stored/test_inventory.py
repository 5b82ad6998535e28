"""What a release has stored must open, whole, in every later one. Never edit or remake these files."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from eks_teardown.documents.record import Record
from eks_teardown.documents.serial import from_data, to_data
from eks_teardown.errors import BadInput
from eks_teardown.simulator import Simulator, worlds
from tests.harness import NAME, Product, rows

STORED = json.loads(Path(__file__).with_name("inventory-1.json").read_bytes())


def holds_all_of(stored, now):
    if isinstance(stored, dict):
        return all(key in now and holds_all_of(value, now[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(now) and all(map(holds_all_of, stored, now))
    return stored == now


def test_format_1_loses_nothing():
    assert holds_all_of(STORED, to_data(from_data(STORED, Record)))


def test_a_later_run_goes_on_from_it():
    with Simulator(start=datetime(2026, 3, 2, tzinfo=UTC)) as sim:
        product, record = Product(sim), from_data(STORED | {"execution": "earlier"}, Record)
        product.records.save(record)
        product.records.make_latest(record)
        sim.client("logs").create_log_group(logGroupName=f"/aws/eks/{NAME}/cluster")

        report = product.run(run="100")

        assert (report.outcome, worlds.names_taken(sim)) == ("clean", []), report.reason
    assert [issue.code for issue in report.nodegroup_issues] == ["NodeCreationFailure"]
    assert NAME in rows(report, "deleted")


def test_a_newer_format_is_refused(sim):
    product, record = Product(sim), from_data(STORED | {"format": 99}, Record)
    product.records.save(record)
    with pytest.raises(BadInput, match="newer release"):
        product.records.load(NAME, record.execution)
