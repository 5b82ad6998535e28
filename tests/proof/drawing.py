"""From a seed to its worlds."""

import os

from hypothesis import HealthCheck, given, seed, settings

FIRST_SEED = int(os.environ.get("SEED", "1"))


def for_each_drawn(strategy, number, how_many, check):
    @seed(number)
    @settings(max_examples=how_many, database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(strategy)
    def holds(story):
        check(story)

    holds()


def drawn(strategy, number, how_many):
    found = []
    for_each_drawn(strategy, number, how_many, found.append)
    return found
