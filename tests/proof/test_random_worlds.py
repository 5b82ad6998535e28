import os

import pytest
from hypothesis import note

from tests.proof.drawing import for_each_drawn
from tests.proof.stories import (
    deployed_stories,
    stories,
    stories_with_a_state,
    stories_with_data,
    stories_with_stacks,
)
from tests.proof.telling import violations_in

FIRST_SEED = int(os.environ.get("SEED", "1"))
# For each sort of world: how many in `make test`, for how many seeds in `make soak`, and how many for each.
SORTS = {
    "direct": (stories, 20, 51, 100),
    "with-a-state": (stories_with_a_state, 2, 4, 100),
    "with-stacks": (stories_with_stacks, 1, 2, 100),
    "deployed": (deployed_stories, 2, 8, 50),
    "with-data": (stories_with_data, 4, 20, 25),
}
SOAK = [
    pytest.param(sort, number, id=f"seed-{number}-{sort}")
    for sort, (_, _, seeds, _) in SORTS.items()
    for number in range(FIRST_SEED, FIRST_SEED + seeds)
]


def explore(strategy, number, worlds, replay):
    def holds(story):
        note(f"Seed {number}. Replay with: {replay}")
        assert violations_in(story) == []

    for_each_drawn(strategy, number, worlds, holds)


@pytest.mark.parametrize("sort", SORTS)
def test_a_few_random_worlds_break_no_invariant(sort):
    strategy, worlds, _, _ = SORTS[sort]
    explore(strategy, 0, worlds, ".venv/bin/pytest tests/proof/test_random_worlds.py")


@pytest.mark.soak
@pytest.mark.parametrize(("sort", "number"), SOAK)
def test_no_random_world_breaks_an_invariant(sort, number):
    strategy, _, _, worlds = SORTS[sort]
    explore(strategy, number, worlds, f"make replay SEED={number}")
