"""A world with nothing deployed. Each command goes through `main`, on a runner that is new each time."""

import io
import json
import os
import sys
from contextlib import ExitStack, chdir
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

from eks_teardown.cli import main
from eks_teardown.cli.outside import Outside
from tests.harness import REGION
from tests.proof.lives import DEPLOYED, OPERATOR
from tests.proof.stand_in.process import on_the_path
from tests.proof.trial import Killed, Trial

INHERITED = ("AWS_", "PYTHON", "LANG", "LC_")
TRIES_THAT_GET_THROUGH = 2  # any client is allowed so many failures in a row
NOTICE = b"eks-teardown hold "  # a notice gives the command that stops the deletion


@dataclass(frozen=True)
class Result:
    words: tuple
    code: int | None  # None if it was killed
    report: dict
    calls: list

    def __str__(self):
        return f"`{' '.join(self.words)}` exits {self.code}: {self.report.get('reason')}"

    @property
    def met_a_stale_read(self):
        return any(call.stale_since for call in self.calls)

    @property
    def was_disturbed(self):
        """It was killed, or met a stale answer, a denial, or more failures than an SDK gets past."""
        calls = (call for call in self.calls if call.service != "cloudtrail")  # it must do without history
        here = [call for call in calls if call.region == REGION or "Denied" not in str(call.error_code)]
        failures = (list(row) for failed, row in groupby(here, lambda call: call.met_a_fault) if failed)
        has_failed = any(len(row) > TRIES_THAT_GET_THROUGH or any(map(_is_denied, row)) for row in failures)
        return self.code is None or self.met_a_stale_read or has_failed


def _is_denied(call):
    return any(word in call.error_code for word in ("Denied", "Unauthorized", "Authorization"))


def _stream(start=b""):
    return io.TextIOWrapper(io.BytesIO(start), "utf-8", write_through=True)


class CommandTrial(Trial):
    """`check --clear` and `reap` have the rights of the deployed stack, and the rest those of an operator."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.is_busy = False
        self._runner = self._log = None
        self._is_dead, self._log_read = False, 0
        self.sim.gateway.hooks.insert(0, self._look_at_the_runner)

    def command(self, side, *words, files=None, stdin=b"", terraform=None, root=None, only_reads=False):
        """`files` are in the checkout, or in the home folder if their name begins with `~/`."""
        self.is_busy, self._is_dead, self.oracle.read_only = True, False, only_reads
        self.oracle.outsiders.began = self.sim.clock.now()
        first, out, self._log, self._log_read = len(self.sim.calls), _stream(), _stream(), 0
        with ExitStack() as stack:
            home = self._enter_a_fresh_runner(stack, files or {})
            if root:
                root.check_out(Path.cwd())
            if terraform:
                stack.enter_context(on_the_path(self._runner / "bin", terraform.answer))
            stack.enter_context(patch.multiple(sys, stdin=_stream(stdin), stdout=out, stderr=self._log))
            clock = SimpleNamespace(now=self.sim.clock.now, sleep=lambda seconds: self._wait(side, seconds))
            outside = Outside(lambda _profile: self.sim.direct_session(caller=side), clock)
            try:
                code = main([word.replace("~", str(home)) for word in words], outside)
            except Killed:
                code = None
        self.is_busy = self.oracle.read_only = False
        self.oracle.lives.forget(OPERATOR)
        calls = [call for call in self.sim.calls[first:] if call.caller == side]
        result = Result(words, code, {} if code is None else json.loads(out.buffer.getvalue()), calls)
        if code == 2 and any(call.is_write for call in calls):
            self.oracle.wrong(f"exit 2 after a write: {result}")
        if "a bug in eks-teardown" in json.dumps(result.report):
            self.oracle.wrong(f"a bug: {result.report['warnings']}")
        return result

    def _enter_a_fresh_runner(self, stack, files):
        self._runner = Path(stack.enter_context(TemporaryDirectory()))
        home, checkout, programs = (self._runner / name for name in ("home", "checkout", "bin"))
        for folder in (home, checkout, programs):
            folder.mkdir()
        for name, text in files.items():
            (home / name[2:] if name.startswith("~/") else checkout / name).write_text(text)
        environment = {name: value for name, value in os.environ.items() if name.startswith(INHERITED)}
        environment |= {"HOME": str(home), "PATH": f"{programs}:{os.defpath}", "AWS_REGION": REGION}
        stack.enter_context(patch.dict(os.environ, environment, clear=True))
        stack.enter_context(chdir(checkout))
        return home

    def _wait(self, side, seconds):
        """Everyone else takes their turns while a command sleeps."""
        if self._is_dead:
            raise Killed
        self._read_the_log(side)
        end = self.sim.clock.now() + timedelta(seconds=seconds)
        if seconds:
            self.on_wait()
        while self._actors and self._actors[0][0] < end:
            self._next_turn()
        self._sleep_until(end)

    def _die(self, call):
        if self.is_busy and call.caller in self.oracle.sides:
            if self._dying is not None:
                self._dying = self._dying - 1 if self._dying else None
                self._is_dead = self._dying is None
            if self._is_dead:
                raise Killed

    def _read_the_log(self, side):
        """Time passes only in a call or a wait, so what is new was printed just now."""
        if side == DEPLOYED and (end := self._log.buffer.tell()) > self._log_read:
            said, self._log_read = self._log.buffer.getvalue()[self._log_read :], end
            if NOTICE in b" ".join(said.split()):
                self.oracle.lives.notices.append(self.sim.clock.now())

    def _look_at_the_runner(self, call):
        if not (self.is_busy and call.caller in self.oracle.sides):
            return
        self._read_the_log(call.caller)
        if call.is_write:
            saved = (path for path in (self._runner / "home").rglob("*.json") if "inventories" in path.parts)
            self.oracle.saved = b"".join(path.read_bytes() for path in saved)
