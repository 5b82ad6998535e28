"""The real CDK command line deploys the stack, whose bundles, as Lambda processes, clear simulated leaks."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from eks_teardown.simulator import Simulator, worlds
from tests.e2e.ministack import Ministack, until
from tests.triggers import payloads

pytestmark = [pytest.mark.e2e, pytest.mark.xdist_group("ministack")]

# Each way in has a leak of its own, whose run tag is what that CI would have given it.
RUNS = {
    "aws-test-refused-eks": "100",
    "aws-test-codebuild-eks": payloads.EVENTS[payloads.codebuild],
    "aws-test-github-eks": payloads.BODIES[payloads.github],
    "aws-test-console-eks": "101",
    "aws-test-over-eks": "103",
}
BYSTANDER = "aws-test-live-eks"
CONFIG = """
mode = "finish"
regions = ["us-east-1"]
clusters = ["aws-test-*"]
grace = "1s"
settle = "1s"

[[pipelines]]
source = "codebuild"
name = "nightly"
clusters = ["aws-test-codebuild-eks"]

[[pipelines]]
source = "github"
name = "acme/infra"
clusters = ["aws-test-github-eks"]
"""


@dataclass
class Deployed:
    sim: Simulator
    aws: Ministack
    outputs: dict
    things_of: dict  # what each cluster's run left

    def executions(self, cluster):
        steps = self.aws.client("stepfunctions")
        listed = steps.list_executions(stateMachineArn=self.outputs["StateMachineArn"])["executions"]
        return [one for one in listed if one["name"].startswith(cluster)]

    def post(self, route, body, headers):
        """The output looks like a real URL, so we take only the API's id from it."""
        api = urlsplit(self.outputs["WebhookUrl"]).hostname.partition(".")[0]
        connection = HTTPConnection("127.0.0.1", self.aws.port, timeout=60)
        host = {"Host": f"{api}.execute-api.127.0.0.1:{self.aws.port}", "Content-Type": "application/json"}
        connection.request("POST", route, body, host | headers)
        with connection.getresponse() as reply:
            return reply.status, json.load(reply)

    def assert_cleared(self, cluster, source):
        (ended,) = until(lambda: [e for e in self.executions(cluster) if e["status"] != "RUNNING"], cluster)
        execution = self.aws.client("stepfunctions").describe_execution(executionArn=ended["executionArn"])
        assert execution["status"] == "SUCCEEDED", execution
        report = json.loads(execution["output"])
        assert (report["outcome"], report["triggers"][0]["source"]) == ("clean", source)
        bucket, _, key = report["stored_at"].removeprefix("s3://").partition("/")
        assert (
            json.load(self.aws.client("s3").get_object(Bucket=bucket, Key=key)["Body"])["outcome"] == "clean"
        )

        left = standing(self.sim)
        assert worlds.names_taken(self.sim, cluster) == []
        assert left & self.things_of[cluster] == set()
        assert left >= self.things_of[BYSTANDER]


def standing(sim):
    """AWS lists the dead for a while, and a key waits for its deletion."""
    dead = ("PendingDeletion", "deleted", "terminated")
    states = {key: str(thing.get("KeyState") or thing.get("State")) for key, thing in sim.snapshot().items()}
    return {key for key, state in states.items() if not any(word in state for word in dead)}


def leak(sim, runs):
    """The leaks are made in virtual time, which must end at the real time that the functions read."""
    things_of = {}
    for name, run_id in runs.items():
        before = standing(sim)
        run = worlds.nightly(sim, name, tags={"eks-teardown:cluster": name, "eks-teardown:run": run_id})
        if name != BYSTANDER:
            run.fail_nodegroup()
            assert run.destroy()
        things_of[name] = standing(sim) - before
    sim.clock.sleep((datetime.now(UTC) - sim.clock.now()).total_seconds())
    return things_of


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ministack")
    (folder / "teardown.toml").write_text(CONFIG)
    config, assembly = {"EKS_TEARDOWN_CONFIG": str(folder / "teardown.toml")}, folder / "cdk.out"
    with Simulator(start=datetime.now(UTC) - timedelta(hours=2)) as sim:
        things_of = leak(sim, {BYSTANDER: "102", **RUNS})
        with sim.serve(real_time=True) as simulator_url, Ministack(folder).running(simulator_url) as aws:
            aws.cdk("bootstrap", "--output", assembly, **config)
            yield Deployed(sim, aws, aws.deploy("--output", assembly, **config), things_of)


def test_a_refused_delete(deployed):
    deliver(deployed, deployed.sim.refused_deletes[0])
    deployed.assert_cleared("aws-test-refused-eks", "refused-delete")


def test_a_ci_failure(deployed):
    deliver(deployed, payloads.codebuild(datetime.now(UTC)))
    deployed.assert_cleared("aws-test-codebuild-eks", "ci-failure")


def test_this_run_is_over_through_the_bus(deployed):
    cluster = "aws-test-over-eks"
    detail = json.dumps({"cluster": cluster, "run": RUNS[cluster]})
    entry = {"Source": "eks-teardown.ci", "DetailType": "Run over", "Detail": detail}
    assert deployed.aws.client("events").put_events(Entries=[entry])["FailedEntryCount"] == 0
    deployed.assert_cleared(cluster, "run-over")


def test_a_signed_webhook(deployed):
    cluster, now = "aws-test-github-eks", datetime.now(UTC)
    body = payloads.encoded(payloads.github(now))
    assert deployed.post("/github", body, payloads.signed("github", "a guess", body, now))[0] == 401
    assert deployed.executions(cluster) == []

    headers = payloads.signed("github", github_secret(deployed), body, now)
    assert deployed.post("/gitlab", body, headers)[0] == 404
    status, reply = deployed.post("/github", body, headers)
    assert (status, reply["result"], reply["cluster"]) == (202, "started", cluster)
    deployed.assert_cleared(cluster, "ci-failure")


def test_a_plain_start_execution(deployed):
    cluster = "aws-test-console-eks"
    deployed.aws.client("stepfunctions").start_execution(
        stateMachineArn=deployed.outputs["StateMachineArn"],
        name=cluster,
        input=json.dumps({"cluster": cluster}),
    )
    deployed.assert_cleared(cluster, "person")


def test_destroy_leaves_only_the_reports_and_a_second_deploy_works(deployed):
    aws, assembly, first = deployed.aws, deployed.aws.folder / "cdk.out", deployed.outputs
    aws.cdk("destroy", "--force", "--app", assembly)
    assert aws.client("lambda").list_functions()["Functions"] == []
    assert aws.client("stepfunctions").list_state_machines()["stateMachines"] == []
    assert aws.client("secretsmanager").list_secrets()["SecretList"] == []
    aws.client("s3").head_bucket(Bucket=first["BucketName"])

    deployed.outputs = aws.deploy("--app", assembly)
    ping = b'{"zen": "Keep it simple."}'
    headers = payloads.signed("github", github_secret(deployed), ping, datetime.now(UTC))
    status, reply = deployed.post("/github", ping, headers)
    assert (status, reply["result"]) == (200, "ignored")


def deliver(deployed, event):
    """Like AWS, ministack lets nobody speak for an AWS service. So we act for the rule that matches."""
    bus, text = deployed.aws.client("events"), json.dumps({"id": "1", "resources": [], **event})
    rules = [rule for rule in bus.list_rules()["Rules"] if rule.get("EventPattern")]
    (rule,) = (
        r for r in rules if bus.test_event_pattern(EventPattern=r["EventPattern"], Event=text)["Result"]
    )
    (target,) = bus.list_targets_by_rule(Rule=rule["Name"])["Targets"]
    reply = json.load(
        deployed.aws.client("lambda").invoke(FunctionName=target["Arn"], Payload=text)["Payload"]
    )
    assert reply.get("result") == "started", reply


def github_secret(deployed):
    arn = deployed.outputs["WebhookSecretArnGithub"]
    return deployed.aws.client("secretsmanager").get_secret_value(SecretId=arn)["SecretString"]
