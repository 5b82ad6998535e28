"""Unmarked leaks, and what the tests of `adopt` ask about them."""

from eks_teardown.simulator.worlds import nightly
from tests.brakes.stack import DAY
from tests.harness import MARK, NAME, REGION

JOB, ADOPT = "ci/GitHubActions#1", f"eks-teardown adopt {NAME} --region {REGION}"


def unmarked(sim, name=NAME, caller=JOB, **options):
    return nightly(sim, name, tags={"Team": "ci"}, caller=caller, **options)


def leaked(run, days=2):
    run.fail_nodegroup()
    run.delete_cluster()
    run.sim.clock.sleep(days * DAY)
    return run


def marked(sim):
    things = (thing for region in sim.cloud.regions.values() for thing in region.everything())
    return {thing.id for thing in things if MARK in thing.tags}


def reason_for(result, identifier):
    return next(
        f"{row['action']}: {row['reason']}" for row in result.report["resources"] if row["id"] == identifier
    )


def ours(sim):
    return [call.operation for call in sim.writes() if call.caller == "product"]


def deny_history(sim):
    sim.faults.add("cloudtrail", "LookupEvents", "deny")
