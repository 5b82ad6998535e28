"""The demo's stories. Each is one function, listed in `SCENARIOS`."""

from collections.abc import Callable
from dataclasses import replace

from botocore.exceptions import ClientError

from eks_teardown.config import Config
from eks_teardown.demo.environment import neutral_environment
from eks_teardown.demo.root import apply_root, destroy_cut_short
from eks_teardown.demo.theatre import CONFIG, DemoFailed, Theatre
from eks_teardown.documents.report import Report
from eks_teardown.errors import BadInput, quoted
from eks_teardown.model import DataClass, Outcome
from eks_teardown.simulator import Simulator, worlds

_OPTED_IN = replace(CONFIG, delete_data=(DataClass.DATABASES,))


def incident(theatre: Theatre) -> Report:
    """A node group fails, `terraform destroy` is refused, and the state machine clears the leak."""
    sim, show = theatre.sim, theatre.show
    run = apply_root(sim)
    show(f"The nightly run creates {run.name}, a database and a queue. Its node group fails to create.")
    run.fail_nodegroup()
    refusal = destroy_cut_short(run)
    show(f"terraform destroy: {refusal}")
    show("The job ends there, with the database and the queue still standing.")
    theatre.check("nodegroups attached" in str(refusal), "the delete is refused, and the cluster leaks")
    taken = worlds.names_taken(sim)
    theatre.check(taken, f"the next run would fail: {len(taken)} of its names are taken")
    show('This stack sets delete_data = ["databases"]. By default a database stays: see `demo database`.')
    return _clear(theatre, run, _OPTED_IN)


def stuck(theatre: Theatre) -> Report:
    """A node group is DELETE_FAILED on an orphan interface, where plain retries fail for ever."""
    run = worlds.nightly(theatre.sim)
    group = run.fail_nodegroup(remote_access=True)
    interface = worlds.hold_by_interface(run, group)
    worlds.try_deleting(run, group)
    theatre.show(f"The node group {group} is DELETE_FAILED: {interface} holds its security group.")
    run.destroy()
    return _clear(theatre, run)


def everything(theatre: Theatre) -> Report:
    """All of it at once: a stuck group, Fargate, load balancers, Karpenter, Auto Mode, GuardDuty and more."""
    run = worlds.everything(theatre.sim)
    worlds.add_guardduty(run)
    theatre.show(f"{run.name} has {len(run.left())} resources, most of which Terraform never made.")
    run.delete_cluster()
    theatre.show('This stack sets delete_data = ["logs"]. By default the logs of Container Insights stay.')
    return _clear(theatre, run, replace(CONFIG, delete_data=(DataClass.LOGS,)))


def database(theatre: Theatre) -> Report:
    """The incident with no opt-in: the cluster goes, and the database stays with its subnets and key."""
    run = apply_root(theatre.sim)
    name = f"{run.prefix}-db"
    theatre.show(f"The run of {run.name} also made the database {name}. delete_data is not set.")
    run.fail_nodegroup()
    destroy_cut_short(run)
    report = theatre.deliver(theatre.sim.refused_deletes[-1], Outcome.BLOCKED)
    left = {identifier for _, _, identifier in run.left()}
    theatre.check(run.name not in left, "the cluster is gone")
    theatre.check({name, run.key_id, *run.subnet_ids} <= left, "the database, its key and its subnets stay")
    return report


def held(theatre: Theatre) -> Report:
    """Someone is debugging the failed run, and has put the hold tag on its cluster."""
    sim = theatre.sim
    run = worlds.nightly(sim)
    run.fail_nodegroup()
    sim.client("eks").tag_resource(resourceArn=run.cluster_arn, tags={"eks-teardown:hold": "debugging"})
    theatre.show(f"{run.name} is tagged eks-teardown:hold=debugging. Then its destroy is refused.")
    run.destroy()
    before = run.left()
    report = theatre.deliver(sim.refused_deletes[-1], Outcome.REFUSED)
    theatre.check(run.left() == before, f"nothing is deleted ({len(before)} resources are still there)")
    return report


def _clear(theatre: Theatre, run: worlds.Run, config: Config = CONFIG) -> Report:
    """Deliver the run's refused delete beside a look-alike, and prove that the next run can start."""
    sim, event = theatre.sim, theatre.sim.refused_deletes[-1]
    neighbour = apply_root(sim, f"{run.name}-2")
    before = {key: resource for key, resource in sim.snapshot().items() if key in neighbour.things}

    report = theatre.deliver(event, Outcome.CLEAN, config)

    theatre.check(not run.left(), "nothing of the run is left")
    now = sim.snapshot()
    untouched = all(now.get(key) == resource for key, resource in before.items())
    claim = f"the look-alike {neighbour.name} is untouched ({len(before)} resources compared)"
    theatre.check(untouched, claim)
    try:
        next_run = apply_root(sim, run.name, run_id="101")
    except ClientError as error:
        raise DemoFailed(f"The next run could not start: {error}") from None
    theatre.check(next_run.cluster_arn, f"the names are free: the next run has created {run.name} again")
    return report


SCENARIOS: dict[str, Callable[[Theatre], Report]] = {
    story.__name__: story for story in (incident, stuck, everything, database, held)
}


def play(scenario: str | None, show: Callable[[str], None]) -> Report:
    """Play a scenario, the first by default. Raises `DemoFailed` if one of its checks fails."""
    story = SCENARIOS.get(next(iter(SCENARIOS)) if scenario is None else scenario)
    if story is None:
        raise BadInput(f"scenario: {quoted(scenario)} is not one of {', '.join(SCENARIOS)}.")
    show("AWS and time are simulated: no account is used. The state machine and its handlers are real.")
    show("")
    with neutral_environment(), Simulator() as sim:
        return story(Theatre(sim, show))
