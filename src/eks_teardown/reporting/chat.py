"""The report's lead as a chat message: for Amazon Q Developer in chat applications, and for Slack."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

from eks_teardown.documents.report import Report
from eks_teardown.reporting.limits import WITHHELD, Limits
from eks_teardown.reporting.links import object_url
from eks_teardown.reporting.markdown import SIGNS, is_plain
from eks_teardown.reporting.text import clip, holds_link, unlinked
from eks_teardown.reporting.view import OVERDUE, View, view_of

Json = dict[str, Any]

_LIMITS = Limits(items=3, text=400, command=600)
_Q_TITLE, _Q_DESCRIPTION = 250, 8000
_SLACK_HEADER, _SLACK_SECTION = 150, 3000
# Neither program has an escape for all of these, so each becomes a look-alike that means nothing.
_INERT = str.maketrans({"<": "\u2039", ">": "\u203a", "@": "\uff20", "`": "'"})
_ENTITY = re.compile(r"&(?=#?\w+;)")
_AMOUNT = re.compile(r"\$[\d,.]+")


def amazon_q_message(report: Report, page: str = "") -> Json:
    """A custom notification. `page` is where the HTML report is stored."""
    view = view_of(report, _LIMITS)
    # Teams and Slack write a labelled link differently, but both make one of a bare address.
    links = "\n".join(f"{name}: {url}" for name, url in _links(report, view, page))
    room, parts = _Q_DESCRIPTION - len(links.encode()), []
    for heading, lines, is_command in _paragraphs(view):
        body = [f"```{line}```" if is_command else _q_prose(line) for line in lines]
        part = "\n".join([f"*{heading}*", *body] if heading else body)
        if (size := len(part.encode()) + 2) <= room:  # whole or not at all: a cut would open a code span
            parts.append(part)
            room -= size
    title = clip(_title(view), _Q_TITLE)
    thread = hashlib.sha256(ascii((report.cluster.name, report.cluster.created)).encode()).hexdigest()[:32]
    return {
        "version": "1.0",
        "source": "custom",
        "content": {
            "textType": "client-markdown",
            "title": title,
            "description": "\n\n".join(filter(None, [*parts, links])),
        },
        "metadata": {"threadId": thread, "summary": title},
    }


def slack_message(report: Report, page: str = "") -> Json:
    """Outside text goes only into the blocks that Slack does not parse."""
    view = view_of(report, _LIMITS)
    title = clip(_title(view), _SLACK_HEADER)
    blocks: list[Json] = [{"type": "header", "text": _plain_text(title)}]
    for heading, lines, is_command in _paragraphs(view):
        if is_command:
            bold = {"type": "text", "text": heading, "style": {"bold": True}}
            code = {"type": "text", "text": "\n".join(lines)}
            elements = [
                {"type": "rich_text_section", "elements": [bold]},
                {"type": "rich_text_preformatted", "elements": [code]},
            ]
            blocks.append({"type": "rich_text", "elements": elements})
        else:
            text = "\n".join([f"{heading}:"] * bool(heading) + [_inert(line) for line in lines])
            blocks.append({"type": "section", "text": _plain_text(clip(text, _SLACK_SECTION))})
    if links := [f"<{url.replace('&', '&amp;')}|{name}>" for name, url in _links(report, view, page)]:
        blocks.append({"type": "context", "elements": [{"type": "mrkdwn", "text": link} for link in links]})
    return {"text": title, "mrkdwn": False, "unfurl_links": False, "blocks": blocks}


def _paragraphs(view: View) -> Iterator[tuple[str, list[str], bool]]:
    """Each is a heading, its lines, and whether they are commands."""
    yield "", [line for line in (view.reason, view.next_run, view.remains) if line] or [view.outcome], False
    if view.reminders:
        yield OVERDUE, view.reminders, False
    if causes := [f"{one.nodegroup}: {cause}" for one in view.failures for cause in one.causes]:
        yield view.failures_title, causes, False
    if view.next_command:
        yield view.next_title, [_command(view.next_command)], True
    for section in view.sections:
        if section.warning:
            lines = [section.warning, *(f"{item.named}: {item.aside}" for item in section.items)]
        else:
            lines = [
                f"{item.named}{f' ({item.aside})' if item.aside else ''}: {item.reason}"
                for item in section.items
            ]
        yield (
            f"{section.title} ({section.count:,})",
            lines + [f"and {section.more:,} more"] * bool(section.more),
            False,
        )
    if view.bill:
        yield "Cost", [f"{view.bill.summary} {view.bill.basis}"], False
    if view.undo:
        yield "To cancel a scheduled deletion", list(map(_command, view.undo)), True
    for heading, lines in (("Warnings", view.warnings), ("Triggered by", view.triggers)):
        if lines:
            yield heading, lines, False
    if view.facts:
        yield "", [", ".join(view.facts)], False


def _links(report: Report, view: View, page: str) -> list[tuple[str, str]]:
    links = {"Whole report": object_url(report.cluster, page), "AWS console": view.console_url}
    return [(name, url) for name, url in links.items() if url]


def _inert(text: str) -> str:
    return _ENTITY.sub("\uff06", unlinked(text).translate(_INERT))


def _title(view: View) -> str:
    name = re.sub(r"[^\w-]", "?", view.cluster)
    return f"{SIGNS[view.tone]} {view.outcome}" + (f": {name}" if name else "")


def _q_prose(text: str) -> str:
    words = _inert(text).split()
    return " ".join(word if is_plain(word) or _AMOUNT.fullmatch(word) else f"`{word}`" for word in words)


def _command(command: str) -> str:
    """Changing a command would make it another, so one that is not inert as it stands is withheld."""
    is_inert = command.translate(_INERT) == command and not (holds_link(command) or _ENTITY.search(command))
    return command if is_inert else WITHHELD


def _plain_text(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}
