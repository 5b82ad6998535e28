"""The account in which 041d6ac wrote its files. Each step seeds its own ids, to keep them the same."""

from datetime import UTC, datetime

from eks_teardown.simulator.worlds import Run, shared_network

NAME, REGION = "aws-test-dev-eks", "us-east-1"
START = datetime(2026, 3, 1, 2, tzinfo=UTC)
MARKED = {"eks-teardown:cluster": NAME, "eks-teardown:run": "100"}


def small_run(sim, tags=MARKED):
    """A cluster and a queue, on a network and a role that are not theirs."""
    sim.cloud.random.seed(1)
    run = Run(sim, REGION, {}, name=NAME)
    run.subnet_ids = shared_network(sim).subnet_ids
    trust = '{"Statement": []}'
    run.node_role_arn = sim.client("iam").create_role(RoleName="eks", AssumeRolePolicyDocument=trust)["Role"][
        "Arn"
    ]
    sim.cloud.random.seed(2)
    network = {"subnetIds": run.subnet_ids}
    with run.owning():
        made = run.client("eks").create_cluster(
            name=NAME, roleArn=run.node_role_arn, resourcesVpcConfig=network, tags=tags
        )
        run.client("sqs").create_queue(QueueName="jobs", tags=tags)
    run.cluster_arn = made["cluster"]["arn"]
    run.manage("eks:cluster", NAME)
    run.manage("sqs:queue", "jobs")
    sim.clock.sleep(60)
    return run


def retry(run):
    """The job is run again on the same resources, which changes only their run tag."""
    for thing in (run.thing("eks:cluster", NAME), run.thing("sqs:queue", "jobs")):
        thing.tags.update({"eks-teardown:run": "101"})
