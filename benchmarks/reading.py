"""One full read in real time, through botocore, where each call takes 100 ms.

The target is 1.5 times what EC2's calls alone would take in a row. With data stores it is missed: ten
questions to history go in a row, as CloudTrail allows two a second.
"""

import time
from collections import Counter
from statistics import median

from benchmarks.common import figure, leak
from eks_teardown.aws.calls import WORKERS
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.resources.reader import Reader
from eks_teardown.simulator import Simulator, worlds
from eks_teardown.stages.admit import new_record
from tests.harness import NAME, Product

LATENCY, TRIES = 0.1, 5


def one_read(sim, context, workers):
    request = Request(cluster=NAME, trigger=Trigger(Source.OPERATOR), dry_run=True)
    context.aws.workers = workers
    sim.calls.clear()
    started = time.monotonic()
    survey = Reader(context.aws, context.config, new_record(context, request, "reading", None)).survey()
    assert not survey.blind_spots
    return time.monotonic() - started


def measure(label, build):
    with Simulator() as sim:
        build(sim)
        context = Product(sim, botocore=True, delete_data=["databases"]).context(deployed=False)
        sim.before_call(lambda _call: time.sleep(LATENCY))
        cold = one_read(sim, context, WORKERS)  # it also builds the clients
        seconds = median(one_read(sim, context, WORKERS) for _ in range(TRIES))
        serial = one_read(sim, context, 1)
        ((service, calls),) = Counter(call.service for call in sim.calls).most_common(1)
    ratio = seconds / (calls * LATENCY)
    detail = f"{ratio:.2f}: {seconds:.1f} s over {calls} calls to {service} in a row"
    detail += f" (the first read {cold:.1f} s; on one thread {serial:.1f} s)"
    figure(f"one full read of {label}, over its slowest service's time", detail, "at most 1.5", ratio <= 1.5)


if __name__ == "__main__":
    measure("the leak", leak)
    measure("a whole stack with stores", lambda sim: worlds.with_data(worlds.nightly(sim)))
