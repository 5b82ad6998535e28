"""Delivery, against the simulator and a Slack of our own on loopback."""

import io
import json
from dataclasses import replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from eks_teardown.config import Config, Notify, parse_config
from eks_teardown.deployed import runtime
from eks_teardown.deployed.notify import channels, delivery
from eks_teardown.deployed.settings import Settings
from eks_teardown.deployed.telemetry import logger
from eks_teardown.errors import BadInput
from eks_teardown.values.names import Place
from tests.reporting.samples import real

pytestmark = pytest.mark.xdist_group("reports")
TOKEN = "never-to-be-logged"
EVERYONE = {"email", "chat", "slack", "event"}


class Slack(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append(
            (self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        )
        status, body = self.server.replies.pop(0) if self.server.replies else (200, "ok")
        if status:
            self.send_response(status)
            self.send_header("Retry-After", "3")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def slack():
    with HTTPServer(("127.0.0.1", 0), Slack) as server:
        server.posts, server.replies = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/services/{TOKEN}"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class Stack:
    def __init__(self, sim, slack):
        self.sim, self.slack, self.log = sim, slack, io.StringIO()
        sim.client("s3").create_bucket(Bucket="bucket")
        secret = sim.client("secretsmanager").create_secret(Name="slack", SecretString=f"{slack.url}\n")
        topics = [sim.client("sns").create_topic(Name=name)["TopicArn"] for name in ("email", "chat")]
        self.settings = Settings(
            place=Place(sim.account, "us-east-1"), config=Config(), bucket="bucket", table="unused",
            topic=topics[0], chat_topic=topics[1], slack_secret=secret["ARN"],
        )  # fmt: skip

    def deliver(self, outcome="clean", announce=True, **notify):
        settings = replace(self.settings, config=Config(notify=Notify(**notify)))
        built = runtime.build(settings, self.sim.direct_session(), self.sim.clock, self.log)
        return delivery.deliver(built, real()[outcome], announce).output

    def announce(self, notice, **notify):
        settings = replace(self.settings, config=Config(notify=Notify(**notify)))
        built = runtime.build(settings, self.sim.direct_session(), self.sim.clock, self.log)
        return delivery.announce(built, notice)

    def sent(self, operation):
        return [call.params for call in self.sim.calls if call.operation == operation and not call.error_code]

    @property
    def told(self):
        topics = [message["TopicArn"].rpartition(":")[2] for message in self.sent("Publish")]
        return [*topics, *["slack"] * len(self.slack.posts), *["event"] * len(self.sent("PutEvents"))]

    @property
    def failures(self):
        lines = map(json.loads, self.log.getvalue().splitlines())
        return sum(sum(line.get("NotificationFailures", ())) for line in lines)

    def stored(self, address):
        return self.sim.client("s3").get_object(Bucket="bucket", Key=address.removeprefix("s3://bucket/"))


@pytest.fixture(scope="module", autouse=True)
def reports():
    """Made before any test's own simulator, as closing one resets moto."""
    real()


@pytest.fixture
def stack(sim, slack, monkeypatch):
    made = Stack(sim, slack)
    monkeypatch.setattr(logger.registered_handler, "stream", made.log)
    return made


def test_each_channel_is_told_once_even_on_a_retry(stack):
    output = stack.deliver()
    stack.deliver()

    assert sorted(stack.told) == sorted(EVERYONE) and not stack.failures
    address = output["stored_at"].replace(".json", ".html")
    page = stack.stored(address)
    assert page["ContentType"] == "text/html; charset=utf-8" and b"<h1>" in page["Body"].read()
    email, chat = (message["Message"] for message in stack.sent("Publish"))
    assert json.loads(chat).items() >= {"version": "1.0", "source": "custom"}.items()
    ((path, posted),) = stack.slack.posts
    assert path == f"/services/{TOKEN}"
    assert all(address.removeprefix("s3://bucket/") in text for text in (email, chat, json.dumps(posted)))
    (event,) = stack.sent("PutEvents")[0]["Entries"]
    assert (event["Source"], event["DetailType"]) == ("eks-teardown.outcome", "Teardown Ended")
    assert event["Detail"] == json.dumps(output)


@pytest.mark.parametrize(
    ("outcome", "options", "told"),
    [
        ("clean", {"mute_successes": True}, {"event"}),
        ("blocked", {"mute_successes": True}, EVERYONE),
        ("planned", {"mute_successes": True}, EVERYONE),
        ("blocked", {"announce": False}, {"event"}),
    ],
)
def test_muting_spares_people_but_not_the_event_or_the_bucket(stack, outcome, options, told):
    output = stack.deliver(outcome, **options)

    assert set(stack.told) == told
    assert json.load(stack.stored(output["stored_at"])["Body"])["outcome"] == outcome


@pytest.mark.parametrize(
    ("service", "operation", "lost"),
    [("sns", "Publish", {"email", "chat"}), ("secretsmanager", "GetSecretValue", {"slack"}),
     ("events", "PutEvents", {"event"})],
)  # fmt: skip
def test_a_failed_channel_is_counted_stops_no_other_and_alone_is_tried_again(stack, service, operation, lost):
    stack.sim.faults.add(service, operation, "deny")

    output = stack.deliver()

    assert output["outcome"] == "clean" and set(stack.told) == EVERYONE - lost
    assert stack.failures == len(lost)
    assert operation in json.load(stack.stored(output["stored_at"])["Body"])["warnings"][0]
    stack.sim.faults.clear()
    stack.deliver()
    assert sorted(stack.told) == sorted(EVERYONE)


def test_without_the_bucket_everyone_still_hears(stack):
    stack.sim.faults.add("s3", "PutObject", "deny")

    output = stack.deliver()

    assert output["stored_at"] == "" and set(stack.told) == EVERYONE
    assert "could not be stored" in stack.sent("Publish")[0]["Message"]


def test_a_bug_in_one_rendering_hides_nothing(stack, monkeypatch):
    monkeypatch.setattr(delivery, "html_of", lambda _: 1 / 0)
    monkeypatch.setattr(channels, "amazon_q_message", lambda *_: 1 / 0)

    output = stack.deliver()

    assert output["stored_at"] and set(stack.told) == EVERYONE - {"chat"}
    assert stack.failures == len(output["warnings"]) == 2


def test_an_event_that_the_bus_rejects_is_a_failure(stack, monkeypatch):
    monkeypatch.setattr(channels, "OUTCOME_DETAIL_TYPE", "")

    assert "EventBridge: PutEvents answered InvalidArgument" in stack.deliver()["warnings"][0]


def test_slack_is_asked_again_after_the_wait_that_it_names(stack):
    stack.slack.replies = [(429, "rate_limited"), (503, "")]
    before = stack.sim.clock.now()

    assert stack.deliver()["warnings"] == []
    assert len(stack.slack.posts) == 3 and (stack.sim.clock.now() - before).seconds == 6


@pytest.mark.parametrize(
    ("secret", "replies", "says"),
    [
        ("{url}", [(410, "channel_is_archived")], "Slack answered 410 (channel_is_archived)"),
        ("{url}", [(404, f"Cannot POST /services/{TOKEN}")], "Slack answered 404."),
        ("{url}", [(307, "")], "Slack answered 307."),
        ("{url}", [(500, "")] * 3, "Slack answered 500."),
        ("{url}", [(None, "")], "could not be reached"),
        ("{url} with spaces", [], "could not be reached"),
        (TOKEN, [], "holds no https address"),
        (f"https://[{TOKEN}", [], "holds no https address"),
    ],
)
def test_a_failure_says_why_and_never_repeats_the_address(stack, secret, replies, says):
    value = secret.format(url=stack.slack.url)
    stack.sim.client("secretsmanager").put_secret_value(SecretId="slack", SecretString=value)
    stack.slack.replies = list(replies)

    output = stack.deliver()

    assert says in output["warnings"][0] and says in stack.log.getvalue()
    assert len(stack.slack.posts) == len(replies) and stack.failures == 1
    assert TOKEN not in stack.log.getvalue() + json.dumps([output, stack.sent("PutEvents")])


@pytest.mark.parametrize("emails", ['["nobody"]', '["a@example.com, b@example.com"]', '["a@b.co", "a@b.co"]'])
def test_a_wrong_address_names_its_key(emails):
    with pytest.raises(BadInput, match=r"notify\.emails: "):
        parse_config(f"[notify]\nemails = {emails}")


def notice_now(sim):
    now = sim.clock.now()
    return replace(real()["planned"], ended=now, due=now + timedelta(minutes=20))


def test_a_notice_reaches_every_channel_once_unmuted_and_apart_from_outcomes(sim, stack):
    notice = notice_now(sim)

    assert stack.announce(notice, mute_successes=True) == ""
    sim.clock.sleep(330)
    assert stack.announce(notice, mute_successes=True) == ""

    assert sorted(stack.told) == sorted(EVERYONE)
    ((event,),) = (call["Entries"] for call in stack.sent("PutEvents"))
    assert event["DetailType"] == "Teardown Due" and json.loads(event["Detail"])["due"]
    assert {call["Key"].partition("/")[0] for call in stack.sent("PutObject")} == {"notices"}


def test_no_channel_hears_of_a_time_that_the_topic_has_not_taken(sim, stack):
    sim.faults.add("sns", "Publish", "deny", times=1)
    assert "could not be sent to the topic" in stack.announce(notice_now(sim))
    assert stack.told == []

    sim.clock.sleep(120)
    assert stack.announce(notice_now(sim)) == ""
    assert sorted(stack.told) == sorted(EVERYONE)


def test_a_notice_counts_though_slack_fails(sim, stack, slack):
    slack.replies.append((404, "no_service"))
    assert (stack.announce(notice_now(sim)), stack.failures) == ("", 1)
    assert "event" in stack.told
