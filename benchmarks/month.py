"""Thirty days of a per-commit pipeline in one account, with nothing deployed. Virtual time.

The README's pipeline runs 20 times a day under one name, with default settings and a fresh runner for each
job. tests/month/pipeline.py has the sorts of trouble, and account.py the lags and the neighbours. The root
has no database, its applies are the simulator's, and its destroy is the stand-in's. It takes half an hour of
CPU.
"""

from statistics import median

from benchmarks.common import figure
from tests.month.account import Account
from tests.month.pipeline import Pipeline

DAYS, SEED = 30, 0

if __name__ == "__main__":
    with Account(SEED) as account:
        pipeline = Pipeline(account, SEED)
        pipeline.play(DAYS)
        jobs, good = pipeline.played.total(), pipeline.played["good"]
        for measure, misses in {
            f"runs lost to an earlier run's leak, of {jobs}": pipeline.lost + pipeline.lost_to_late_logs,
            f"runs failed by us, of {jobs} ({good} met no trouble)": pipeline.failed_by_us,
            "resources that bill, left at the end": pipeline.left_that_bills(),
            "resources of others that were touched": pipeline.touched + account.lost_by_others(),
        }.items():
            figure(measure, len(misses), 0, not misses)
            for miss in misses:
                print(f"        {miss}")
        print(f"        of the lost, to a log group that came back late: {len(pipeline.lost_to_late_logs)}")
        waits = pipeline.waits
        print(f"        left at the end, of any kind: {len(pipeline.left())}")
        print(f"        check --clear took {median(waits):.0f} s as a median, and {max(waits):.0f} s at most")
