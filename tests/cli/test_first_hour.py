"""docs/first-hour.md, followed on the account that `demo --serve` offers."""

import re
import shlex
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

from eks_teardown.cli import main
from eks_teardown.cli.outside import Outside
from eks_teardown.config import TagKeys
from eks_teardown.demo.rehearsal import EXPIRED, environment_for, rehearsal
from eks_teardown.simulator import Simulator
from eks_teardown.simulator.worlds import names_taken

PAGE = (Path(__file__).resolve().parents[2] / "docs/first-hour.md").read_text()
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
PROMISED = re.findall(r"ends `(\w+)`", PAGE)
REHEARSED = BLOCKS[BLOCKS.index(("sh", "eks-teardown demo --serve\n")) + 1 :]
ASKING = ("adopt", "run")


@pytest.fixture(autouse=True)
def cheap_calls(monkeypatch):
    monkeypatch.setattr(Simulator, "session", Simulator.direct_session)


def commands_in(text):
    return [line for line in text.splitlines() if line.startswith("eks-teardown ")]


def follow(line, capsys, outside):
    words = shlex.split(line, comments=True)[1:]
    code = main([*words, "--yes"] if words[0] in ASKING else words, outside)
    out, err = capsys.readouterr()
    assert code == int(line.endswith("# exits 1")) and "could not be" not in out, f"{line}\n{err}{out}"
    return out


def save(file, text):
    """A block that names no regions replaces only the file's first line."""
    rest = "" if "regions" in text else file.read_text().partition("\n")[2]
    file.write_text(text + rest)


def without_ages(text):
    return re.sub(r"\b\d+[dhms]\b|\s", "", text)


def test_the_demo_step_is_what_the_demos_own_tests_play():
    (line,) = (line for _, text in BLOCKS[: -len(REHEARSED) - 1] for line in commands_in(text))
    assert (line, PROMISED[0]) == ("eks-teardown demo", "clean")


def test_every_later_step_ends_as_the_page_says(capsys):
    file, out, outcomes = Path("teardown.toml").absolute(), "", []
    with rehearsal(file, 0, lambda _text: None) as (account, url), pytest.MonkeyPatch.context() as patch:
        for name, value in environment_for(url).items():
            patch.setenv(name, value)
        sim, before = account.sim, account.sim.snapshot()
        clock = SimpleNamespace(now=sim.clock.now, sleep=lambda seconds: account.pass_time(600 * seconds))
        session = cache(lambda _profile: sim.session())
        for language, text in REHEARSED:
            if language == "toml":
                if "finish" in text:
                    assert before.items() <= sim.snapshot().items(), "observe deletes nothing"
                save(file, text)
            elif language == "text":
                assert all(without_ages(line) in without_ages(out) for line in text.splitlines()), out
            for line in commands_in(text):
                command = line.split()[1]
                # With one region configured, these two can afford botocore and the socket.
                is_real = file.exists() and command in ("scan", "doctor") and "--probe" not in line
                writes = "--clear" in line or command in ASKING
                if writes:
                    assert before.items() <= sim.snapshot().items(), "the steps between change nothing"
                outside = Outside(session, sim.clock if writes else clock)
                out = follow(line, capsys, Outside(clock=clock) if is_real else outside)
                if command == "adopt":
                    assert before.keys() <= sim.snapshot().keys(), "adopt deletes nothing"
                if writes:
                    before = sim.snapshot()
                if command in (*ASKING, "plan", "start"):
                    outcomes.append(out.split()[0].lower())
    assert outcomes == PROMISED[1:]
    assert "production" in out and not re.search(r"(aws|legacy)-test-\S+  ", out)


def test_the_rehearsals_expired_leak_clears_from_a_pipeline_once_databases_are_opted_in(capsys):
    with rehearsal(Path("teardown.toml").absolute(), 0, lambda _text: None) as (account, _url):
        sim = account.sim
        outside = Outside(cache(lambda _profile: sim.session()), sim.clock)
        words = ["check", EXPIRED, "--region", "us-east-1", "--clear"]
        assert main(words, outside) == 1
        assert re.search(r"comes back, about [45]m", capsys.readouterr().err)
        assert "rds:db aws-test-upgrade-db" in names_taken(sim, EXPIRED)
        assert main([*words, "--delete-data", "databases"], outside) == 0
        assert not names_taken(sim, EXPIRED)
        assert "rds:db aws-test-dev-db" in names_taken(sim)


def test_a_queue_that_clear_deleted_can_be_created_as_soon_as_the_check_passes(cli, sim):
    queue = {"QueueName": "events", "tags": {TagKeys().mark: EXPIRED, TagKeys().run: "99"}}
    sim.client("sqs").create_queue(**queue)
    sim.clock.sleep(24 * 3600)

    result = cli("check", EXPIRED, "--region", "us-east-1", "--clear", "--delete-data", "queues", "--json")

    assert (result.code, sim.client("sqs").list_queues().get("QueueUrls", [])) == (0, [])
    sim.client("sqs").create_queue(**queue)
    assert "First we cleared" in result.report["reason"] and not result.report["warnings"]


def test_clear_says_before_its_report_that_observe_stopped_it(cli, sim):
    sim.client("sqs").create_queue(QueueName="events", tags={TagKeys().mark: EXPIRED})
    sim.clock.sleep(24 * 3600)
    Path("teardown.toml").write_text('mode = "observe"')

    result = cli("check", EXPIRED, "--region", "us-east-1", "--clear")

    assert (result.code, sim.writes()) == (1, [])
    assert 'Nothing was cleared. The configuration has mode = "observe"' in result.err


def test_the_tags_on_the_page_are_the_ones_that_count():
    assert re.findall(r'"(eks-teardown:\w+)"', dict(BLOCKS)["hcl"]) == [TagKeys().mark, TagKeys().run]


@pytest.mark.parametrize("words", [("--serve", "--json"), ("--port", "4566"), ("--serve", "--port", "70000")])
def test_serving_refuses_what_it_would_ignore(cli, words):
    assert cli("demo", *words).code == 2
