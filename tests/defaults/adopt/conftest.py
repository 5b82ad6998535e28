from dataclasses import replace

import pytest

from tests.defaults.adopt.leaks import leaked, unmarked
from tests.harness import NAME
from tests.proof.adoption import AdoptionJudge


@pytest.fixture(autouse=True)
def whole_history(sim):
    sim.cloud.switches = replace(sim.cloud.switches, history_gaps="none")


@pytest.fixture
def leak(sim):
    return leaked(unmarked(sim))


@pytest.fixture
def adopt(sim, pipeline):
    """Says yes, under the judge."""

    def adopt(*leaks, words=()):
        judge = AdoptionJudge(sim, *leaks)
        with judge.watching(NAME):
            result = pipeline.run("adopt", NAME, "--yes", "--json", *words)
            judge.hears(result.report)
        assert judge.violations == []
        return result

    return adopt
