"""Names, tags and AWS's messages are other people's text. These keep it plain, and within bounds."""

import re

_SCHEME = re.compile(r":(?=//)|(?<=mailto):|(?<=\btel):", re.IGNORECASE)
_INSTANCE_SIZE = r"(?:nano|micro|small|medium|x?large|metal)\b"  # t3.medium is no domain
_DOMAIN_DOT = re.compile(rf"(?<=\w)\.(?=[^\W\d_]{{2}})(?!{_INSTANCE_SIZE})")
# GitHub, Azure and TeamCity obey the first anywhere. GitHub and Buildkite obey the second at a line's start.
_LOG_COMMAND = re.compile(r"(##[a-z]*)\[", re.IGNORECASE)
_LOG_COMMAND_AT_START = re.compile(r"^(\s*)(?=::|(?:---|\+\+\+|~~~|\^\^\^)(?:\s|$))")


def printable(text: str) -> str:
    """The text is put on one line, with escapes and other invisible characters spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c in "\t\n\r" else ascii(c)[1:-1] for c in text)


def inert(text: str, starts_line: bool) -> str:
    """A backslash goes into whatever a CI system would take for a command in its log."""
    text = _LOG_COMMAND.sub(r"\1\\[", text)
    return _LOG_COMMAND_AT_START.sub(r"\1\\", text) if starts_line else text


def next_heading(once: str) -> str:
    return f"Next, once {once}" if once else "Next"


def clip(text: str, limit: int) -> str:
    """To `limit` bytes, so also to as many characters however they are counted."""
    data = text.encode()
    return text if len(data) <= limit else data[: limit - 3].decode(errors="ignore") + "..."


def unlinked(text: str) -> str:
    """Mail and chat programs make a link of whatever looks like one, and cannot be told not to."""
    return _DOMAIN_DOT.sub("[.]", _SCHEME.sub("[:]", text))


def holds_link(command: str) -> bool:
    return bool(_SCHEME.search(command)) or "www." in command.lower()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float) -> str:
    """Small amounts keep two digits that count."""
    places = 2 if amount >= 0.1 or not amount else 3 if amount >= 0.01 else 4
    return f"${amount:,.{places}f}"


def list_price(amount: float) -> str:
    """A price keeps all its digits, and never has an exponent."""
    return f"${amount:.2f}" if amount == round(amount, 2) else f"${amount:.9f}".rstrip("0")
