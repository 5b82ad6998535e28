"""What a "started again" event comes to."""

from datetime import timedelta

import pytest

from eks_teardown.triggers.notice import Ignored, Started
from eks_teardown.values.times import ROUNDING
from tests.triggers import payloads as p
from tests.triggers.payloads import CLUSTER, ENDED, changed
from tests.triggers.test_sources import read, with_pipelines


@pytest.mark.parametrize("make", p.STARTS)
def test_it_names_the_run_and_its_own_time_of_starting(make):
    at = ENDED - timedelta(days=2)
    started = read(make(at))
    assert isinstance(started, Started)
    assert (started.clusters, started.run, started.at) == ([CLUSTER], p.STARTS[make], at)
    assert isinstance(read(make(at), with_pipelines()), Ignored)


@pytest.mark.parametrize(
    ("make", "path", "value"),
    [
        (p.gitlab_retried, "merge_request", {"source_project_id": 6, "target_project_id": 5}),
        (p.buildkite_retried, "build.pull_request", {"repository": "https://git.example/other/infra"}),
        (p.buildkite_job_event, "detail.build.branch", "other:main"),
        (p.github_rerun, "workflow_run.head_repository.id", 78),
    ],
)
def test_a_forks_start_keeps_nothing(make, path, value):
    assert "fork" in read(changed(make(), path, value)).reason


@pytest.mark.parametrize(
    ("make", "path", "value"),
    [(p.buildkite_retried, "job.retries_count", None), (p.github_rerun, "workflow_run.run_attempt", 1)],
)
def test_what_says_that_it_is_a_first_try_is_no_new_start(make, path, value):
    assert isinstance(read(changed(make(), path, value)), Ignored)


def test_a_github_rerun_speaks_for_each_earlier_attempt():
    assert read(changed(p.github_rerun(), "workflow_run.run_attempt", 3)).earlier == (
        "9120034-1",
        "9120034-2",
    )


@pytest.mark.parametrize("jobs", [None, [], "text", [None, {"created_at": 7}]])
def test_a_gitlab_pipeline_with_no_dated_job_voids_only_the_end_that_it_names(jobs):
    running = changed(p.gitlab(), "object_attributes.status", "running") | {"builds": jobs}
    assert ENDED + ROUNDING < read(running).at < ENDED + timedelta(seconds=10)
    assert isinstance(read(changed(running, "object_attributes.finished_at", None)), Ignored)
