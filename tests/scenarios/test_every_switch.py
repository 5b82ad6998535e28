"""What no document settles about AWS, we must get right either way.

`make test` moves each switch under the plain leak; `make soak` under every world.
"""

import pytest

from eks_teardown.simulator import Simulator, Switches, worlds
from eks_teardown.simulator.worlds import everything
from tests.harness import Product, state_of


def the_leak(sim):
    run = worlds.nightly(sim)
    run.fail_nodegroup()
    assert "nodegroups attached" in str(run.destroy())
    return run


def in_status(status, **where):
    def build(sim):
        run = worlds.nightly(sim)
        worlds.fargate_profiles(run, status=where.get("fargate"))
        worlds.set_status(run, status, nodegroup=run.nodegroups[0] if "group" in where else "", seconds=360)
        return run

    return build


def under_an_update(sim):
    run = worlds.nightly(sim)
    worlds.fargate_profiles(run)
    worlds.hidden_update(run, 360)
    return run


def cluster_gone(sim):
    run = worlds.nightly(sim)
    worlds.orphan_interface(run, groups=[run.node_security_group_id])
    worlds.classic_load_balancer(run)
    run.destroy()
    return run


def with_a_database(sim):
    run = worlds.nightly(sim)
    worlds.database(run)
    return run


def unrepairable(sim):
    run = worlds.nightly(sim)
    worlds.break_aws_auth(run, run.nodegroups[0])
    return run


def protected(sim):
    return worlds.nightly(sim, cluster={"deletionProtection": True})


# Each world's right outcome, and the switch that changes it for a cause that we may not repair.
WORLDS = {
    "everything": (everything, "clean", {"addons_block_cluster=True": "blocked"}),
    "the leak": (the_leak, "clean", {"missing_dependency=fails_forever": "blocked"}),
    "cluster creating": (in_status("CREATING"), "clean", {}),
    "group updating": (in_status("UPDATING", group=True, fargate="CREATE_FAILED"), "clean", {}),
    "hidden update": (under_an_update, "clean", {}),
    "cluster gone": (cluster_gone, "clean", {}),
    "eksctl": (worlds.eksctl, "clean", {}),
    "database": (with_a_database, "blocked", {}),
    "aws-auth": (unrepairable, "blocked", {}),
    "protected": (protected, "refused", {}),
}


class Noting:
    """The default positions. A switch that a run never reads cannot change that run."""

    def __init__(self):
        self.read, self._defaults = set(), Switches()

    def __getattr__(self, name):
        self.read.add(name)
        return getattr(self._defaults, name)


def check(world, switches, position):
    build, usual, exceptions = WORLDS[world]
    with Simulator(switches) as sim:
        neighbour = worlds.nightly(sim, "aws-test-dev-eks-2", prefix="neighbour", interface_endpoints=0)
        run = build(sim)
        before = state_of(sim, neighbour)
        sim.under_tag_condition()

        report = Product(
            sim, delete_stacks=True, delete_data=["logs"], lift_termination_protection=True
        ).run()

        assert report.outcome == exceptions.get(position, usual), (position, report.reason)
        assert (run.left() == set()) == (report.outcome == "clean"), position
        assert state_of(sim, neighbour) == before, position


@pytest.mark.parametrize("world", WORLDS)
def test_the_outcome_is_right_and_the_neighbour_unchanged(world):
    check(world, Switches(), "defaults")


@pytest.mark.soak
@pytest.mark.parametrize("world", WORLDS)
def test_so_it_is_with_each_switch_moved(world):
    noting = Noting()
    check(world, noting, "defaults")
    moves = [switches for switches in Switches.each_moved() if noting.read & switches.moved().keys()]
    assert moves
    for switches in moves:
        check(world, switches, str(switches))
