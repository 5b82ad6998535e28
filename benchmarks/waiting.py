"""How much longer than AWS itself do we take? Virtual time, 200 seeded draws.

Node groups take 150 to 500 s, and the cluster 80 to 600 s. The whole leak is measured against its critical
path, which includes the five-minute watch.
"""

import random
from statistics import mean

from benchmarks.common import figure, leak
from eks_teardown.simulator import Simulator, worlds
from tests.harness import Product

DRAWS = 200
DRAWS_WITH_DATABASE = 20
SETTLE, DATABASE = 300, 720


def critical_path(sim, until_the_cluster_is_gone):
    """After the cluster, its interfaces go, or its log group comes back and is watched for again."""
    return until_the_cluster_is_gone + max(sim.durations.eni_lag, sim.durations.log_group_return + SETTLE)


def draw(seed):
    dice = random.Random(seed)
    groups, cluster = [dice.uniform(150, 500) for _ in range(2)], dice.uniform(80, 600)
    with Simulator(seed=seed) as sim:
        run = leak(sim)
        sim.durations.nodegroup_delete_by_name = dict(zip(run.nodegroups, groups, strict=True))
        sim.durations.cluster_delete = cluster
        report = Product(sim).run()
        assert (report.outcome, run.left()) == ("clean", set())

        first_delete = sim.writes()[0].time
        not_found = (c for c in sim.calls if c.caller == "product" and c.operation == "DescribeCluster")
        seen_gone = next(call.time for call in not_found if call.error_code)
        of_aws = max(groups) + cluster
        whole = (report.ended - report.started).total_seconds()
        return (seen_gone - first_delete).total_seconds() / of_aws, whole / critical_path(sim, of_aws)


def draw_with_database(seed):
    """A whole root. Its database can go once the nodes have, beside the cluster."""
    dice = random.Random(seed)
    groups, cluster = dice.uniform(150, 500), dice.uniform(80, 600)
    with Simulator(seed=seed) as sim:
        run, takes = worlds.nightly(sim), sim.durations
        worlds.database(run, protected=False)
        takes.nodegroup_delete, takes.cluster_delete, takes.database_delete = groups, cluster, DATABASE
        report = Product(sim, delete_data=["databases"]).run()
        assert (report.outcome, run.left()) == ("clean", set())
        # The network waits for the database's interface, which AWS removes after it.
        path = groups + max(DATABASE + takes.eni_lag, cluster + takes.log_group_return + SETTLE)
        return (report.ended - report.started).total_seconds() / path


if __name__ == "__main__":
    to_cluster, whole = (mean(ratios) for ratios in zip(*map(draw, range(DRAWS)), strict=True))
    figure(
        "first delete to cluster seen gone, over AWS's own time",
        f"{to_cluster:.4f}",
        1.02,
        to_cluster <= 1.02,
    )
    figure("the whole leak, over its critical path", f"{whole:.4f}", 1.05, whole <= 1.05)
    root = mean(map(draw_with_database, range(DRAWS_WITH_DATABASE)))
    figure("the root with a database of 12 min, over its critical path", f"{root:.4f}", 1.05, root <= 1.05)
