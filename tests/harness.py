"""Drives the real stages against the simulator, as the command line or as the deployed stack would."""

from itertools import count

from eks_teardown.aws.calls import Aws
from eks_teardown.config import config_from
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.model import Power
from eks_teardown.operations.runner import Runner
from eks_teardown.stages.admit import admit
from eks_teardown.stages.context import Context
from eks_teardown.store.records import MemoryBlobs, Records
from eks_teardown.values.names import Place

NAME = "aws-test-dev-eks"
REGION = "us-east-1"
MARK, RUN, EXPIRES, HOLD = (f"eks-teardown:{key}" for key in ("cluster", "run", "expires", "hold"))


def tags(run=None, name=NAME, **more):
    return {MARK: name, **({RUN: run} if run else {}), **more}


class Product:
    """Keeps its inventories from one execution to the next."""

    def __init__(self, sim, *, botocore=False, **config):
        self.sim = sim
        self.config = {
            "mode": "finish",
            "clusters": ["aws-test-*"],
            "regions": [REGION, "eu-west-1"],
            **config,
        }
        self.records = Records(MemoryBlobs())
        session = sim.session() if botocore else sim.direct_session()
        self.aws = Aws(session, Place(sim.account, REGION), clock=sim.clock)
        self._executions = count()

    def run(self, name=NAME, *, run=None, unblock=False, dry_run=False, timeout=None, **request):
        power = Power.UNBLOCK if unblock else Power.FINISH
        trigger = Trigger(Source.OPERATOR, run=run, power=power)
        return self.execute(
            Request(cluster=name, trigger=trigger, dry_run=dry_run, **request), False, timeout
        )

    def plan(self, name=NAME, **options):
        return self.run(name, dry_run=True, **options)

    def on(self, source, name=NAME, *, run=None, at=None, **request):
        trigger = Trigger(Source(source), at or self.sim.clock.now(), run)
        return self.execute(Request(cluster=name, trigger=trigger, **request), True)

    def context(self, deployed):
        config = config_from(self.config)
        return Context(
            aws=self.aws, config=config, records=self.records, unattended=deployed, clock=self.sim.clock
        )

    def execute(self, request, deployed, timeout=None):
        context = self.context(deployed)
        return Runner(context).follow(admit(context, request, f"execution-{next(self._executions)}", timeout))


def rows(report, action):
    return {row.id: row for row in report.resources if row.action == action}


def operations(sim):
    return [call.operation for call in sim.writes()]


def kinds_left(owner):
    return {kind for _, kind, _ in owner.left()}


def ids_left(owner):
    return {identifier for _, _, identifier in owner.left()}


def state_of(sim, *owners):
    """All that the owners have, to compare before and after."""
    keys = set().union(*(owner.things for owner in owners))
    return {key: value for key, value in sim.snapshot().items() if key in keys}


def tag_cluster(run, more):
    run.client("eks").tag_resource(resourceArn=run.cluster_arn, tags=more)


def tag_ec2(sim, identifier, key, value="yes"):
    sim.client("ec2").create_tags(Resources=[identifier], Tags=[{"Key": key, "Value": value}])


def after_call(sim, operation, action, nth=1):
    """Run `action` once, just before the product's first call that follows its `nth` of `operation`."""
    seen = 0

    def hook(call):
        nonlocal seen
        if call.caller != "product":
            return
        if seen == nth:
            seen += 1
            action()
        elif seen < nth and call.operation == operation:
            seen += 1

    sim.before_call(hook)
