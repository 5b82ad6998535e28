"""The folder of an export. Terraform's state and the user's files live there too, and are never touched."""

import json
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from eks_teardown.errors import BadInput, quoted
from eks_teardown.export.names import ANY_BUNDLE, METADATA, TEMPLATE, TERRAFORM

_OUR_TERRAFORM = Path(__file__).with_name(TERRAFORM)
_SIGNATURE = "# Written by `eks-teardown export`"
_MOST_NAMED = 3


@dataclass(frozen=True)
class Written:
    files: list[str]
    kept_other_terraform: bool  # main.tf was edited, or is another version's


def require_room(folder: Path) -> None:
    """Refuse a folder, unless it is new, empty, or holds an earlier export."""
    if not folder.exists():
        return
    names = sorted(path.name for path in folder.iterdir())
    # A template would be overwritten, so it must be ours. A fresh clone may have only main.tf.
    is_signed = _SIGNATURE in _terraform_in(folder)
    is_ours = _is_our_template(folder / TEMPLATE) if TEMPLATE in names else is_signed
    if is_signed and not is_ours:  # another folder would lack Terraform's state
        raise BadInput(
            f"folder: {folder / TEMPLATE} is damaged, or is not an export's, so nothing was written. "
            "Move that file away, and export to this folder again."
        )
    if names and not is_ours:
        names.sort(key=lambda name: name != TEMPLATE)
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        raise BadInput(
            f"folder: {folder} holds other files ({', '.join(map(quoted, names[:_MOST_NAMED]))}{more}), "
            "so nothing was written. Name a new or empty folder, or one that holds an earlier export."
        )


def publish(built: Path, folder: Path) -> Written:
    """Put in the new export. The template names its bundle, so replacing it switches the whole at once."""
    (bundle,) = _bundles_in(built)
    sources = [bundle, built / TEMPLATE]
    if not (folder / TERRAFORM).exists():
        sources.insert(0, _OUR_TERRAFORM)
    is_other = _terraform_in(folder) not in ("", _terraform_in(_OUR_TERRAFORM.parent))
    with ExitStack() as undo:
        for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
            missing.mkdir(exist_ok=True)
            undo.callback(missing.rmdir)
        for source in sources:
            target, part = folder / source.name, folder / f".{source.name}.part"
            if not target.exists():
                undo.callback(target.unlink, missing_ok=True)
            undo.callback(part.unlink, missing_ok=True)
            shutil.copyfile(source, part)
            part.replace(target)
        undo.pop_all()
    for old in _bundles_in(folder):
        if old.name != bundle.name:
            with suppress(OSError):  # nothing names it any more
                old.unlink()
    return Written([source.name for source in sources], is_other)


def _bundles_in(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if ANY_BUNDLE.fullmatch(path.name)]


def _terraform_in(folder: Path) -> str:
    file = folder / TERRAFORM
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


def _is_our_template(file: Path) -> bool:
    with suppress(ValueError, LookupError, TypeError, IsADirectoryError):
        return METADATA in json.loads(file.read_bytes())["Metadata"]
    return False
