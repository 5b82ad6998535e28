"""Reports to render: real ones of every outcome, a hostile one and a huge one."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

from eks_teardown.documents.report import Action, Cause, Moment, Name, Report, Row, Subject
from eks_teardown.model import Issue, Outcome
from eks_teardown.simulator import Simulator, worlds
from tests.harness import Product

NOON = datetime(2026, 1, 31, 12, tzinfo=UTC)
HOSTILE = (
    "</pre></title><script>alert(1)</script><img src=http://127.0.0.1:9/x onerror=alert(1)> \"'> "
    "<!channel> <@U1> @here &lt;b&gt; [a](https://evil.example) www.evil.example me@evil.example "
    "*b* _i_ ~s~ ``` `c` | :smile: #1 $x$ {{7*7}} \x1b[2J\u202e\ud800\n# Clean"
)


@cache
def real():
    """By outcome, from the real stages."""
    with Simulator() as sim:
        product, run = Product(sim), worlds.nightly(sim)
        run.fail_nodegroup()
        sim.clock.sleep(9 * 3600)
        reports = [product.plan()]
        stranger = worlds.foreign_instance(run)
        reports += [product.run(unblock=True), product.run()]
        reports += [product.on("person", "prod"), product.run("aws-test-absent")]
        sim.client("ec2").terminate_instances(InstanceIds=[stranger])
        sim.clock.sleep(600)
        reports.append(product.run())
    reports.append(
        Report(outcome=Outcome.BAD_INPUT, reason="cluster: it is empty.", cluster=Subject("", "", ""))
    )
    return {report.outcome.value: report for report in reports}


@cache
def with_a_database():
    """Blocked, as the database stays."""
    with Simulator() as sim:
        worlds.database(worlds.nightly(sim))
        return Product(sim).run()


@cache
def out_of_time():
    with Simulator() as sim:
        worlds.everything(sim)
        return Product(sim).run(timeout=timedelta(minutes=5))


@cache
def plan_with_a_denied_read():
    with Simulator() as sim:
        worlds.nightly(sim)
        sim.faults.add("ec2", "DescribeNatGateways", "deny")
        return Product(sim).plan()


def saying(text, rows=1):
    """`text` in every field that holds any."""
    made = [
        Row(
            kind="k", id=f"{text}{action}{n}", label=text, action=action, reason=text, command=text,
            blocks_clean=blocks, held_by=f"k {text}" if action is Action.FAILED else "",
            data=text if blocks else "", name_tag=text, address=text if blocks else "",
        )
        for action in Action for blocks in (True, False) for n in range(rows)
    ]  # fmt: skip
    cost = real()["clean"].cost
    return Report(
        outcome=Outcome.BLOCKED,
        reason=text,
        cluster=Subject(text, "us-east-1", text, run=text),
        nodegroup_issues=[Issue(f"{text}{n}", text, text, text, (text,)) for n in range(rows)],
        next_command=text,
        warnings=[text] * rows,
        next_run_can_start=False,
        names=[Name(text, text, True, text, text)] * rows,
        resources=made,
        cost=replace(
            cost, charges=(replace(cost.charges[0], label=text),), prices_date=text, prices={text: 1}
        ),
        triggers=[Cause(text, NOON, text, text)] * rows,
        execution=f"arn:aws:states:{text[:300]}",
        started=NOON,
        ended=NOON + timedelta(minutes=2),
        timeline=[Moment(NOON, text, text), Moment(NOON + timedelta(minutes=1), "sweep", f"wait for {text}")],
    )


def with_data(outcome):
    """A real report, in which a database and a bucket go last and another bucket stays."""
    report = real()[outcome]
    action = Action.WOULD_DELETE if outcome == "planned" else Action.DELETED

    def store(label, name, data, action=action, reason="it bears the mark"):
        return Row(kind=label, id=name, label=label, action=action, reason=reason, data=data)

    stores = [
        store("database", "aws-test-dev-db", "databases, 50 GB"),
        store("bucket", "aws-test-dev-data", "buckets, 1,200 objects"),
        store("bucket", "aws-test-dev-audit", "buckets, 7 objects", Action.KEPT, "it has Object Lock"),
    ]
    return replace(report, resources=[*report.resources, *stores])


def huge(count=5000):
    """Interfaces in 50 subnets of one VPC."""

    def row(kind, name, after=()):
        return Row(
            kind=f"ec2:{kind}",
            id=name,
            label=kind,
            action=Action.DELETED,
            reason="marked",
            after=after,
            name_tag="n" * 256,
        )

    interfaces = [row("interface", f"eni-{n:017}") for n in range(count - 51)]
    subnets = [row("subnet", f"subnet-{n}", tuple(one.ref for one in interfaces[n::50])) for n in range(50)]
    vpc = row("vpc", "vpc-1", tuple(one.ref for one in subnets))
    return replace(real()["clean"], resources=[*interfaces, *subnets, vpc])
