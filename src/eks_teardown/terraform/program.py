"""`terraform`, `tofu` or `terragrunt`: pulling its state, and one attempt at its destroy."""

import io
import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from eks_teardown.errors import BadInput, quoted
from eks_teardown.terraform.arguments import ARGUMENT_VARIABLES, Arguments
from eks_teardown.terraform.process import run_through

# Terraform exits 1 for all of these, as for a real failure. After any, a delete of ours would overrule it.
# Each is the whole summary of a diagnostic in `plan -json`, in lower case.
_STOPS = {
    "instance cannot be destroyed": "met prevent_destroy",
    "resource instance cannot be destroyed": "met prevent_destroy",
    "error acquiring the state lock": "could not lock the state, which another run may be using",
}
_BAD_ARGUMENTS = {"failed to parse command-line flags", "too many command line arguments"}
# No later command can tell these two, and `destroy -json` cannot ask. They count only after a failure, and
# only at the start of a line of stdout: a plan indents values, and a provisioner's output has a prefix.
_INTERRUPTED = r'(\{"@level":"info","@message":"(\\n)?)?Interrupt received\.'
_UNDER_WAY = r'[\w.-]+(\[("[^"]*"|\d+)\][\w.-]*)*( \(deposed object \w+\))?: Destroying\.\.\.'
# Or Terragrunt puts a prefix of its own before each line.
_UNPREFIXED = {"TG_TF_FORWARD_STDOUT": "true"}
_START_OF_STATE = re.compile(rb'^\{\s*"version":', re.MULTILINE)


@dataclass(frozen=True)
class Attempt:
    code: int
    interrupted: bool
    stopped: str  # why it failed in a way that no deletion may follow, or nothing


@dataclass(frozen=True)
class Program:
    path: str
    arguments: Arguments

    @property
    def name(self) -> str:
        return Path(self.path).name

    def pull(self) -> bytes:
        """The state, or nothing if there is none yet."""
        try:
            if self.arguments.state_file:  # `state pull` would give another than the one to destroy
                return Path(self.arguments.chdir or "", self.arguments.state_file).read_bytes()
            # Encryption and a module's source may need variables, but older releases reject them here.
            pulled = self._pull(self.arguments.variables)
            if pulled.returncode and self.arguments.variables:
                pulled = self._pull(())
        except OSError as error:
            raise BadInput(f"state: {quoted(error.filename)}: {error.strerror}.") from None
        if pulled.returncode:
            raise BadInput(
                f"state: `{self.name} state pull` failed with exit code {pulled.returncode}. "
                f"Has `{self.name} init` run in this folder?"
            )
        # A warning about Terraform's own settings, or a hook's output, can stand round it.
        if not (start := _START_OF_STATE.search(pulled.stdout)):
            return pulled.stdout
        if _START_OF_STATE.search(pulled.stdout, start.end()):
            raise BadInput(f"state: `{self.name} state pull` printed several states.")
        return pulled.stdout[start.start() : pulled.stdout.rfind(b"}") + 1]

    def destroy(self, out: BinaryIO, err: BinaryIO) -> Attempt:
        command, phrases = self._command("destroy", *self.arguments.words), (_INTERRUPTED, _UNDER_WAY)
        ending = run_through(command, out, err, phrases, self._folder, {**_UNPREFIXED, **os.environ})
        if ending.signalled or ending.code > 128 or (ending.code and _INTERRUPTED in ending.phrases):
            return Attempt(ending.code, True, "")
        return Attempt(
            ending.code, False, self._why_stop(_UNDER_WAY in ending.phrases) if ending.code else ""
        )

    def state_rm(self, addresses: Sequence[str]) -> str:
        """The command that makes the state forget these, for a person to run."""
        file = [f"-state={self.arguments.state_file}"] if self.arguments.state_file else []
        folder = ["--working-dir", self._folder] if self._folder else []
        words = self._command("state", "rm", *folder, *self.arguments.for_wrapper, *file, *addresses)
        return shlex.join([self.name if shutil.which(self.name) == self.path else self.path, *words[1:]])

    def _pull(self, variables: Sequence[str]) -> "subprocess.CompletedProcess[bytes]":
        return subprocess.run(
            self._command("state", "pull", *self.arguments.for_wrapper, *variables),
            cwd=self._folder,
            env=_without(ARGUMENT_VARIABLES),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if variables else None,
        )

    def _why_stop(self, was_under_way: bool) -> str:
        """Asks for the same destroy as a plan, whose diagnostics are data."""
        if not (self.arguments.approved or was_under_way):
            return "was declined, or ended before it was approved (pass -auto-approve)"
        quick = ("-refresh=false", "-input=false", "-lock-timeout=0s")
        command = self._command("plan", "-destroy", "-json", *self.arguments.for_plan, *quick)
        plain, out = _without(ARGUMENT_VARIABLES, f"{ARGUMENT_VARIABLES}_plan"), io.BytesIO()
        ending = run_through(command, out, io.BytesIO(), (), self._folder, plain, subprocess.DEVNULL)
        if ending.signalled:
            raise KeyboardInterrupt
        messages = list(_messages_in(out.getvalue()))
        summaries = {str(one.get("diagnostic", {}).get("summary")).lower() for one in messages}
        if why := next((why for summary, why in _STOPS.items() if summary in summaries), ""):
            return why
        if was_under_way or not ending.code:
            return ""
        if summaries & _BAD_ARGUMENTS:
            return "did not accept its arguments"
        # As under Terragrunt's own prevent_destroy.
        return "" if messages else "was refused before it could plan"

    @property
    def _folder(self) -> str | None:
        """Terragrunt has no -chdir, so it starts in the root. For Terraform that would move path.cwd."""
        return self.arguments.chdir if "terragrunt" in self.name else None

    def _command(self, *words: str) -> list[str]:
        chdir = [f"-chdir={self.arguments.chdir}"] if self.arguments.chdir and not self._folder else []
        return [self.path, *chdir, *words]


def _without(*variables: str) -> dict[str, str]:
    """Flags that are meant for one command would make another fail."""
    return {name: value for name, value in os.environ.items() if name not in variables}


def _messages_in(output: bytes) -> Iterator[dict[str, Any]]:
    for line in output.splitlines():
        with suppress(ValueError):
            if isinstance(message := json.loads(line), dict) and "@level" in message:
                yield message


def find_program(given: str | None, arguments: Arguments) -> Program:
    if arguments.chdir and not Path(arguments.chdir).is_dir():
        raise BadInput(f"--chdir: there is no folder {quoted(arguments.chdir)}.")
    for name in ("terraform", "tofu") if given is None else (given,):
        if path := shutil.which(name):
            return Program(str(Path(path).absolute()), arguments)
    if given is None:
        raise BadInput("--terraform: neither terraform nor tofu is on the PATH. Give the program's path.")
    raise BadInput(f"--terraform: there is no program {quoted(given)}.")
