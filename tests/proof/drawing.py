"""From a seed to its worlds."""

from hypothesis import HealthCheck, given, seed, settings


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
