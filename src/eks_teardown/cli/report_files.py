"""`--html` and `--markdown`: the report in files, whose paths are checked before anything is deleted."""

import os
from collections.abc import Iterator
from pathlib import Path

from eks_teardown.documents.report import Report
from eks_teardown.errors import BadInput, quoted
from eks_teardown.reporting.html import html_of
from eks_teardown.reporting.markdown import markdown_of


class ReportFiles:
    def __init__(self, html: str | None = None, markdown: str | None = None) -> None:
        self._html = None if html is None else _writable(html, "--html")
        self._markdown = None if markdown is None else _writable(markdown, "--markdown")
        if self._html and self._markdown and self._html.resolve() == self._markdown.resolve():
            raise BadInput("--html and --markdown name the same file. Give each its own.")

    def write(self, report: Report) -> Iterator[str]:
        """Yields what went wrong. By now the work is done, and a full disk must not hide how it ended."""
        # A job summary is shared with the job's other commands, so Markdown is appended.
        for path, render, mode in ((self._html, html_of, "w"), (self._markdown, markdown_of, "a")):
            if path is None:
                continue
            text = render(report)
            try:
                with path.open(mode, encoding="utf-8") as file:
                    file.write(text)
            except OSError as error:
                yield f"The report could not be written to {path}: {error.strerror}."


def _writable(name: str, option: str) -> Path:
    """Leaves an existing file as it is, and no new one behind."""
    if not name.strip() or name == "-":
        raise BadInput(f"{option}: {quoted(name)} is not a file's name. Is a variable unset?")
    path = Path(name)
    try:
        if path.is_dir() or name.endswith(os.sep):
            raise BadInput(f"{option}: {quoted(name)} is a folder. Name a file.")
        if not path.exists():
            target = Path(os.path.realpath(path))
            target.touch(exist_ok=False)
            target.unlink()
        elif not os.access(path, os.W_OK):
            raise BadInput(f"{option}: cannot write {quoted(name)}: Permission denied.")
    except OSError as error:
        raise BadInput(f"{option}: cannot write {quoted(name)}: {error.strerror}.") from None
    return path
