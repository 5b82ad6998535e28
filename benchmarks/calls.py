"""What one teardown asks of AWS and costs, and what a plan asks in a crowded account.

The real state machine clears two node groups of 185 s and a cluster of 485 s. The cost is at list prices, and
counts CPU, 50 ms a call and 3 s a cold start. The target of 300 calls would take fewer than five fresh reads:
there is one before each of the three deleting stages, and one on each side of the watch.
"""

import time
from collections import Counter

from benchmarks.common import deployment, figure, leak
from eks_teardown.deployed.assets import WORKFLOW_FUNCTIONS
from eks_teardown.simulator import Simulator
from eks_teardown.simulator.worlds import nightly, shared_network
from tests.harness import NAME, Product

TRANSITION, GB_SECOND, INVOCATION = 0.000025, 0.0000166667, 0.0000002  # US dollars, us-east-1
LATENCY, COLD_START, GIGABYTES = 0.05, 3, 1
FOREIGN = 10_000
DOCUMENT = '{"Version": "2012-10-17", "Statement": []}'


def teardown(label, build, start):
    with Simulator() as sim:
        run, stack = build(sim), deployment(sim)
        before = time.process_time()
        start(sim, stack)
        cpu = time.process_time() - before
        result = stack.results[0]
        assert (result.report.outcome, run.left()) == ("clean", set())
        calls = [call for call in sim.calls if call.caller in (*WORKFLOW_FUNCTIONS, "intake")]

    to_eks = sum(call.service == "eks" for call in calls)
    figure(f"EKS calls, {label}", to_eks, "under 100", to_eks < 100)
    visits = result.execution.visits
    seconds = cpu + LATENCY * len(calls) + COLD_START * len(WORKFLOW_FUNCTIONS)
    of_lambda = seconds * GIGABYTES * GB_SECOND + INVOCATION * sum(visit.type == "Task" for visit in visits)
    cost = TRANSITION * len(visits) + of_lambda
    detail = f"${cost:.4f} ({len(visits)} transitions, {len(calls)} calls, {seconds:.0f} s of Lambda)"
    figure(f"cost, {label}", detail, "under $0.01", cost < 0.01)
    return calls


def incident():
    """Every call of every function, the stack's own bucket and table included."""
    label = "the leak, from its refused delete and through 20m of grace"
    calls = teardown(label, leak, lambda sim, stack: stack.invoke("intake", sim.refused_deletes[-1]))
    by_function = ", ".join(f"{name} {n}" for name, n in Counter(call.caller for call in calls).items())
    of_books = sum(call.service in ("s3", "dynamodb") for call in calls)
    detail = f"{len(calls)} ({by_function}; {of_books} of them to our bucket and table)"
    figure("all calls for the incident", detail, "at most 445, with a goal of 300", len(calls) <= 445)


def first_delete_where_iam_is_slow():
    with Simulator() as sim:
        run, stack = leak(sim), deployment(sim)
        sim.durations.call, start = LATENCY, sim.clock.now()

        def list_roles_slowly(call):
            if call.operation == "ListRoles" or "Role" in call.params.get("Filter", ()):
                sim.clock.sleep(60)

        sim.before_call(list_roles_slowly)
        stack.invoke("intake", sim.refused_deletes[-1])
        assert (stack.results[0].report.outcome, run.left()) == ("clean", set())
        first = next(call for call in sim.writes("nodegroups") if call.operation == "DeleteNodegroup")
    seconds = (first.time - start).total_seconds()
    measure = "trigger to first node group delete, where listing roles takes 60 s"
    figure(measure, f"{seconds:.1f} s", "under 15 s", seconds < 15)


def calls_of_plan(foreign):
    with Simulator() as sim:
        leak(sim)
        net = shared_network(sim)
        ec2, iam, kms, logs = map(net.client, ("ec2", "iam", "kms", "logs"))
        for number in range(foreign // 8):
            name = f"foreign-{number}"
            iam.create_role(RoleName=name, AssumeRolePolicyDocument=DOCUMENT)
            iam.create_policy(PolicyName=name, PolicyDocument=DOCUMENT)
            iam.create_instance_profile(InstanceProfileName=name)
            kms.create_alias(AliasName=f"alias/{name}", TargetKeyId=kms.create_key()["KeyMetadata"]["KeyId"])
            logs.create_log_group(logGroupName=name)
            ec2.create_security_group(GroupName=name, Description=name, VpcId=net.vpc_id)
            ec2.create_network_interface(SubnetId=net.subnet_ids[number % 2])
        assert Product(sim).plan().would_end == "clean"
        calls = [call for call in sim.calls if call.caller == "product"]
    tokens = {"NextToken", "nextToken", "Marker", "PaginationToken"}
    return Counter("pages" if tokens & call.params.keys() else "first" for call in calls)


if __name__ == "__main__":
    teardown("the leak, asked for by a person", leak, lambda _, stack: stack.execute({"cluster": NAME}))
    teardown("a whole stack of 52 resources", nightly, lambda _, stack: stack.execute({"cluster": NAME}))
    incident()
    first_delete_where_iam_is_slow()
    none, some, many = map(calls_of_plan, (0, FOREIGN // 10, FOREIGN))
    detail = f"{none.total()} alone, {some.total()} beside 1,000, {many.total()} beside 10,000"
    figure("calls for plan, alone", none.total(), "at most 50", none.total() <= 50)
    figure("calls for plan", detail, "only more pages", many["first"] == some["first"])
