"""Most tests skip botocore for speed. These hold that short cut to what botocore really does."""

from collections import Counter
from datetime import UTC, datetime

import pytest
from botocore.exceptions import ClientError, ConnectionClosedError

from eks_teardown.aws import CLIENT_CONFIG
from eks_teardown.simulator import Simulator, Switches, worlds
from eks_teardown.simulator.worlds import everything
from tests.harness import Product

START = datetime(2026, 3, 1, tzinfo=UTC)


def calls_of(build, botocore):
    with Simulator(Switches(short_pages=True), start=START) as sim:
        worlds.nightly(sim, "aws-test-other-eks")
        build(sim)
        sim.limit_pages(7)
        sim.durations.shorten(5)
        product = Product(
            sim, botocore=botocore, settle="20s", delete_stacks=True, lift_termination_protection=True
        )
        assert product.run().outcome == "clean"
        # Neighbours are read side by side, so order is not compared, nor the tokens that follow it.
        return Counter(
            (c.time, c.region, c.operation, str(sorted(_without_tokens(c.params).items())), c.error_code)
            for c in sim.calls
        )


def _without_tokens(params):
    return {key: value for key, value in params.items() if key.lower() not in ("nexttoken", "marker")}


@pytest.mark.parametrize("build", [everything, worlds.eksctl])
def test_a_teardown_makes_the_same_calls_with_and_without_botocore(build):
    assert calls_of(build, botocore=False) == calls_of(build, botocore=True)


@pytest.mark.parametrize("kind", ["deny", "throttle", "error500", "lose_reply"])
@pytest.mark.parametrize(
    ("service", "method"),
    [("eks", "list_clusters"), ("ec2", "describe_vpcs"), ("iam", "list_policies"), ("kms", "list_aliases")],
)
def test_a_fault_is_retried_and_raised_in_the_same_way(sim, service, method, kind):
    def meet(session):
        before = len(sim.calls)
        with pytest.raises((ClientError, ConnectionClosedError)) as caught:
            getattr(session.client(service, config=CLIENT_CONFIG), method)()
        reply = getattr(caught.value, "response", None) or {}
        retries = reply.get("ResponseMetadata", {}).get("RetryAttempts")
        return len(sim.calls) - before, reply.get("Error"), retries

    sim.faults.add(kind=kind)
    assert meet(sim.direct_session()) == meet(sim.session())
