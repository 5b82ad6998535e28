"""Finding and reading the configuration file, for the command line and `app.py` alike."""

import os
import re
from itertools import accumulate
from pathlib import Path

from eks_teardown.config import Config, parse_config
from eks_teardown.errors import BadInput
from eks_teardown.model import Power

DEFAULT_FILE = Path("teardown.toml")
MAX_CHARACTERS = 256 * 1024
MAX_DEPTH = 8
# A string that is never closed matches too, so that nothing is scanned twice.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.|[^\\"]|"(?!""))*+"{0,5}'
    r"|'''(?:[^']|'(?!''))*+'{0,5}"
    r'|"(?:\\[^\n]|[^\\"\n])*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*",
    re.DOTALL,
)


def load_config(path: Path | None = None, mode: Power = Power.OBSERVE) -> Config:
    """Read `path`, else `$EKS_TEARDOWN_CONFIG`, else `teardown.toml` if there is one."""
    named = path or os.environ.get("EKS_TEARDOWN_CONFIG")
    if not named and not DEFAULT_FILE.exists():
        return Config(mode=mode)
    file = Path(named or DEFAULT_FILE)
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(MAX_CHARACTERS + 1)
        if len(text) > MAX_CHARACTERS:
            raise BadInput("the file is larger than the limit of 256 KB.")
        if not text.strip() and file.is_file():  # a failed download would drop keep_logs and the hold key
            raise BadInput("the file is empty. Fill it in, or leave it out to use the defaults.")
        _refuse_depth(text)
        return parse_config(text, mode)
    except OSError as error:
        raise BadInput(f"{file}: cannot read it: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{file}: the file is not UTF-8, which TOML requires. Save it as UTF-8.") from None
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from None


def _refuse_depth(text: str) -> None:
    """The time and memory that tomllib takes grow with the square of a key's depth."""
    bare, brackets = _STRING_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text), 0
    for number, line in enumerate(bare.split("\n"), 1):
        steps = (1 if one in "[{" else -1 for one in re.findall(r"[\[\]{}]", line))
        depths = list(accumulate(steps, initial=brackets))
        brackets, dots = depths[-1], max(key.count(".") for key in re.split("[=,]", line))
        if max(dots + 1, *depths) > MAX_DEPTH:
            what = "a key or a table's name" if dots >= MAX_DEPTH else "a list or a table"
            raise BadInput(f"line {number}: {what} is nested over {MAX_DEPTH} deep, and no setting is.")
