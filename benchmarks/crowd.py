"""Ten leaks at once, then a hundred, under EC2's documented token buckets.

The cap is lifted, and EKS has no rate limit. Each teardown reads every cluster that still stands, so leaks
that end at different times cost more.
"""

from collections import Counter

from benchmarks.common import deployment, figure, leak
from eks_teardown.simulator import Simulator

FEW, MANY = 10, 100


def calls_of_crowd(leaks):
    with Simulator() as sim:
        runs = [leak(sim, f"aws-test-{number}-eks", groups=1) for number in range(leaks)]
        stack, start = deployment(sim, max_clusters_per_hour=leaks), sim.clock.now()
        sim.limit_ec2_rate()
        sim.calls.clear()
        errors, operations = Counter(), Counter()

        def count(_call=None):
            errors.update(call.error_code for call in sim.calls)
            operations.update(call.operation for call in sim.calls)
            sim.calls.clear()

        sim.before_call(count)
        for run in runs:
            stack.start({"cluster": run.name})
        stack.engine.run()
        count()
        outcomes = Counter(str(result.report.outcome) for result in stack.results)
        minutes = (sim.clock.now() - start).total_seconds() / 60
        detail = (
            f"{dict(outcomes)} in {minutes:.0f} simulated minutes; "
            f"{errors.total()} calls, {errors['RequestLimitExceeded']} throttled; "
            f"most often {dict(operations.most_common(6))}"
        )
        all_gone = outcomes == {"clean": leaks} and not any(run.left() for run in runs)
        figure(f"{leaks} leaks at once", detail, "all clean", all_gone)
        return errors.total()


if __name__ == "__main__":
    few, many = calls_of_crowd(FEW), calls_of_crowd(MANY)
    figure(f"{MANY} leaks at once, calls", many, "under 60,000", many < 60_000)
    figure(f"the same, over those of {FEW}", f"{many / few:.1f} times", "at most 12 times", many <= 12 * few)
