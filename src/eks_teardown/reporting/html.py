"""The report as one self-contained page. It has no script, and its policy lets it load nothing."""

import hashlib
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from eks_teardown.documents.report import Report
from eks_teardown.reporting.blocking import HOLDER, stops_of
from eks_teardown.reporting.drawing import ROW, drawing_of
from eks_teardown.reporting.text import dollars
from eks_teardown.reporting.timeline import timeline_of
from eks_teardown.reporting.view import view_of

if TYPE_CHECKING:
    from jinja2 import Template

_PAGE = Path(__file__).with_name("page")


def html_of(report: Report) -> str:
    stops = stops_of(report)
    return _template().render(
        view=view_of(report),
        cost=report.cost,
        timeline=timeline_of(report),
        drawing=drawing_of(stops),
        undrawn=len(report.resources) - sum(len(s.ids) for s in stops if s.state != HOLDER),
    )


@cache
def _template() -> "Template":
    # Imported late: most commands, and all functions but one, write no page.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"dollars": dollars, "number": "{:,}".format}
    style = (_PAGE / "style.css").read_text(encoding="utf-8")
    digest = b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return environment.get_template(
        "report.html", globals={"style": style, "style_digest": digest, "ROW": ROW}
    )
