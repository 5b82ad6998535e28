"""A failure that cannot be had again cannot be fixed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import strategies as st

from tests.proof.drawing import drawn
from tests.proof.stories import deployed_stories, stories, stories_with_a_state, stories_with_data

CALLS_OF_SOME_WORLDS = """
from tests.proof import drawing, stories, telling, trial
leave = trial.Trial.__exit__
def show(self, *_):
    print(*((c.time, c.caller, c.operation, c.error_code) for c in self.sim.calls), self.oracle.writes)
    leave(self, None, None, None)
trial.Trial.__exit__ = show
for sort in (stories.stories, stories.stories_with_a_state, stories.deployed_stories):
    for story in drawing.drawn(sort, 1, 6):
        telling.violations_in(story)
"""


def test_a_seed_draws_the_same_worlds_whatever_is_imported(tmp_path, monkeypatch):
    def draw():
        sorts = (stories, stories_with_a_state, deployed_stories, stories_with_data)
        worlds = [drawn(sort, 42, 8) for sort in sorts]
        return worlds, drawn(st.lists(st.integers(0, 10**4), min_size=30), 42, 8)

    worlds, numbers = draw()
    (tmp_path / "many_numbers.py").write_text(f"NUMBERS = {list(range(1000))}")
    monkeypatch.syspath_prepend(tmp_path)
    __import__("many_numbers")
    worlds_after, numbers_after = draw()

    assert numbers_after != numbers, "Hypothesis no longer heeds what is imported, so this shows nothing"
    assert worlds_after == worlds


@pytest.mark.soak
def test_a_world_makes_the_same_calls_in_every_process():
    def calls(hash_seed):
        command, environment = [sys.executable, "-c", CALLS_OF_SOME_WORLDS], {"PYTHONHASHSEED": hash_seed}
        root = Path(__file__).parents[2]
        return subprocess.check_output(command, cwd=root, env=os.environ | environment).splitlines()

    first, second = calls("1"), calls("2")
    assert [n for n in range(18) if first[n] != second[n]] == []
