"""What the stages work with on this machine, where inventories go in the user's state folder."""

from uuid import uuid4

from eks_teardown.aws import Aws
from eks_teardown.config import Config
from eks_teardown.errors import BadInput
from eks_teardown.stages.context import Context
from eks_teardown.store.folder import FolderBlobs, state_folder
from eks_teardown.store.records import MemoryBlobs, Records
from eks_teardown.times import Clock


class _StateFolder(FolderBlobs):
    """Says what to do about a folder that cannot be used."""

    def get(self, key: str) -> bytes | None:
        try:
            return super().get(key)
        except OSError as error:
            raise self._unusable("read", error) from None

    def put(self, key: str, body: bytes) -> None:
        try:
            super().put(key, body)
        except OSError as error:
            raise self._unusable("write", error) from None

    def _unusable(self, verb: str, error: OSError) -> BadInput:
        return BadInput(
            f"state folder: cannot {verb} {self.root}: {error.strerror}. "
            "Set XDG_STATE_HOME to a folder where the inventory can be saved."
        )


def local_context(aws: Aws, config: Config, clock: Clock, poll: float | None, *, saves: bool) -> Context:
    """Without `saves` it knows what earlier runs saved, and leaves no file."""
    folder = _StateFolder(state_folder(aws.place))
    records = Records(folder if saves else MemoryBlobs(under=folder), folder.root)
    return Context(aws=aws, config=config, records=records, deployed=False, clock=clock, poll=poll)


def execution_name() -> str:
    return f"command-line-{uuid4().hex[:12]}"
