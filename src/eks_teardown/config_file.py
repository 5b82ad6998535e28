"""Finding and reading the configuration file, for the command line and `app.py` alike."""

import os
from pathlib import Path

from eks_teardown.config import Config, parse_config
from eks_teardown.errors import BadInput
from eks_teardown.model import Power

DEFAULT_FILE = Path("teardown.toml")
MAX_CHARACTERS = 256 * 1024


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
        return parse_config(text, mode)
    except OSError as error:
        raise BadInput(f"{file}: cannot read it: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{file}: the file is not UTF-8, which TOML requires. Save it as UTF-8.") from None
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from None
