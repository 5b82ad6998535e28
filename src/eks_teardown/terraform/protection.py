"""What has prevent_destroy, or was removed without being destroyed. Only the configuration says so."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from eks_teardown.terraform.document import MAX_BYTES, MAX_MODULE_DEPTH

_FLAG = "prevent_destroy"
_LONGEST_HCL = 500_000  # its parser reads about 50 KB a second
_INDEX = re.compile(r'\[("([^"\\]|\\.)*"|\d+)\]')
_FILE = re.compile(r"(?P<stem>[^.].*)\.(?P<language>tf|tofu)(?P<json>\.json)?")
_WISH = re.compile(rf'{_FLAG}|^\s*removed\s*{{|"removed"\s*:', re.MULTILINE)
_CALLS_A_MODULE = re.compile(r'\bmodule(\s+["\w]|"\s*:)')


@dataclass(frozen=True)
class Protection:
    blocks: frozenset[str] = frozenset()  # addresses, without the keys of count and for_each
    unsure: frozenset[str] = frozenset()  # where it is an expression
    whole_unit: bool = False  # by Terragrunt's own prevent_destroy
    unread: str = ""  # why there may be more
    forgotten: frozenset[str] = frozenset()  # by a `removed` block that does not destroy

    def __or__(self, other: "Protection") -> "Protection":
        return Protection(
            self.blocks | other.blocks,
            self.unsure | other.unsure,
            self.whole_unit or other.whole_unit,
            self.unread or other.unread,
            self.forgotten | other.forgotten,
        )

    def covers(self, address: str) -> bool:
        return self.whole_unit or block_of(address) in self.blocks

    def keeps(self, address: str) -> bool:
        return self.covers(address) or block_of(address) in self.forgotten

    def may_cover(self, address: str) -> bool:
        return self.covers(address) or block_of(address) in self.unsure

    @property
    def in_words(self) -> str:
        """Say why the root may have prevent_destroy, or nothing if it surely has none."""
        if self.whole_unit or self.blocks:
            return f"{min(self.blocks, default='the Terragrunt unit')} has prevent_destroy"
        if self.unsure:
            return f"the prevent_destroy of {min(self.unsure)} is an expression, which may be true"
        return self.unread and f"the root may have prevent_destroy, as {self.unread}"


def block_of(address: str) -> str:
    return _INDEX.sub("", address)


def has_configuration(folder: Path) -> bool:
    return any(_FILE.fullmatch(file.name) for file in folder.iterdir())


def protection_in(root: Path, data_folder: str) -> Protection:
    """Read the root and each module that it calls. `data_folder` is where `init` listed those."""
    installed = _installed_modules(root, root / data_folder)
    # Parsing takes seconds, and few roots have the word at all.
    if installed and not any(map(_mentions_it, {root, *installed.values()})):
        return Protection()
    return _in_module(root, (), installed)


def protection_of_unit(file: Path) -> Protection:
    """Read Terragrunt's own flag where it is written out, as `render` fails with a dependency."""
    try:
        text = _text(file) if file.exists() else ""
        return Protection(whole_unit=_FLAG in text and _parsed(file, text).get(_FLAG) is True)
    except _Unreadable as error:
        return Protection(unread=str(error))


class _Unreadable(Exception):
    pass


def _installed_modules(root: Path, data_folder: Path) -> dict[str, Path]:
    try:
        listed = json.loads((data_folder / "modules" / "modules.json").read_bytes())["Modules"]
        return {one["Key"]: root / one["Dir"] for one in listed}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _mentions_it(folder: Path) -> bool:
    try:
        return any(_WISH.search(_text(file)) for file in _files(folder))
    except _Unreadable:
        return True


def _in_module(folder: Path, path: tuple[str, ...], installed: dict[str, Path]) -> Protection:
    if len(path) > MAX_MODULE_DEPTH or folder.resolve() in _callers(path, installed):
        return Protection(unread="its modules call each other in a circle")
    try:
        files = _files(folder)
    except _Unreadable as error:
        return Protection(unread=str(error))
    found, documents = Protection(), {}
    for file in files:
        try:
            text = _text(file)
            is_telling = _WISH.search(text) or _CALLS_A_MODULE.search(text)
            documents[file] = _parsed(file, text) if is_telling else {}
        except _Unreadable as error:
            found |= Protection(unread=str(error))
    calls: set[tuple[str, str]] = set()
    module = "".join(f"module.{name}." for name in path)
    found |= Protection(forgotten=frozenset(module + one for one in _forgotten_in(documents.values())))
    for language in _as_each_program_reads(files):
        flags, sources = _merged(documents.get(file, {}) for file in language)
        found |= _protection_by(flags, module)
        calls.update(sources.items())
    known = installed | {".".join(path): folder}
    for name, source in sorted(calls):
        is_local = source.startswith(("./", "../")) and "${" not in source
        if called := folder / source if is_local else installed.get(".".join((*path, name))):
            found |= _in_module(called, (*path, name), known)
        else:
            found |= Protection(unread=f"the module {name} is not installed")
    return found


def _callers(path: tuple[str, ...], known: dict[str, Path]) -> set[Path]:
    return {known[".".join(path[:depth])].resolve() for depth in range(len(path))}


def _as_each_program_reads(files: list[Path]) -> Iterator[list[Path]]:
    """Terraform skips .tofu files, and OpenTofu lets them replace their twins. A wrapper may run either."""
    parts = {file: found for file in files if (found := _FILE.fullmatch(file.name))}
    ordered = sorted(files, key=lambda file: f"_{parts[file]['stem']}".endswith("_override"))
    tofus = {part.group("stem", "json") for part in parts.values() if part["language"] == "tofu"}
    terraforms = [file for file in ordered if parts[file]["language"] == "tf"]
    yield terraforms
    yield [
        file for file in ordered if file not in terraforms or parts[file].group("stem", "json") not in tofus
    ]


def _merged(documents: Iterable[dict[str, Any]]) -> tuple[dict[str, object], dict[str, str]]:
    """Return each resource's flag and each module's source. An override file comes last, and wins."""
    flags: dict[str, object] = {}
    sources: dict[str, str] = {}
    for document in documents:
        for kind, named in _pairs(document.get("resource")):
            for name, body in _pairs(named):
                for lifecycle in _values(body, "lifecycle"):
                    flags |= {f"{kind}.{name}": flag for flag in _values(lifecycle, _FLAG)}
        for name, body in _pairs(document.get("module")):
            sources.update((name, str(source)) for source in _values(body, "source"))
    return flags, sources


def _forgotten_in(documents: Iterable[dict[str, Any]]) -> Iterator[str]:
    """OpenTofu's `removed` needs no lifecycle to forget, and Terraform's must have one."""
    for blocks in (document.get("removed") for document in documents):
        for body in blocks if isinstance(blocks, list) else [blocks]:
            flags = [flag for one in _values(body, "lifecycle") for flag in _values(one, "destroy")]
            if not any(str(flag).lower() == "true" for flag in flags):
                yield from (block_of(str(address).strip("${}")) for address in _values(body, "from"))


def _protection_by(flags: dict[str, object], module: str) -> Protection:
    words = {module + address: str(flag).lower() for address, flag in flags.items()}
    return Protection(
        frozenset(address for address, flag in words.items() if flag == "true"),
        frozenset(address for address, flag in words.items() if flag not in ("true", "false")),
    )


def _pairs(blocks: object) -> Iterator[tuple[str, Any]]:
    """At each level, JSON's syntax allows one object or a list of them. "//" is its comment."""
    for one in blocks if isinstance(blocks, list) else [blocks]:
        if isinstance(one, dict):
            yield from ((key, value) for key, value in one.items() if key != "//")


def _values(body: object, wanted: str) -> list[Any]:
    return [value for key, value in _pairs(body) if key == wanted]


def _files(folder: Path) -> list[Path]:
    try:
        return sorted(file for file in folder.iterdir() if _FILE.fullmatch(file.name) and not file.is_dir())
    except OSError as error:
        raise _Unreadable(f"{folder} cannot be read ({error.strerror})") from None


def _text(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise _Unreadable(f"{file} is too large to read")
        return file.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise _Unreadable(f"{file} cannot be read ({error.strerror})") from None


@lru_cache(maxsize=256)  # a root may call one module many times
def _parsed(file: Path, text: str) -> dict[str, Any]:
    import hcl2  # late, as a good night never needs it

    if file.suffix != ".json" and len(text) > _LONGEST_HCL:
        raise _Unreadable(f"{file} is too large to parse")
    plain = hcl2.SerializationOptions(with_comments=False, explicit_blocks=False, strip_string_quotes=True)
    try:
        if file.suffix == ".json":
            return dict(json.loads(text, object_pairs_hook=_without_repeats))
        return hcl2.loads(text, serialization_options=plain)
    except Exception:  # the parser raises many kinds, and its messages quote the file
        raise _Unreadable(f"{file} could not be parsed") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Terraform reads every value of a repeated key, so they become a list."""
    found: dict[str, list[Any]] = {}
    for key, value in pairs:
        found.setdefault(key, []).append(value)
    return {key: _as_one(values) for key, values in found.items()}


def _as_one(values: list[Any]) -> Any:
    return [{name: one} for value in values for name, one in _pairs(value)] if values[1:] else values[0]
