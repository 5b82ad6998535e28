"""The Terraform root that the demo and the rehearsal leak."""

from eks_teardown.simulator import Simulator, worlds
from eks_teardown.simulator.worlds.apply import DEFAULT_NAME
from eks_teardown.simulator.worlds.stores import interruption_queue


def apply_root(
    sim: Simulator, name: str = DEFAULT_NAME, *, run_id: str = "100", nodegroups: bool = True
) -> worlds.Run:
    """A cluster, its network, a database and Karpenter's queue. Raises AWS's error if a name is taken."""
    tags = {"eks-teardown:cluster": name, "eks-teardown:run": run_id}
    run = worlds.nightly(sim, name, tags=tags, nodegroups=nodegroups)
    worlds.database(run, protected=False, own_group=True)
    interruption_queue(run)
    if run.collisions:
        raise run.collisions[0]
    return run


def destroy_cut_short(run: worlds.Run) -> Exception | None:
    """A destroy whose job ends before it reaches the database and the queue. Returns EKS's refusal."""
    run.state = [one for one in run.state if not one.kind.startswith(("rds:", "sqs:", "events:"))]
    return run.destroy(keep_network=True)
