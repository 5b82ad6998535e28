"""Whatever a person types, the answer is a result or a refusal in words, never a traceback."""

import json
from contextlib import suppress
from dataclasses import fields
from datetime import UTC, datetime, timedelta

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eks_teardown.config import Config, Pipeline, TagKeys, config_from, parse_config
from eks_teardown.documents.request import parse_input
from eks_teardown.errors import BadInput
from eks_teardown.values.names import parse_cluster
from eks_teardown.values.times import format_duration, format_time, parse_duration, parse_time

seeded = settings(
    max_examples=100, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
NOW = datetime(2026, 3, 1, tzinfo=UTC)
ARN = "arn:aws:eks:us-east-1:123456789012:cluster/ci"
STRAYS = ["", " ", "\n", "\x00", "\ud800", "٣", "²", "İ", "*", "[", "-", ".", ":", "/", "9" * 5000]
TIMES = ["2026-03-01", "2026-03-01T02:00:00Z", "0001-01-01T00:00+23:59", "9999-12-31T23:59-23:59", "9" * 10]
DURATIONS = ["0", "0.3s", "1h30m", "365d", "999999999d"]


def near(*examples):
    """Random text almost never gets past the first check. A good value with a slip in it does."""
    slips = st.tuples(
        st.sampled_from(examples), st.integers(0, 50), st.sampled_from(STRAYS), st.integers(0, 2)
    )
    return st.sampled_from(examples) | slips.map(lambda s: s[0][: s[1]] + s[2] + s[0][s[1] + s[3] :])


words = near("finish", "us-east-1", "ci", "ci-*", "github", "run-over", ARN, *TIMES, *DURATIONS)
scalars = words | st.sampled_from([None, True, 0, 7, -1, 10**30, 1.5, float("nan"), NOW])
values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(words, scalars, max_size=2)


def changed(good, keys):
    changes = st.dictionaries(st.sampled_from(keys) | words, values, max_size=2)
    return changes.map(lambda change: {**good, **change})


def keys_of(shape):
    return [field.name for field in fields(shape)]


pipelines = changed({"source": "github", "name": "nightly", "clusters": ["ci"]}, keys_of(Pipeline))
configs = st.one_of(
    changed({"clusters": ["ci"]}, keys_of(Config)),
    st.builds(lambda pipeline: {"clusters": ["ci"], "pipelines": [pipeline]}, pipelines),
    st.builds(lambda keys: {"tags": keys}, changed({}, keys_of(TagKeys))),
)
triggers = changed({"source": "run-over", "at": TIMES[1]}, ["source", "at", "detail"])
inputs = st.one_of(
    values,
    changed({"cluster": ARN}, ["cluster", "run", "dry_run", "power", "region", "account", "trigger"]),
    st.builds(lambda trigger: {"cluster": "ci", "run": "1", "trigger": trigger}, triggers),
)


def answer(parse, *arguments):
    try:
        return parse(*arguments)
    except BadInput as refusal:
        assert 0 < len(str(refusal).encode()) < 2000  # it can be printed, and read
        return None


@seeded
@given(configs)
def test_any_configuration_is_read_or_refused(data):
    answer(config_from, data)
    with suppress(TypeError, ValueError):  # JSON cannot hold every value
        data = "\n".join(f"{key} = {json.dumps(value)}" for key, value in data.items())
    answer(parse_config, data if isinstance(data, str) else "")


@seeded
@given(inputs)
def test_any_execution_input_is_read_or_refused(data):
    answer(parse_input, data, NOW)


@seeded
@given(near(*DURATIONS) | values)
def test_any_duration_is_refused_or_within_bounds(value):
    assert timedelta() <= (answer(parse_duration, value) or timedelta()) <= timedelta(days=365)


@seeded
@given(st.integers(0, 3599))
def test_a_duration_that_we_print_reads_back(seconds):
    assert parse_duration(format_duration(timedelta(seconds=seconds))).total_seconds() == seconds


@seeded
@given(near(*TIMES) | st.text())
def test_any_time_is_unreadable_or_in_utc(text):
    if moment := parse_time(text):
        assert moment.utcoffset() == timedelta()
        assert format_time(moment).endswith("Z")


@seeded
@given(near("ci", ARN) | values)
def test_any_cluster_name_is_refused_or_safe_in_a_path(value):
    if named := answer(parse_cluster, value):
        assert named.name.isascii() and named.name.replace("-", "").replace("_", "").isalnum()


def test_a_number_too_long_to_print_is_refused():
    assert answer(parse_config, f"grace = 0x{'f' * 5000}") is None
