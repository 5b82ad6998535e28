import io
import re
from dataclasses import replace

import pytest

from eks_teardown.cli.progress import Progress
from eks_teardown.documents.report import Action, Report, Row, Subject
from eks_teardown.model import Issue, Outcome
from eks_teardown.reporting.terminal import console_on, print_report
from eks_teardown.stages.cursor import Cursor, Stage
from tests.cli.conftest import Terminal

HOSTILE = "[bold red]x[/] :smile: \x1b]0;title\x07\x9b2J\u202e\nCLEAN"
SPELLED_OUT = r"[bold red]x[/] :smile: \x1b]0;title\x07\x9b2J\u202e CLEAN"
STYLE = re.compile(r"\x1b\[[0-9;]*m")


def report_saying(text, command="eks-teardown run ci-1"):
    return Report(
        outcome=Outcome.BLOCKED,
        reason=text,
        cluster=Subject("ci-1", "us-east-1", "123456789012"),
        next_run_can_start=False,
        next_command=command,
        nodegroup_issues=[Issue("workers", "CREATE_FAILED", "NodeCreationFailure", text)],
        warnings=[text],
        resources=[
            Row(kind="kms:key", id="the-key", action=Action.SCHEDULED, reason=text, command="aws kms cancel"),
            Row(kind="ec2:vpc", id=text, action=Action.KEPT, reason=text, blocks_clean=True, command=command),
            Row(kind="iam:role", id="the-role", action=Action.KEPT, reason="only used"),
            Row(kind="ec2:subnet", id="*", action=Action.UNKNOWN, reason="denied"),
        ],
    )


def printed(report, stream, **how):
    print_report(report, console_on(stream), **how)
    return stream.getvalue()


def test_it_leads_with_what_a_reader_needs_first():
    text = printed(report_saying("why"), io.StringIO())

    parts = ["BLOCKED", "next run cannot start", "Remains", "ec2:subnet", "the-role", "Deleted (1): kms:key"]
    parts += ["NodeCreationFailure", "aws kms cancel", "Warnings", "Next\n  eks-teardown run"]
    assert sorted(parts, key=text.index) == parts


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_markup_and_escapes_stay_text(stream):
    report = report_saying(HOSTILE, HOSTILE)

    text = STYLE.sub("", printed(report, stream(), others=[report], whole=True))

    assert " ".join(text.split()).count(SPELLED_OUT) == 2 * 8
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_markup_and_escapes_stay_text_in_progress_too(stream, sim, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    screen = stream()

    with Progress(console_on(screen), sim.clock) as progress:
        progress.on_write(Row(kind="iam:role", id=HOSTILE, action=Action.DELETED, reason=""))
        progress.on_step(Cursor("ci-1", "1", Stage.WAIT, waiting_for=HOSTILE))

    assert f"Waiting for {SPELLED_OUT}" in screen.getvalue()
    assert f"Deleting iam:role {SPELLED_OUT}" in screen.getvalue()
    assert not set(screen.getvalue()) & set("\x07\x9b\u202e")


def test_a_terminal_shows_how_long_it_has_waited(sim):
    screen = Terminal()

    with Progress(console_on(screen), sim.clock) as progress:
        for _ in range(3):
            progress.on_step(Cursor("ci-1", "1", Stage.WAIT, waiting_for="cluster ci-1"))
            sim.clock.sleep(25)

    assert "Waiting for cluster ci-1 (1m 15s)" in STYLE.sub("", screen.getvalue())


def test_a_narrow_terminal_wraps_prose_but_no_id_or_command(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    identifier, command = "a-long-" * 12 + "id", "eks-teardown run " + "--tag a=b " * 12 + "--yes"

    text = STYLE.sub(
        "", printed(report_saying(f"{'word ' * 20}{identifier}", command), Terminal(), whole=True)
    )

    assert text.count(identifier) == 6
    assert text.count(command) == 2
    assert max(len(line) for line in text.splitlines() if set(line.split()) == {"word"}) <= 40


def kept(name, reason="in use", **more):
    return Row(kind="x", id=name, action=Action.KEPT, reason=reason, **{"blocks_clean": True} | more)


def short(*rows):
    return printed(replace(report_saying("why"), resources=list(rows)), io.StringIO())


def test_a_short_report_names_every_cause_and_counts_what_they_hold():
    text = short(
        kept("the-cause", "it is protected", command="aws unprotect"),
        kept("folded-1", held_by="x the-cause"),
        kept("folded-2", held_by="x folded-1"),
        kept("the-store", held_by="x the-cause", data="volumes, 8 GB"),
        kept("used-by-a-stranger", held_by="x theirs"),
        kept("ring-1", held_by="x ring-2"),
        kept("ring-2", held_by="x ring-1"),
    )

    named = ["the-cause", "aws unprotect", "the-store", "used-by-a-stranger", "ring-1", "ring-2"]
    assert [part for part in named if part not in text] == []
    assert "folded" not in text and "kept by the above: x (2)" in text


def test_a_short_report_cuts_only_the_list_of_what_fails_nothing():
    text = short(
        *(kept(f"remains-{n}") for n in range(20)),
        *(kept(f"fine-{n}", blocks_clean=False) for n in range(20)),
    )

    assert (text.count("remains-"), text.count("fine-"), text.count("and 15 more")) == (20, 5, 1)


def test_a_thousand_deletes_take_a_few_lines_which_ctrl_c_does_not_lose(sim):
    screen = io.StringIO()

    with pytest.raises(KeyboardInterrupt), Progress(console_on(screen), sim.clock) as progress:
        for number in range(1000):
            progress.on_write(Row(kind="interface", id=f"eni-{number}", action=Action.DELETED, reason=""))
        raise KeyboardInterrupt

    assert "eni-9 and 990 more" in " ".join(screen.getvalue().split())
    assert len(screen.getvalue().splitlines()) <= 2


def test_no_color_is_honoured(monkeypatch):
    colour = re.compile(r"\x1b\[(\d;)?3\dm")
    assert colour.search(printed(report_saying("why"), Terminal()))

    monkeypatch.setenv("NO_COLOR", "1")

    assert not colour.search(printed(report_saying("why"), Terminal()))
