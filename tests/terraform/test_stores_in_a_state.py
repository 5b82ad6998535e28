"""With a state, we never do more to a store than its own destroy would."""

import pytest

from eks_teardown.simulator import worlds
from tests.harness import NAME, REGION, ids_left, kinds_left
from tests.terraform.states import resource, saved


@pytest.fixture
def run(sim):
    sim.durations.shorten(5)
    return worlds.nightly(sim, tags={}, nodegroups=False)


def cleared(cli, state, *more):
    return cli("run", "--state", state, "--delete-data", "all", "--settle", "10s", "--yes", "--json", *more)


def state_with(run, kind, its_type, name, **attributes):
    thing = run.thing(kind, name)
    run.state.remove(thing)
    return saved(run, more=[resource(its_type, id=name, arn=thing.arn, **attributes)])


@pytest.mark.parametrize(
    ("objects", "attributes", "goes"),
    [(1, {"force_destroy": True}, True), (1, {"force_destroy": False}, False), (1, {}, False), (0, {}, True)],
)
def test_a_bucket_is_emptied_only_with_force_destroy(cli, run, objects, attributes, goes):
    name = worlds.bucket(run, objects=objects)
    result = cleared(cli, state_with(run, "s3:bucket", "aws_s3_bucket", name, **attributes))
    assert (result.code, ids_left(run)) == ((0, set()) if goes else (1, {name}))


@pytest.mark.parametrize(
    ("attributes", "code", "left"),
    [
        ({"skip_final_snapshot": True}, 0, set()),
        ({"skip_final_snapshot": False, "final_snapshot_identifier": "last"}, 0, {"rds:snapshot", "kms:key"}),
        ({"skip_final_snapshot": False}, 1, {"rds:db", "kms:key"}),
        ({"skip_final_snapshot": True, "resource_id": "db-ANOTHER"}, 1, {"rds:db", "kms:key"}),
    ],
)
def test_a_database_goes_as_its_own_destroy_would_have_it(cli, run, attributes, code, left):
    name = worlds.database(run, protected=False)
    run.state.remove(run.thing("rds:subgrp", name))
    state = state_with(run, "rds:db", "aws_db_instance", name, **attributes)
    run.thing("rds:subgrp", name).tags["Stack"] = "ours"
    result = cleared(cli, state, "--tag", "Stack=ours")
    assert (result.code, kinds_left(run) & {"rds:db", "rds:snapshot", "kms:key"}) == (code, left)


def test_check_waits_until_a_queue_that_went_can_be_made_again(cli, sim):
    run = worlds.nightly(sim, nodegroups=False)
    cli("run", NAME, "--region", REGION, "--yes")
    url = sim.client("sqs").get_queue_url(QueueName=worlds.queue(run))["QueueUrl"]
    sim.clock.at(100, lambda: sim.client("sqs").delete_queue(QueueUrl=url))
    assert cli("check", NAME, "--region", REGION, "--wait", "10m").code == 0
    worlds.queue(run)
