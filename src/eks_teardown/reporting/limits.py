"""Fits texts, commands and lists to the room that a rendering has."""

from collections.abc import Callable
from dataclasses import dataclass

from eks_teardown.reporting.text import clip, printable

WITHHELD = "(see the whole report for this command)"


@dataclass(frozen=True)
class Limits:
    """A rendering that must fit somewhere is cut to these."""

    items: int  # in each list
    text: int  # bytes
    command: int  # a longer one is withheld: half a command is worse than none


class Words:
    def __init__(self, limits: Limits | None) -> None:
        self._limits = limits
        self.most = limits.items if limits else None

    def text(self, text: str) -> str:
        return clip(printable(text), self._limits.text) if self._limits else printable(text)

    def name(self, text: str) -> str:
        """Anyone can set a Name tag, so it must leave room for what the line says after it."""
        return clip(printable(text), self._limits.text // 3) if self._limits else printable(text)

    def command(self, text: str) -> str:
        text = printable(text)
        return WITHHELD if self._limits and len(text.encode()) > self._limits.command else text

    def some(self, texts: list[str], clean: Callable[[str], str]) -> list[str]:
        shown = [clean(text) for text in texts[: self.most]]
        return shown + [f"and {len(texts) - len(shown):,} more"] * (len(texts) > len(shown))
