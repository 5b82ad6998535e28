"""A report with every field of 5857b28 in use. Never edit or remake report-1.json."""

import json
from pathlib import Path

from eks_teardown.documents.report import Report
from eks_teardown.documents.serial import from_data, to_data
from tests.stored.test_inventory import holds_all_of

STORED = json.loads(Path(__file__).with_name("report-1.json").read_bytes())


def test_schema_1_loses_nothing():
    assert holds_all_of(STORED, to_data(from_data(STORED, Report)))
