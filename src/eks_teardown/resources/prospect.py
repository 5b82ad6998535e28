"""What a teardown would make of a resource that a plan has yet to create."""

from dataclasses import dataclass

from eks_teardown.model import DataClass


@dataclass(frozen=True, kw_only=True)
class Prospect:
    data_class: DataClass | None = None
    goes_if_empty: bool = False
    goes_with: str = ""  # a Terraform type that takes it along, whatever its own tags
    is_never_deleted: bool = False
    obstacle: str = ""  # what else would keep it, and then a sentence on how to mend that
    has_window: bool = False  # it keeps its name for days after Terraform has deleted it
