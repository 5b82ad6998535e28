"""Threads change how long a read takes, and nothing else."""

import random
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from threading import Barrier

import pytest

from eks_teardown.aws.calls import WORKERS
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.resources.reader import Reader
from eks_teardown.simulator import worlds
from eks_teardown.stages.admit import new_record
from tests.every_kind import OPT_INS, add_all_that_stays, all_that_goes
from tests.harness import NAME, Product, state_of

PATIENCE = 30  # only a deadlock waits this long


def a_reader(product, workers, dry_run=True):
    product.aws.workers = workers
    context = product.context(deployed=False)
    request = Request(cluster=NAME, trigger=Trigger(Source.OPERATOR), dry_run=dry_run)
    return Reader(context.aws, context.config, new_record(context, request, "reading", None))


def survey_and_calls(sim, product, workers):
    sim.calls.clear()
    survey = a_reader(product, workers).survey()
    calls = Counter(repr((call.region, call.service, call.operation, call.params)) for call in sim.calls)
    return list(survey.resources.items()), survey.blind_spots, survey.unasked, calls


@pytest.fixture
def product(sim):
    add_all_that_stays(all_that_goes(sim))
    worlds.nightly(sim, f"{NAME}-2")
    return Product(sim, **OPT_INS)


def test_threads_make_the_same_calls_and_the_same_survey_whatever_is_denied(sim, product):
    assert survey_and_calls(sim, product, WORKERS) == survey_and_calls(sim, product, 1)
    assert sim.calls[0].operation == "DescribeCluster"
    operations = sorted({(call.service, call.operation) for call in sim.calls})
    for seed in range(4):
        draw = random.Random(seed)
        faults = [sim.faults.add(*one, "deny") for one in draw.sample(operations, 6)]
        serial = survey_and_calls(sim, product, 1)
        assert survey_and_calls(sim, product, draw.choice([2, 5, WORKERS])) == serial, seed
        assert serial[1]
        for fault in faults:
            sim.faults.remove(fault)


def test_services_are_read_at_once_and_after_the_cluster(sim):
    worlds.nightly(sim)
    meeting = Barrier(3, timeout=PATIENCE)
    slow = ("DescribeVpcs", "GetAccountAuthorizationDetails", "DescribeDBInstances")
    sim.before_call(lambda call: call.operation in slow and meeting.wait())
    sim.calls.clear()

    assert a_reader(Product(sim), WORKERS).survey().blind_spots == ()
    assert sim.calls[0].operation == "DescribeCluster"
    assert [sum(call.operation == name for call in sim.calls) for name in slow] == [1, 1, 1]


def test_no_kinds_ask_each_other_in_a_circle(sim, product, monkeypatch):
    """Two threads would wait for each other. All reads count together, as each may take half of a circle."""
    asking, asks, of = ["the survey"], defaultdict(set), Reader.of

    def traced(reader, name):
        asks[asking[-1]].add(name)
        asking.append(name)
        try:
            return of(reader, name)
        finally:
            asking.pop()

    def survey(dry_run, for_cluster):
        reader = a_reader(product, 1, dry_run)
        reader.for_cluster = for_cluster
        assert reader.survey().blind_spots == ()

    monkeypatch.setattr(Reader, "of", traced)
    survey(dry_run=True, for_cluster=False)
    survey(dry_run=False, for_cluster=True)
    sim.faults.add("eks", "DescribeCluster", code="ResourceNotFoundException")
    survey(dry_run=False, for_cluster=False)

    assert "rds:db" in asks["ec2:network-interface"]
    TopologicalSorter(asks).prepare()


def test_a_read_that_waits_for_itself_fails_and_does_not_hang(sim):
    reader = a_reader(Product(sim), 1)
    with pytest.raises(RuntimeError, match="waits for itself"):
        reader.once("a", lambda: reader.once("b", lambda: reader.once("a", list)))


def test_an_interrupt_on_one_thread_ends_the_read(sim):
    worlds.nightly(sim)

    def interrupt(call):
        if call.operation == "GetAccountAuthorizationDetails":
            raise KeyboardInterrupt

    sim.before_call(interrupt)
    with pytest.raises(KeyboardInterrupt):
        a_reader(Product(sim), WORKERS).survey()


def test_a_whole_teardown_on_threads_leaves_nothing_and_spares_the_neighbour(sim):
    run, neighbour = worlds.nightly(sim), worlds.nightly(sim, f"{NAME}-2")
    before, product = state_of(sim, neighbour), Product(sim)
    product.aws.workers = WORKERS

    assert (product.run().outcome, run.left()) == ("clean", set())
    assert state_of(sim, neighbour) == before
