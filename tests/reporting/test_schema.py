import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from eks_teardown.deployed.notify.delivery import output_of
from eks_teardown.documents.report import Action, Report
from eks_teardown.documents.serial import from_data, to_data
from eks_teardown.model import Outcome
from eks_teardown.reporting.html import html_of
from tests.reporting.samples import huge, real
from tests.reporting.schema import SCHEMA, assert_described

pytestmark = pytest.mark.xdist_group("reports")
HERE = Path(__file__).parent


@pytest.mark.parametrize("outcome", Outcome)
def test_a_real_report_of_each_outcome_is_described_in_full_and_loads_again(outcome):
    report = real()[outcome]
    data = json.loads(json.dumps(to_data(report)))

    assert_described(data)
    assert from_data(data, Report) == report


def test_so_is_the_output_that_was_cut_to_fit():
    output = json.loads(json.dumps(output_of(huge(), "s3://b/k")))

    assert output["left_out"] and len(json.dumps(output)) < 32_000
    assert_described(output)


def test_the_schema_is_one_and_lists_every_outcome_and_action():
    Draft202012Validator.check_schema(SCHEMA)

    assert SCHEMA["$defs"]["outcome"]["enum"] == list(Outcome)
    assert SCHEMA["$defs"]["resource"]["properties"]["action"]["enum"] == list(Action)


def test_a_report_stored_without_cost_or_link_still_loads_and_renders():
    data = json.loads((HERE / "stored_without_cost.json").read_text())

    Draft202012Validator(SCHEMA).validate(data)
    assert "#/v2/executions/details/arn:aws:states:" in html_of(from_data(data, Report))
