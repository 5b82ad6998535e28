from datetime import UTC, datetime

import boto3
import pytest

from eks_teardown.simulator import Simulator


@pytest.mark.parametrize(("service", "method"), [("sts", "get_caller_identity"), ("sns", "list_topics")])
def test_every_reply_is_dated_by_the_simulator_s_own_clock(service, method):
    with Simulator(start=datetime(2026, 3, 1, tzinfo=UTC)) as sim, sim.serve() as url:
        sim.clock.sleep(61.9)
        clients = [
            sim.session().client(service),
            sim.direct_session().client(service),
            boto3.client(service, region_name="us-east-1", endpoint_url=url),
        ]
        dates = {getattr(one, method)()["ResponseMetadata"]["HTTPHeaders"]["date"] for one in clients}
    assert dates == {"Sun, 01 Mar 2026 00:01:01 GMT"}
