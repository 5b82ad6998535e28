"""Records on this machine, for the command line."""

import os
from pathlib import Path

from eks_teardown.values.names import Place


class FolderBlobs:
    def __init__(self, root: Path) -> None:
        self.root = root

    def get(self, key: str) -> bytes | None:
        try:
            return (self.root / key).read_bytes()
        except FileNotFoundError:
            return None

    def put(self, key: str, body: bytes) -> None:
        path = self.root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        # Ctrl-C in mid-write must not cost the inventory.
        draft = path.with_suffix(f".{os.getpid()}.tmp")
        draft.write_bytes(body)
        draft.replace(path)


def state_folder(place: Place) -> Path:
    try:
        home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    except RuntimeError:  # a container's user may have no home: then nothing can be saved
        home = Path(os.devnull)
    return home / "eks-teardown" / place.account / place.region
