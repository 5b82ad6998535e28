"""Messages that must read as plain and true, for every value that can fill them."""

import re
from dataclasses import replace

import pytest

from eks_teardown.config import Config
from eks_teardown.documents.report import Action, Report, Row, Subject
from eks_teardown.model import SECRET, DataClass, Outcome, Resource
from eks_teardown.policy.rules.data import why_data_stays
from tests.reporting.test_renderings import each_rendering, terminal

EMPTY = Report(outcome=Outcome.CLEAN, reason="Done.", cluster=Subject("", "us-east-1", "123456789012"))


@pytest.mark.parametrize("data_class", DataClass)
def test_a_store_that_stays_names_its_flag_and_is_not_said_to_hold_anything(data_class):
    store = Resource(kind="x", id="y", data_class=data_class, size="0 records")

    assert why_data_stays(store, Config()) == (
        f"it counts as data (0 records), and goes only with --delete-data {data_class}, or delete_data"
    )


def test_a_headline_with_no_cluster_has_no_gap():
    assert terminal(EMPTY).startswith("CLEAN  (123456789012, us-east-1)\n")


@each_rendering
def test_a_secret_is_called_by_its_name(render):
    rows = [
        Row(kind=kind, id=identifier, action=Action.KEPT, reason="kept", blocks_clean=True)
        for kind, identifier in ((SECRET, "ci/db-master-Ab3dEf"), ("iam:role", "ci-worker"))
    ]

    text = render(replace(EMPTY, resources=rows))

    assert re.search("ci/db-master.*ci-worker", text, re.DOTALL) and "Ab3dEf" not in text


def test_a_sentence_calls_a_secret_by_its_name_too():
    assert str(Resource(kind=SECRET, id="db-master-Ab3dEf", label="secret")) == "secret db-master"
