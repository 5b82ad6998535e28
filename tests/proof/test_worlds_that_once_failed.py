"""Shrunk random worlds, each named for what it shows."""

import pytest

from tests.proof.stories import Story
from tests.proof.telling import violations_in

WORLDS = {
    "a name that was seen gone and is back is another thing": Story(
        run_ids="same",
        others=("borrowed role",),
        deployed=True,
        events=((25200, "nightly"), (5, "deliver", 32)),
        stores=("subnet group",),
    ),
    "an undated name may have been made again between two reads": Story(
        run_ids="none",
        shared=("network",),
        events=((240, "deliver", 53), (240, "ask", "operator", True), (1260, "plan"), (0, "nightly")),
        stores=("subnet group", "protected database"),
    ),
    "what a shared VPC uses is not our cluster's": Story(
        run_ids="none",
        shared=("network",),
        others=("copy",),
        events=((1260, "ask", "operator", False), (540, "nightly")),
        stores=("dhcp options",),
    ),
    "a neighbour's copy of the mark does not opt a run in": Story(
        ending="cluster gone", marked=False, others=("copy",), events=((5, "ask", "person", False),)
    ),
    "a VPC that bears a neighbour's run id may be ours": Story(
        others=("copy with our run id",),
        events=(
            (25200, "ask", "operator", False),
            (60, "terraform"),
            (2100, "ask", "person", False),
            (240, "nightly"),
        ),
        stores=("aurora",),
    ),
    "a database's log group comes back, whoever deleted the database": Story(
        events=((1260, "deliver", 52), (540, "ask", "operator", False)),
        stores=("aurora",),
        delete_data=("databases",),
    ),
    "a kept database needs no endpoint": Story(switches={"guardduty": True}, stores=("database",)),
}


@pytest.mark.parametrize("name", WORLDS)
def test_no_invariant_is_broken(name):
    assert violations_in(WORLDS[name]) == []
