"""A role or key that something else goes on using stays. The leak's own use keeps nothing."""

import pytest

from eks_teardown.simulator import Simulator, Switches
from eks_teardown.simulator.history.record import Record
from eks_teardown.simulator.worlds import names_taken, nightly
from tests.brakes.stack import DAY, HOUR
from tests.harness import NAME, ids_left

ROLE = f"{NAME}-admin"
PERSON = "AWSReservedSSO_Admin_1/ana@example.com"


@pytest.fixture
def sim():
    with Simulator(Switches(history_gaps="none")) as simulator:
        yield simulator


@pytest.fixture
def leak(sim):
    """Killed a day ago, with a role that anyone in the account may assume."""
    run = nightly(sim)
    run.create_role(ROLE, {"AWS": f"arn:aws:iam::{sim.account}:root"})
    sim.use_role(ROLE, "ci")
    sim.clock.sleep(DAY)
    return run


def reason_for(identifier, pipeline):
    told = pipeline.run("plan", NAME, "--json").report
    return next(row["reason"] for row in told["resources"] if row["id"] == identifier)


@pytest.mark.parametrize("user", ["billing-export", "user/reports", "glue.amazonaws.com"])
def test_a_role_that_another_has_used_since_stays(sim, leak, either_way, pipeline, user):
    sim.use_role(ROLE, user)
    sim.clock.sleep(2 * HOUR)
    assert user.removeprefix("user/") in reason_for(ROLE, pipeline)
    assert either_way.clear().outcome == "blocked"
    assert ids_left(leak) == {ROLE}


def test_it_stays_although_history_does_not_say_who(sim, leak, either_way):
    sim.faults.add(kind="deny", operation="LookupEvents")
    sim.use_role(ROLE, "billing-export")
    sim.clock.sleep(5 * HOUR)
    either_way.clear()
    assert ids_left(leak) == {ROLE}


@pytest.mark.parametrize("user", ["ci", PERSON, f"{NAME}-node/i-1"])
def test_the_pipeline_its_nodes_and_an_earlier_look_at_the_leak_keep_no_role(sim, leak, either_way, user):
    sim.use_role(ROLE, user)
    sim.clock.sleep(2 * HOUR)
    either_way.clear()
    assert not leak.left()


def test_a_key_that_another_has_used_since_stays_and_loses_its_alias(sim, leak, either_way, pipeline):
    """The cluster has used it more lately still."""
    sim.use_key(leak.key_id, "billing-export")
    sim.clock.sleep(2 * HOUR)
    assert "billing-export" in reason_for(leak.key_id, pipeline)
    either_way.clear()
    assert ids_left(leak) == {leak.key_id}
    assert not names_taken(sim)


def test_a_key_that_another_account_has_used_since_stays(sim, leak, either_way, monkeypatch):
    """In the key's own account, such a record has no ARN."""
    identity = Record._identity
    theirs = {"type": "AWSAccount", "principalId": "AROAEXAMPLE:export", "accountId": "210987654321"}
    monkeypatch.setattr(
        Record, "_identity", lambda one: theirs if one.call.caller == "far" else identity(one)
    )
    sim.use_key(leak.key_id, "far")
    sim.clock.sleep(2 * HOUR)
    either_way.clear()
    assert ids_left(leak) == {leak.key_id}


def test_a_key_whose_use_cannot_be_read_stays_and_the_right_is_named(sim, leak, either_way, pipeline):
    sim.faults.add(kind="deny", operation="GetKeyLastUsage")
    assert "kms:GetKeyLastUsage" in reason_for(leak.key_id, pipeline)
    either_way.clear()
    assert ids_left(leak) == {leak.key_id}


@pytest.mark.parametrize("denied", [False, True])
def test_the_leak_s_own_use_keeps_nothing(sim, leak, either_way, denied):
    if denied:
        sim.faults.add(kind="deny", operation="LookupEvents")
    assert not either_way.clear().outcome.exit_code
    assert not leak.left()
