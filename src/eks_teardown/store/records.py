"""Records as JSON documents, over any place that keeps bytes under a key."""

import hashlib
import json
from pathlib import Path
from typing import Protocol

from eks_teardown.documents.record import FORMAT, Record
from eks_teardown.documents.serial import from_data, to_data
from eks_teardown.errors import BadInput


class Blobs(Protocol):
    def get(self, key: str) -> bytes | None:
        """Returns None only if it is confirmed absent. A failed read raises."""

    def put(self, key: str, body: bytes) -> None: ...


class MemoryBlobs:
    """It serves plans, which leave nothing behind. What it lacks, it reads from `under`."""

    def __init__(self, under: Blobs | None = None) -> None:
        self._blobs: dict[str, bytes] = {}
        self._under = under

    def get(self, key: str) -> bytes | None:
        return self._blobs.get(key) or (self._under.get(key) if self._under else None)

    def put(self, key: str, body: bytes) -> None:
        self._blobs[key] = body


class _Subfolder:
    def __init__(self, blobs: Blobs, name: str) -> None:
        self._blobs, self._name = blobs, name

    def get(self, key: str) -> bytes | None:
        return self._blobs.get(f"{self._name}/{key}")

    def put(self, key: str, body: bytes) -> None:
        self._blobs.put(f"{self._name}/{key}", body)


class Records:
    def __init__(self, blobs: Blobs, folder: Path | None = None) -> None:
        self.blobs = blobs
        self._folder = folder or Path()  # so that a message gives the whole path

    def within(self, subfolder: str) -> "Records":
        return Records(_Subfolder(self.blobs, subfolder), self._folder / subfolder)

    def scratch(self) -> "Records":
        """Return records that know what these do, and keep their own changes in memory."""
        return Records(MemoryBlobs(under=self.blobs), self._folder)

    def load(self, cluster: str, execution: str) -> Record | None:
        key = _key(cluster, execution)
        body = self.blobs.get(key)
        if body is None:
            return None
        path = self._folder / key
        try:
            data = json.loads(body)
            if data["format"] <= FORMAT:
                return from_data(data, Record)
        except (ValueError, LookupError, TypeError, RecursionError, ExceptionGroup):
            raise BadInput(f"The saved inventory {path} is damaged. Remove it and try again.") from None
        raise BadInput(f"The saved inventory {path} is from a newer release. Upgrade eks-teardown.")

    def save(self, record: Record) -> None:
        body = json.dumps(to_data(record), separators=(",", ":"), check_circular=False).encode()
        self.blobs.put(_key(record.request.cluster, record.execution), body)

    def latest(self, cluster: str) -> Record | None:
        """Returns the record that the next execution for this name goes on from."""
        execution = self.blobs.get(_latest_key(cluster))
        return self.load(cluster, execution.decode(errors="replace")) if execution else None

    def make_latest(self, record: Record) -> None:
        self.blobs.put(_latest_key(record.request.cluster), record.execution.encode())


def _key(cluster: str, execution: str) -> str:
    # An execution's name is a person's text, so it stays out of paths.
    return f"inventories/{cluster}/{hashlib.sha256(execution.encode()).hexdigest()[:24]}.json"


def _latest_key(cluster: str) -> str:
    return f"inventories/{cluster}/latest"
