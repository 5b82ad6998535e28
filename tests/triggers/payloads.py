"""Synthetic payloads in each sender's shape, of a run that failed, and each sender's way of signing."""

import base64
import copy
import hmac
import json
from datetime import UTC, datetime, timedelta

from eks_teardown.simulator import Simulator

CLUSTER = "aws-test-dev-eks"
REGION = "us-east-1"
ENDED = datetime(2026, 3, 4, 2, 40, 7, tzinfo=UTC)
LONG_AGO = timedelta(hours=1)
UUID = "0d5c1f0e-7a52-4c0b-9e57-3b1f6a2c8d11"
CANARY = "canary-b7f1"  # stands for a build's secret variable, in a field that we do not read
BUS = "aws.partner/buildkite.com/acme/5e1d-77aa"
PIPELINES = [
    {"source": "github", "name": "acme/infra", "workflow": "nightly.yml"},
    {"source": "gitlab", "name": "acme/platform/infra"},
    {"source": "buildkite", "name": "nightly"},
    {"source": "codebuild", "name": "nightly"},
    {"source": "codepipeline", "name": "nightly"},
]
SETTINGS = {
    "mode": "finish",
    "clusters": ["aws-test-*"],
    "run_over_webhook": True,
    "pipelines": [one | {"clusters": [CLUSTER]} for one in PIPELINES],
}


def iso(at):
    return f"{at:%Y-%m-%dT%H:%M:%SZ}"


def spaced(at):
    return f"{at:%Y-%m-%d %H:%M:%S} UTC"


def envelope(source, kind, detail, at):
    place = {"account": Simulator.account, "region": REGION}
    return {"version": "0", "source": source, "detail-type": kind, "time": iso(at), **place, "detail": detail}


def codebuild(at=ENDED):
    variables = [{"name": "TOKEN", "value": CANARY}]
    detail = {
        "build-status": "FAILED",
        "project-name": "nightly",
        "build-id": f"arn:aws:codebuild:{REGION}:{Simulator.account}:build/nightly:{UUID}",
        "additional-information": {
            "source-version": "refs/heads/main",
            "environment": {"environment-variables": variables},
        },
    }
    return envelope("aws.codebuild", "CodeBuild Build State Change", detail, at)


def codepipeline(at=ENDED):
    detail = {"pipeline": "nightly", "execution-id": UUID, "state": "FAILED", "version": 7.0}
    return envelope("aws.codepipeline", "CodePipeline Pipeline Execution State Change", detail, at)


def buildkite_event(at=ENDED):
    build = {"uuid": UUID, "number": 412, "branch": "main", "state": "failed", "finished_at": spaced(at)}
    detail = {"build": build | {"message": CANARY}, "pipeline": {"slug": "nightly"}}
    return envelope(BUS, "Build Finished", detail, at.replace(year=at.year + 1))


def buildkite(at=ENDED):
    build = {"id": UUID, "number": 412, "branch": "main", "state": "failed", "finished_at": iso(at)}
    return {
        "event": "build.finished",
        "build": build | {"blocked": False, "pull_request": None, "env": {"TOKEN": CANARY}},
        "pipeline": {"slug": "nightly", "repository": "git@git.example:acme/infra.git"},
    }


def github(at=ENDED):
    repository = {"id": 77, "full_name": "acme/infra"}
    run = {
        "id": 9120034,
        "run_number": 412,
        "run_attempt": 2,
        "path": ".github/workflows/nightly.yml",
        "display_title": CANARY,
        "conclusion": "failure",
        "created_at": "2026-01-01T00:00:00Z",
        "updated_at": iso(at),
        "head_repository": dict(repository),
    }
    return {"action": "completed", "workflow_run": run, "repository": repository, "sender": {"login": "ci"}}


def gitlab(at=ENDED):
    pipeline = {"id": 88120, "iid": 412, "status": "failed", "finished_at": spaced(at)}
    return {
        "object_kind": "pipeline",
        "object_attributes": pipeline | {"variables": [{"key": "TOKEN", "value": CANARY}]},
        "merge_request": None,
        "project": {"id": 5, "path_with_namespace": "acme/platform/infra"},
    }


def codepipeline_resumed(at=ENDED):
    return changed(codepipeline(at), "detail.state", "RESUMED")


def gitlab_retried(at=ENDED):
    jobs = [
        {"status": "success", "created_at": spaced(at - LONG_AGO), "started_at": spaced(at - LONG_AGO)},
        {"status": "pending", "created_at": spaced(at), "started_at": None},
    ]
    body = changed(gitlab(at - LONG_AGO / 2), "object_attributes.status", "running")
    return body | {"builds": jobs}


def buildkite_retried(at=ENDED):
    body = buildkite(at)
    body["build"] |= {"state": "running", "started_at": iso(at - LONG_AGO), "finished_at": None}
    job = {"retries_count": 1, "created_at": iso(at), "started_at": None}
    return body | {"event": "job.scheduled", "job": job}


def buildkite_job_event(at=ENDED):
    event = buildkite_event(at)
    event["detail"]["build"] |= {"state": "started", "started_at": spaced(at - LONG_AGO), "finished_at": None}
    event["detail"]["job"] = {"runnable_at": spaced(at - LONG_AGO / 60), "started_at": spaced(at)}
    return event | {"detail-type": "Job Started"}


def github_rerun(at=ENDED):
    body = github(at + LONG_AGO)
    body["workflow_run"] |= {"conclusion": None, "run_started_at": iso(at)}
    return body | {"action": "in_progress"}


def run_over(_at=ENDED):
    return {"cluster": CLUSTER, "run": "100"}


def run_over_event(at=ENDED):
    return envelope("eks-teardown.ci", "Run over", run_over(), at)


# With what each CI's own variables would have put in the run tag.
EVENTS = {codebuild: f"nightly:{UUID}", codepipeline: UUID, buildkite_event: UUID, run_over_event: "100"}
BODIES = {github: "9120034-2", gitlab: "88120", buildkite: UUID, run_over: "100"}
STARTS = {
    codepipeline_resumed: UUID,
    buildkite_job_event: UUID,
    buildkite_retried: UUID,
    gitlab_retried: "88120",
    github_rerun: "9120034-2",
}


def changed(payload, path, value):
    """A copy, with `value` at the dotted path."""
    payload = inner = copy.deepcopy(payload)
    *parents, last = path.split(".")
    for key in parents:
        inner = inner[key]
    inner[last] = value
    return payload


def encoded(payload):
    return json.dumps(payload, indent=1).encode()


def signed(scheme, secret, body, at):
    """The headers that this sender would add."""
    stamp = str(int(at.timestamp()))
    if scheme == "gitlab-signing":
        key = base64.b64decode(secret.removeprefix("whsec_"))
        digest = base64.b64encode(hmac.digest(key, f"msg-1.{stamp}.".encode() + body, "sha256")).decode()
        return {"webhook-id": "msg-1", "webhook-timestamp": stamp, "webhook-signature": f"v1,{digest}"}
    of_body = hmac.new(secret.encode(), body, "sha256").hexdigest()
    with_time = hmac.new(secret.encode(), stamp.encode() + b"." + body, "sha256").hexdigest()
    return {
        "github": {"x-hub-signature-256": f"sha256={of_body}"},
        "gitlab": {"x-gitlab-token": secret},
        "buildkite": {"x-buildkite-signature": f"timestamp={stamp},signature={with_time}"},
        "buildkite-token": {"x-buildkite-token": secret},
        "run-over": {"x-teardown-signature": f"timestamp={stamp},signature={with_time}"},
    }[scheme]
