"""The real webhook function, with its secrets in the simulator."""

import base64
import json
import shutil
import subprocess
from dataclasses import replace
from datetime import timedelta
from urllib.parse import urlencode

import pytest

from eks_teardown.config import config_from
from eks_teardown.demo import SimulatedDeployment
from eks_teardown.simulator import worlds
from eks_teardown.triggers.payload import MAX_BYTES
from tests.brakes.stack import bare_run, clusters
from tests.triggers import payloads as p

SECRET = "whsec_" + base64.b64encode(b"thirty-two bytes of a secret key").decode()
OTHER = "whsec_" + base64.b64encode(b"thirty-two bytes of another key.").decode()
SCHEMES = {
    "github": ("github", p.github),
    "gitlab": ("gitlab", p.gitlab),
    "gitlab-signing": ("gitlab", p.gitlab),
    "buildkite": ("buildkite", p.buildkite),
    "buildkite-token": ("buildkite", p.buildkite),
    "run-over": ("run-over", p.run_over),
}
WITH_A_TIME = ("gitlab-signing", "buildkite", "run-over")


class Hook:
    def __init__(self, sim, **settings):
        self.sim, self.stack = sim, SimulatedDeployment(sim, config_from(p.SETTINGS | settings), direct=True)
        self.secrets = sim.client("secretsmanager")
        self.arns = {
            sender: self.secrets.create_secret(Name=sender, SecretString=SECRET)["ARN"]
            for sender in self.stack.settings.config.webhook_senders
        }
        self.stack.settings = replace(self.stack.settings, webhook_secrets=self.arns)
        self.replies = []

    def post(self, route, body, headers):
        request = {"routeKey": f"POST /{route}", "headers": headers, "isBase64Encoded": not body.isascii()}
        if body:
            request["body"] = (body if body.isascii() else base64.b64encode(body)).decode()
        reply = self.stack.invoke("webhook", request, run=False)
        self.replies.append(reply["body"])
        return reply["statusCode"], json.loads(reply["body"])

    def send(self, scheme, body=None, secret=SECRET, age=0):
        route, make = SCHEMES[scheme]
        now = self.sim.clock.now()
        body = p.encoded(make(now)) if body is None else body
        return self.post(route, body, p.signed(scheme, secret, body, now - timedelta(seconds=age)))

    def rotate(self, sender, value):
        self.secrets.put_secret_value(SecretId=self.arns[sender], SecretString=value)

    @property
    def started(self):
        return [
            json.loads(call.params["input"]) for call in self.sim.calls if call.operation == "StartExecution"
        ]


@pytest.fixture
def hook(sim):
    return Hook(sim)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_only_the_right_secret_starts_anything_and_nothing_of_it_is_told(hook, scheme):
    route, make = SCHEMES[scheme]
    body, now = p.encoded(make()), hook.sim.clock.now()
    good, wrong = p.signed(scheme, SECRET, body, now), p.signed(scheme, OTHER, body, now)
    attempts = [(body, {}), (body, wrong), (body, dict.fromkeys(good, "é")), (b"{not json", wrong)]
    if SECRET not in good.values():
        attempts.append((body + b"\n", good))
    assert {hook.post(route, *attempt)[0] for attempt in attempts} == {401}
    assert hook.started == []

    status, reply = hook.post(route, body, good)
    assert (status, reply["result"]) == (202, "started")
    assert [(one["cluster"], one["run"]) for one in hook.started] == [(p.CLUSTER, p.BODIES[make])]
    told = hook.stack.log.getvalue() + "".join(hook.replies) + json.dumps(hook.started)
    signatures = [value[-40:] for value in (*good.values(), *wrong.values()) if len(value) > 40]
    assert "unauthorized" in told
    assert [text for text in (SECRET, p.CANARY, *signatures) if text in told] == []


def test_a_signed_time_must_be_within_five_minutes(hook):
    for scheme in WITH_A_TIME:
        assert [hook.send(scheme, age=age)[0] for age in (301, -301)] == [401, 401]
    assert hook.started == []
    assert all(hook.send(scheme, age=299)[0] < 300 for scheme in WITH_A_TIME)


def test_a_fresh_time_does_not_revive_an_old_signature(hook):
    body, now = p.encoded(p.run_over()), hook.sim.clock.now()
    old = p.signed("run-over", SECRET, body, now - timedelta(hours=1))["x-teardown-signature"]
    header = f"timestamp={int(now.timestamp())},{old.partition(',')[2]}"
    assert hook.post("run-over", body, {"x-teardown-signature": header})[0] == 401


def test_a_redelivery_starts_nothing(hook):
    body = p.encoded(p.github())
    assert hook.send("github", body)[0] == 202
    status, reply = hook.send("github", body)
    assert (status, reply["result"], len(hook.started)) == (200, "duplicate", 1)


def test_each_cluster_of_a_pipeline_gets_its_own_answer(sim):
    worlds.nightly(sim, "aws-test-unmarked", tags={})
    pipeline = {"source": "gitlab", "name": "infra", "clusters": ["aws-test-unmarked", "aws-test-gone"]}
    status, reply = Hook(sim, pipelines=[pipeline]).send("gitlab")
    assert (status, reply["result"]) == (202, "started")
    assert [one["result"] for one in reply["clusters"]] == ["ignored", "started"]


def test_pings_and_other_authentic_events_get_200(hook):
    bodies = [
        ("github", {"zen": "Keep it simple.", "hook_id": 1}),
        ("buildkite", {"event": "ping", "service": {}}),
        ("gitlab", {"object_kind": "push"}),
        ("run-over", {"cluster": "prod", "run": "1"}),
        ("github", p.run_over()),  # one sender's secret does not speak for another
    ]
    replies = [hook.send(scheme, p.encoded(body)) for scheme, body in bodies]
    assert {(status, reply["result"]) for status, reply in replies} == {(200, "ignored")}
    assert hook.started == []


def test_bad_bodies_get_their_status_and_cause(hook):
    cases = [
        (b"", 400, "empty"),
        (b'{"cluster": "' + p.CANARY.encode(), 400, "not JSON"),
        (b'{"cluster": "\xff"}', 400, "utf-8"),
        (b"[]", 400, "JSON object"),
        (b"[" * 100_000, 400, "nested"),
        (b'{"run": ' + b"9" * 5000 + b"}", 400, "too long"),
        (p.encoded({"cluster": p.CLUSTER}), 400, "run: this key is required"),
        (p.encoded(p.run_over()).ljust(MAX_BYTES + 1), 413, "2 MiB"),
    ]
    for body, wanted, cause in cases:
        status, reply = hook.send("run-over", body)
        assert status == wanted and cause in reply["reason"], reply
    assert hook.started == [] and p.CANARY not in hook.stack.log.getvalue()
    assert hook.send("run-over", p.encoded(p.run_over()).ljust(MAX_BYTES))[0] == 202


def test_githubs_default_content_type_is_read_too(hook):
    assert hook.send("github", urlencode({"payload": json.dumps(p.github())}).encode())[0] == 202


def test_a_rotation_has_no_gap_and_the_old_value_lapses(hook):
    def accepted():
        ping = b'{"zen": ""}'
        return [value for value in (SECRET, OTHER) if hook.send("github", ping, value)[0] == 200]

    assert accepted() == [SECRET]
    hook.rotate("github", f"{OTHER}\n")
    assert accepted() == [SECRET, OTHER]
    hook.sim.clock.sleep(25 * 3600)
    assert accepted() == [OTHER]


def test_a_blank_secret_opens_nothing(hook):
    hook.rotate("github", " ")
    assert [hook.send("github", secret=guess)[0] for guess in ("", " ")] == [401, 401]


def test_a_sender_that_is_not_configured_has_no_route(sim):
    hook = Hook(sim, run_over_webhook=False, buildkite_bus=p.BUS)
    assert [hook.send(scheme)[0] for scheme in ("run-over", "buildkite", "github")] == [404, 404, 202]


@pytest.mark.parametrize("operation", ["GetSecretValue", "StartExecution"])
def test_a_failure_of_ours_is_503_and_tells_a_stranger_nothing(sim, hook, operation):
    sim.faults.add("*", operation, "deny")
    status, reply = hook.send("github")
    assert status == 503 and sim.account not in json.dumps(reply)
    assert operation in hook.stack.log.getvalue()


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_openssl_can_sign(hook):
    body, stamp = p.encoded(p.run_over()), int(hook.sim.clock.now().timestamp())
    command = ["openssl", "dgst", "-sha256", "-hmac", SECRET, "-r"]
    digest = subprocess.run(command, input=f"{stamp}.".encode() + body, capture_output=True, check=True)
    header = f"timestamp={stamp},signature={digest.stdout.split()[0].decode()}"
    assert hook.post("run-over", body, {"X-Teardown-Signature": header})[0] == 202


@pytest.mark.parametrize(
    ("scheme", "retry"),
    [("gitlab", p.gitlab_retried), ("buildkite", p.buildkite_retried), ("github", p.github_rerun)],
)
def test_a_retry_starts_nothing_and_saves_the_cluster_of_the_attempt_that_failed(sim, hook, scheme, retry):
    run = "9120034-1" if scheme == "github" else p.STARTS[retry]
    bare_run(sim, p.CLUSTER, run)
    sim.clock.sleep(3600)
    failure = SCHEMES[scheme][1](sim.clock.now())
    if scheme == "github":
        failure = p.changed(failure, "workflow_run.run_attempt", 1)
    hook.send(scheme, p.encoded(failure))
    hook.stack.engine.run(600)

    status, answer = hook.send(scheme, p.encoded(retry(sim.clock.now())))
    hook.stack.engine.run()

    assert (status, answer["result"], len(hook.started), clusters(sim)) == (202, "noted", 1, [p.CLUSTER])
    assert "runs again" in hook.stack.results[0].report.reason
