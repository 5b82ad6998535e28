"""The functions' code, copied from what is installed. It needs no Docker and no network."""

import hashlib
import json
import stat
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import eks_teardown
from eks_teardown.config import Config
from eks_teardown.deployed.assets import lambdas_dir
from eks_teardown.deployed.settings import CONFIG_FILE
from eks_teardown.documents.serial import to_data

PYTHON = "3.13"

_OURS = "eks-teardown"
_FOR_LAMBDA_ONLY = ("aws-lambda-powertools",)
_FOR_THE_COMMAND_LINE = ("python-hcl2", "rich", "typer")
_NOT_DEPLOYED = ("cli", "cdk", "demo", "export", "operations", "scan", "simulator", "terraform", "_assets")
# Native code was built for this machine. MarkupSafe, which alone has any, works without it.
_USELESS_SUFFIXES = (".so", ".pyd", ".dylib", ".c", ".pyc", ".pyi")
_INSTALLERS_NOTES = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json")
_UNIX = 3  # in a zip file, the system whose modes an entry has
_LAMBDA = {
    "python_version": PYTHON,
    "python_full_version": f"{PYTHON}.0",
    "implementation_name": "cpython",
    "os_name": "posix",
    "platform_system": "Linux",
    "sys_platform": "linux",
    "extra": "",
}


class Bundle:
    def __init__(self, config: Config) -> None:
        self._dependencies = _dependencies()
        self._own = dict(_own_files(config))

    @property
    def fingerprint(self) -> str:
        """A release never changes, so its version stands in for its thousands of files."""
        pins = [(name, found.version) for name, found in self._dependencies.items()]
        own = [(name, hashlib.sha256(body).hexdigest()) for name, body in sorted(self._own.items())]
        return hashlib.sha256(json.dumps([pins, own]).encode()).hexdigest()

    def write(self, folder: Path) -> None:
        for name, body in self._files():
            _with_folder(folder / name).write_bytes(body)
        for path in (folder, *folder.rglob("*")):  # whatever the umask: Lambda reads them as another user
            path.chmod(0o755 if path.is_dir() else 0o644)

    def write_zip(self, file: Path) -> None:
        """It holds no dates, so the same bundle gives the same bytes."""
        with ZipFile(file, "w") as archive:
            for name, body in sorted(dict(self._files()).items()):
                entry = ZipInfo(name)
                entry.create_system, entry.external_attr = _UNIX, (stat.S_IFREG | 0o644) << 16
                archive.writestr(entry, body, ZIP_DEFLATED)

    def _files(self) -> Iterator[tuple[str, bytes]]:
        for found in self._dependencies.values():
            for file in filter(_is_needed, found.files or ()):
                yield file.as_posix(), file.read_binary()
        yield from self._own.items()


def _dependencies() -> dict[str, metadata.Distribution]:
    direct = _required_by(metadata.distribution(_OURS))
    queue = [*_FOR_LAMBDA_ONLY, *(name for name in direct if name not in _FOR_THE_COMMAND_LINE)]
    found: dict[str, metadata.Distribution] = {}
    while queue:
        if (name := queue.pop()) not in found:
            found[name] = metadata.distribution(name)
            queue += _required_by(found[name])
    return dict(sorted(found.items()))


def _required_by(found: metadata.Distribution) -> list[str]:
    wanted = map(Requirement, found.requires or ())
    return [canonicalize_name(one.name) for one in wanted if not one.marker or one.marker.evaluate(_LAMBDA)]


def _is_needed(file: metadata.PackagePath) -> bool:
    is_script = file.parts[0] == ".."
    return not (is_script or file.suffix in _USELESS_SUFFIXES or file.name in _INSTALLERS_NOTES)


def _own_files(config: Config) -> Iterator[tuple[str, bytes]]:
    package = Path(eks_teardown.__file__).parent
    for file in package.rglob("*"):
        inside = file.relative_to(package)
        left_out = inside.parts[0].removesuffix(".py") in _NOT_DEPLOYED or "__pycache__" in inside.parts
        if file.is_file() and not left_out:
            yield f"{package.name}/{inside.as_posix()}", file.read_bytes()
    for file in lambdas_dir().glob("*.py"):
        yield file.name, file.read_bytes()
    yield CONFIG_FILE, json.dumps(to_data(config), indent=2).encode()
    version = metadata.version(_OURS)
    about = f"Metadata-Version: 2.1\nName: {_OURS}\nVersion: {version}\n"
    yield f"{package.name}-{version}.dist-info/METADATA", about.encode()


def _with_folder(file: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    return file
