"""What failed on our side. None of it may keep Terraform from running, or spoil its success."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from eks_teardown.aws.calls import AWS_ERRORS, explain
from eks_teardown.errors import BadInput
from eks_teardown.operations.listener import Listener


@dataclass
class Setbacks:
    listener: Listener
    endings: tuple[type[Exception], ...] = ()  # by which the caller ends its command
    warnings: list[str] = field(default_factory=list)

    @contextmanager
    def trying_to(self, task: str) -> Iterator[None]:
        """A failure skips the rest of the block. A refusal and an interrupt still end the command."""
        try:
            yield
        except self.endings:
            raise
        except Exception as error:
            self.warn(f"Could not {task}: {cause_of(error)}.")

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
            self.listener.warn(text)


def cause_of(error: Exception) -> str:
    if isinstance(error, (BadInput, OSError, *AWS_ERRORS)):
        return explain(error).rstrip(".")
    # Not its message, which may quote the state.
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"a bug in eks-teardown ({type(error).__name__} at {Path(place.filename).name}:{place.lineno})"
