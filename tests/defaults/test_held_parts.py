"""A hold on a part keeps its cluster, although the tag index has yet to show it."""

import pytest

from eks_teardown.simulator import worlds
from tests.brakes.stack import DAY
from tests.harness import HOLD, NAME, kinds_left

ROLE = "arn:aws:iam::210987654321:role/debugger"
PARTS = {
    "eks:addon": ("create_addon", {"addonName": "vpc-cni"}),
    "eks:access-entry": ("create_access_entry", {"principalArn": ROLE}),
    "eks:podidentityassociation": (
        "create_pod_identity_association",
        {"namespace": "default", "serviceAccount": "debugger", "roleArn": ROLE},
    ),
    "eks:identityproviderconfig": (
        "associate_identity_provider_config",
        {"oidc": {"identityProviderConfigName": "corp", "issuerUrl": "https://id.example", "clientId": "a"}},
    ),
}


def expired_with(sim, kind):
    run = worlds.nightly(sim, interface_endpoints=0, cluster={"accessConfig": {"authenticationMode": "API"}})
    operation, params = PARTS[kind]
    with run.owning():
        getattr(run.client("eks"), operation)(clusterName=NAME, **params)
    sim.clock.sleep(DAY)
    return run, run.aws.all(kind)[-1]


@pytest.mark.parametrize("kind", PARTS)
def test_a_hold_that_the_index_lacks_keeps_the_cluster(sim, either_way, kind):
    run, part = expired_with(sim, kind)
    sim.durations.tag_index_lag = DAY / 2
    part.tags[HOLD] = "debugging"

    either_way.reap()

    assert not part.gone
    assert "eks:cluster" in kinds_left(run)


@pytest.mark.parametrize("is_held", [False, True])
@pytest.mark.parametrize("operation", ["ListAddons", "DescribeAddon"])
def test_a_role_that_may_not_read_the_parts_goes_by_the_index(sim, pipeline, operation, is_held):
    _, part = expired_with(sim, "eks:addon")
    part.tags.update({HOLD: "debugging"} if is_held else {})
    sim.faults.add("eks", operation, "deny")

    assert (pipeline.reap().outcome, part.gone) == (("blocked", False) if is_held else ("clean", True))


def test_while_the_parts_cannot_be_read_the_cluster_stays(sim, pipeline):
    _, part = expired_with(sim, "eks:addon")
    sim.faults.add("eks", "ListAddons", "throttle")

    assert (pipeline.reap().outcome, part.gone) == ("blocked", False)
