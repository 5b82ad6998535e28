"""A bucket of 100,000 versions, then one of a million, through the real definition and handlers.

We assume 0.3 s to list 1,000 versions, and 1 s to delete them.
"""

import json
import resource
import sys
from itertools import islice

from benchmarks.common import deployment, figure, in_own_process, leak
from benchmarks.scale import LATENCY, MEGABYTES, TIMEOUT, Stopwatch
from eks_teardown.simulator import Simulator, worlds
from eks_teardown.simulator.errors import AwsError
from eks_teardown.simulator.services.registry import AMENDMENTS
from eks_teardown.simulator.services.s3 import KEYS_AT_ONCE
from tests.harness import NAME

LISTING, DELETING = 0.3, 1.0  # assumed seconds for 1,000 versions, beside each call's latency


class Versions:
    """One byte for each version, as moto's objects would outweigh what we measure."""

    def __init__(self, sim, count):
        self._clock, self._present = sim.clock, bytearray(b"\1") * count
        self._delete_bucket = AMENDMENTS["s3"]["delete_bucket"]
        for call in (self.list_object_versions, self.delete_objects, self.delete_bucket):
            AMENDMENTS["s3"][call.__name__] = call

    def _numbers(self):
        number = -1
        while (number := self._present.find(1, number + 1)) >= 0:
            yield number

    def list_object_versions(self, _aws, _params):
        self._clock.sleep(LISTING)
        found = list(islice(self._numbers(), KEYS_AT_ONCE + 1))
        rows = [{"Key": f"wal/{n // 4:07}", "VersionId": str(n), "Size": 1000} for n in found[:KEYS_AT_ONCE]]
        return {"Versions": rows, "IsTruncated": len(found) > KEYS_AT_ONCE}

    def delete_objects(self, _aws, params):
        self._clock.sleep(DELETING)
        assert len(params["Delete"]["Objects"]) <= KEYS_AT_ONCE
        for version in params["Delete"]["Objects"]:
            self._present[int(version["VersionId"])] = 0

    def delete_bucket(self, aws, params):
        if 1 in self._present:
            raise AwsError("BucketNotEmpty", "The bucket you tried to delete is not empty", 409)
        self._delete_bucket(aws, params)


def measure(count):
    with Simulator() as sim:
        run = leak(sim)
        worlds.bucket(run, versioned=True)
        Versions(sim, count)
        stack = deployment(sim, delete_data=["buckets"], bucket_names=["aws-test-*"])
        sim.durations.call, calls = LATENCY, []
        sim.before_call(lambda call: calls.append(call.operation))
        watch = Stopwatch(sim, stack)
        result = stack.execute({"cluster": NAME})
        assert (result.report.outcome, run.left()) == ("clean", set()), result.report.reason
    return {
        "calls": len(calls),
        "the functions' seconds": sum(watch.durations),
        "our CPU": watch.cpu,
        "minutes": (result.report.ended - result.report.started).total_seconds() / 60,
        "longest": max(watch.durations),
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(print(json.dumps(measure(int(sys.argv[1])))))
    small, large = in_own_process(__spec__.name, 100_000), in_own_process(__spec__.name, 1_000_000)
    for key in ("calls", "the functions' seconds", "our CPU", "minutes"):
        ratio = large[key] / small[key]
        detail = f"{small[key]:.1f} then {large[key]:.1f}, {ratio:.1f} times"
        figure(f"100,000 then a million versions, {key}", detail, "at most 12 times", ratio <= 12)
    for key, name, limit in (
        ("longest", "longest invocation in seconds", TIMEOUT // 2),
        ("megabytes", "peak MB, simulator included", MEGABYTES // 2),
    ):
        figure(f"a million versions, {name}", f"{large[key]:.0f}", f"under {limit}", large[key] < limit)
