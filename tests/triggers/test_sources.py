"""What each source's payload comes to."""

import json
from urllib.parse import urlencode

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from eks_teardown.config import config_from
from eks_teardown.documents.request import Source, parse_input
from eks_teardown.errors import BadInput
from eks_teardown.triggers.detection import detect
from eks_teardown.triggers.notice import Ignored
from eks_teardown.triggers.payload import MAX_DEPTH, load
from tests.triggers import payloads as p
from tests.triggers.payloads import CLUSTER, ENDED, changed

CONFIG = config_from(p.SETTINGS)
RUNS = p.EVENTS | p.BODIES


def read(payload, config=CONFIG):
    return detect(payload, config, ENDED).reading


def with_pipelines(*pipelines, **more):
    return config_from({"clusters": ["aws-test-*"], "pipelines": list(pipelines), **more})


@pytest.mark.parametrize("make", RUNS)
def test_a_failure_names_the_run_as_its_tag_does_and_when_it_ended(make):
    (notice,) = read(make())
    request = parse_input(notice.execution_input, ENDED)
    assert (request.cluster, request.trigger.run, request.trigger.at) == (CLUSTER, RUNS[make], ENDED)
    over = make in (p.run_over, p.run_over_event)
    assert request.trigger.source is (Source.RUN_OVER if over else Source.CI_FAILURE)
    assert (request.region, request.account) == (
        (p.REGION, "123456789012") if make in p.EVENTS else (None, None)
    )
    assert p.CANARY not in repr(notice)


@pytest.mark.parametrize(
    ("make", "path", "counted", "ignored"),
    [
        (p.codebuild, "detail.build-status", "FAULT TIMED_OUT STOPPED", "SUCCEEDED IN_PROGRESS"),
        (p.codepipeline, "detail.state", "STOPPED CANCELED SUPERSEDED", "SUCCEEDED STOPPING STARTED"),
        (p.buildkite_event, "detail.build.state", "canceled", "passed blocked failing"),
        (p.buildkite, "build.state", "canceled", "passed running canceling"),
        (p.github, "workflow_run.conclusion", "timed_out cancelled", "success action_required"),
        (p.gitlab, "object_attributes.status", "canceled", "success skipped manual canceling"),
    ],
)
def test_only_a_run_that_ended_badly_counts(make, path, counted, ignored):
    for outcome in counted.split():
        assert outcome in read(changed(make(), path, outcome))[0].detail
    for outcome in ignored.split():
        assert outcome in read(changed(make(), path, outcome)).reason


@pytest.mark.parametrize(
    ("make", "path", "value", "reason"),
    [
        (p.github, "workflow_run.head_repository.id", 78, "fork"),
        (p.github, "workflow_run.head_repository", None, "fork"),
        (p.gitlab, "merge_request", {"source_project_id": 6, "target_project_id": 5}, "fork"),
        (p.gitlab, "merge_request", {"source_project_id": None}, "fork"),
        (p.buildkite, "build.pull_request", {"repository": "https://git.example/eve/infra.git"}, "fork"),
        (p.buildkite, "build.pull_request", {"id": "7"}, "fork"),
        (p.buildkite_event, "detail.build.branch", "eve:main", "fork"),
        (p.codebuild, "detail.additional-information.source-version", "pr/7", "fork"),
        (p.buildkite, "build.blocked", True, "block step"),
        (p.buildkite, "event", "build.failing", "build.finished"),
        (p.buildkite_event, "detail-type", "Job Finished", "Build Finished"),
        (p.codebuild, "detail-type", "CodeBuild Build Phase Change", "State Change"),
        (p.codepipeline, "detail-type", "CodePipeline Stage Execution State Change", "Pipeline Execution"),
        (p.github, "action", "in_progress", "not ended"),
        (p.github, "workflow_run.conclusion", None, "conclusion"),
        (p.github, "workflow_run.path", ".github/workflows/lint.yml", "lint.yml"),
        (p.github, "repository.full_name", "eve/infra", "eve/infra"),
        (p.gitlab, "object_kind", "push", "push"),
        (p.gitlab, "object_attributes.finished_at", None, "finished_at"),
        (p.codebuild, "detail.project-name", "nightly-2", "no [[pipelines]] entry"),
    ],
)
def test_what_earns_nothing_says_why(make, path, value, reason):
    assert reason in read(changed(make(), path, value)).reason


@pytest.mark.parametrize(
    ("make", "path", "value"),
    [
        (p.gitlab, "merge_request", {"source_project_id": 5, "target_project_id": 5}),
        (p.buildkite, "build.pull_request", {"repository": "git://git.example/Acme/infra"}),
        (p.github, "repository.full_name", "Acme/Infra"),
        (p.github, "workflow_run.id", 9120034.0),
        (p.gitlab, "object_attributes.id", "88120"),
        (p.github, "workflow_run.head_branch", "aws-test-other"),
        (p.buildkite, "cluster", "aws-test-other"),
    ],
)
def test_what_makes_no_difference(make, path, value):
    assert read(changed(make(), path, value)) == read(make())


def test_entries_add_up_and_a_name_counts_only_for_its_own_source():
    config = with_pipelines(
        {"source": "github", "name": "infra", "clusters": ["aws-test-1", "aws-test-2"]},
        {"source": "github", "name": "acme/infra", "clusters": ["aws-test-2", "aws-test-3"]},
        {"source": "gitlab", "name": "acme/infra", "clusters": ["aws-test-4"]},
    )
    assert [notice.cluster for notice in read(p.github(), config)] == [
        "aws-test-1",
        "aws-test-2",
        "aws-test-3",
    ]


def test_a_retry_that_keeps_its_id_and_fails_again_gets_its_own_execution():
    first, again, retried = (read(p.gitlab(at))[0] for at in (ENDED, ENDED, ENDED.replace(hour=5)))
    assert first.execution_name == again.execution_name != retried.execution_name


@pytest.mark.parametrize(
    ("make", "path", "value", "message"),
    [
        (p.github, "workflow_run.run_attempt", None, "workflow_run.run_attempt: it is missing"),
        (p.github, "workflow_run.id", True, "workflow_run.id: expected a whole number"),
        (p.gitlab, "object_attributes.finished_at", "today", "finished_at: expected a time"),
        (p.buildkite, "build.id", {"token": p.CANARY}, "build.id: expected text, not an object"),
        (p.codepipeline, "detail.execution-id", " ", "detail.execution-id"),
        (p.codebuild, "region", "moon", "region"),
        (p.run_over, "run", "", "run: '' is not a run's id"),
        (p.run_over, "cluster", "aws-test-*", "is a pattern"),
        (p.run_over, "dry_run", True, "unknown key 'dry_run'"),
        (p.run_over_event, "detail", {"cluster": CLUSTER}, "detail: run: this key is required"),
    ],
)
def test_a_malformed_payload_names_the_field(make, path, value, message):
    with pytest.raises(BadInput, match=message):
        read(changed(make(), path, value))


def test_the_limit_on_depth_is_exact():
    assert load(b'{"a":' * MAX_DEPTH + b"1" + b"}" * MAX_DEPTH)
    with pytest.raises(BadInput, match="deeper"):
        load(b'{"a":' * MAX_DEPTH + b"[]" + b"}" * MAX_DEPTH)


@pytest.mark.parametrize(
    ("pipeline", "more", "message"),
    [
        ({"source": "buildkite", "name": "Nightly Build"}, {}, r"pipelines\[0\].name: .* slug"),
        ({"source": "github", "name": "https://git.example/acme/infra"}, {}, "acme/infra"),
        ({"source": "gitlab", "name": "a/b", "workflow": "x.yml"}, {}, "workflow: only"),
        ({"source": "github", "name": "a/b", "workflow": "Nightly"}, {}, "nightly.yml"),
        ({"source": "buildkite", "name": "a"}, {"buildkite_bus": "default"}, "aws.partner/buildkite.com/"),
        ({"source": "github", "name": "a/b"}, {"buildkite_bus": p.BUS}, "no effect"),
        (
            {"source": "buildkite", "name": "a"},
            {"buildkite_bus": p.BUS, "regions": ["us-east-1", "eu-west-1"]},
            "one region",
        ),
    ],
)
def test_a_setting_that_could_never_fire_is_an_error(pipeline, more, message):
    with pytest.raises(BadInput, match=message):
        with_pipelines(pipeline | {"clusters": [CLUSTER]}, **more)


def paths_in(value, prefix=""):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield prefix + key
        yield from paths_in(inner, f"{prefix}{key}.")


PLACES = [(make, path) for make in RUNS for path in paths_in(make())]
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text("a7:/ \0é\ud800", max_size=8)
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(st.sampled_from(["id", "x"]), SCALARS)


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(st.sampled_from(PLACES), VALUES, st.none() | st.tuples(st.integers(0, 400), st.binary(max_size=3)))
def test_any_damage_gives_a_usable_result_or_a_clear_refusal(place, value, noise):
    make, path = place
    raw = json.dumps(changed(make(), path, value)).encode()
    if noise:
        raw = raw[: noise[0]] + noise[1] + raw[noise[0] :]
    try:
        reading = read(load(raw))
    except BadInput as error:
        assert str(error).isprintable() and p.CANARY not in str(error)
        return
    if isinstance(reading, Ignored):
        assert reading.reason.isprintable()
        return
    for notice in reading:
        assert parse_input(notice.execution_input, ENDED).trigger.run
        assert notice.cluster == CLUSTER or notice.source is Source.RUN_OVER


def test_a_form_keeps_its_text_and_plain_json_is_never_taken_for_a_form():
    event = {"title": 'é + 100% &payload={"other": 1}'}
    body = json.dumps(event, ensure_ascii=False)
    assert load(urlencode({"payload": body}).encode()) == load(body.encode()) == event
