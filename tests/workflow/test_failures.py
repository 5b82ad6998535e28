import json

import pytest

from eks_teardown.demo.simulated_stack import real_handler
from eks_teardown.deployed import runtime

NOTHING_THERE = {"cluster": "aws-test-absent"}


def crash(_event, _context):
    raise MemoryError("out of luck")


def losing_its_first_reply(function):
    lost = []

    def handler(event, context):
        reply = real_handler(function)(event, context)
        if not lost:
            lost.append(reply)
            raise TimeoutError
        return reply

    return handler


def test_a_crashing_stage_reports_what_was_done_and_fails(deploy, leak):
    deployment = deploy()
    deployment.handlers["cluster"] = crash

    result = deployment.execute({"cluster": leak.name})

    assert (result.status, result.error) == ("FAILED", "blocked")
    assert result.cause == "The execution broke off at its cluster step. MemoryError: out of luck."
    assert "unknown" in {row.action for row in result.report.resources if row.kind == "eks:cluster"}
    assert "NodeCreationFailure" in deployment.messages[0].text
    saved = deployment.runtime_of("report").context.records.latest(leak.name)
    assert saved.outcome == "blocked"

    del deployment.handlers["cluster"]
    assert deployment.execute({"cluster": leak.name}).status == "SUCCEEDED"
    assert leak.left() == set()


def test_a_broken_bucket_stops_every_delete_and_is_still_told(sim, deploy, leak, cloud_writes):
    deployment = deploy()
    sim.faults.add("s3", "*", "deny")

    result = deployment.execute({"cluster": leak.name})

    assert (result.status, result.error, result.output["stored_at"]) == ("FAILED", "blocked", "")
    (message,) = deployment.messages
    assert leak.name in message.subject and "AccessDenied" in message.text.splitlines()[0]
    assert cloud_writes() == []


def test_steps_that_run_twice_delete_and_send_once(deploy, leak, cloud_writes):
    deployment = deploy()
    deployment.handlers = {name: losing_its_first_reply(name) for name in ("admit", "nodegroups", "report")}

    result = deployment.execute({"cluster": leak.name, "power": "unblock"})

    assert result.status == "SUCCEEDED"
    assert [call.operation for call in cloud_writes()] == ["DeleteNodegroup"]
    assert len(deployment.messages) == 1


def test_a_failed_notification_hides_no_clean_up(sim, deploy, leak):
    deployment = deploy()
    sim.faults.add("sns", "Publish", "deny")

    result = deployment.execute({"cluster": leak.name})

    assert (result.status, result.report.outcome) == ("SUCCEEDED", "clean")
    assert "could not be sent" in result.report.warnings[0]
    assert "NotificationFailures" in deployment.log.getvalue()


@pytest.mark.parametrize("broken", [["report"], ["admit", "report"]])
def test_the_topic_hears_even_if_report_is_broken(deploy, broken):
    deployment = deploy()
    deployment.handlers = dict.fromkeys(broken, crash)

    result = deployment.execute(NOTHING_THERE)

    assert (result.status, result.error) == ("FAILED", "blocked")
    (message,) = deployment.messages
    assert "MemoryError" in message.text and result.execution.arn in message.text


@pytest.mark.parametrize("cursor", [{"next": "wait", "steps": 1351}, {"next": "elsewhere", "steps": 1}])
def test_the_graph_stops_a_stage_that_runs_away(deploy, cursor):
    deployment = deploy()
    deployment.handlers["admit"] = lambda *_: {**cursor, "wait": 1}

    result = deployment.execute(NOTHING_THERE)

    assert (result.status, result.error) == ("FAILED", "blocked")
    assert "too many steps" in deployment.messages[0].text


def test_admit_can_wait_and_still_counts_its_steps(deploy):
    deployment = deploy()

    def waits_once(event, context):
        cursor = real_handler("admit")(event, context)
        return {**cursor, "next": "wait", "wait": 60} if cursor["steps"] == 1 else cursor

    deployment.handlers["admit"] = waits_once
    result = deployment.execute(NOTHING_THERE)

    assert (result.states.count("Admit"), result.report.outcome) == (2, "not_found")


def test_running_out_of_steps_ends_in_a_verdict_from_a_fresh_look(sim, deploy, leak, monkeypatch):
    monkeypatch.setattr(runtime, "MAX_STEPS", 4)

    result = deploy().execute({"cluster": leak.name})

    assert result.cause.startswith("The execution used up its 4 steps")
    assert result.states[-5:] == ["Verify", "Verdict reached?", "Report", "Ended well?", "Fail"]


def test_bad_input_is_reported_and_never_reaches_aws(sim, deploy):
    deployment = deploy()
    cursor = {"cluster": "aws-test-a", "execution": "x", "next": "sweep", "wait": 0, "steps": 0}
    cases = [
        ("aws-test-a", "expected keys and values"),
        (["aws-test-a"], "expected keys and values"),
        (None, "expected keys and values"),
        ({}, "cluster: this key is required"),
        ({"cluster": ""}, "the name is empty"),
        ({"cluster": "aws-test-*"}, "is a pattern"),
        ({"cluster": "\x1b[33m│ Warning: No outputs found\n"}, "No outputs found"),
        ({"cluster": "aws-test-a", "dryrun": True}, "Did you mean dry_run?"),
        ({"cluster": "aws-test-a", "error": {"Error": "x"}}, "unknown key 'error'"),
        (cursor, "unknown key"),
        ({"input": {"cluster": "aws-test-a"}, "execution": "x"}, "cluster: this key is required"),
    ]
    for given, cause in cases:
        result = deployment.execute(given)

        assert (result.status, result.error, result.report.outcome) == ("FAILED", "bad_input", "bad_input")
        assert cause in result.cause
    assert len(deployment.messages) == len(cases)
    assert {call.service for call in sim.calls if call.caller != "deployer"} == {"events", "s3", "sns"}
    assert "aws-test" not in json.dumps([call.params.get("Key") for call in sim.calls])
