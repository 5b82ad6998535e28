"""Which holds keep Terraform from starting. It knows nothing of them, and destroys by name."""

from dataclasses import dataclass

from eks_teardown.model import Resource
from eks_teardown.policy.case import Case
from eks_teardown.tags.marks import PROTECTED, Tags

_LONGEST_VALUE = 256


@dataclass(frozen=True, kw_only=True)
class Hold:
    is_on_cluster: bool = False
    is_protected: bool = False  # what bears it surely has prevent_destroy
    is_ours: bool = False  # a destroy placed it
    cause_may_stand: bool = False  # the prevent_destroy for which we placed it


def value_for(protected: str) -> str:
    """The hold's value names its cause, so that a later destroy can tell whether that still stands."""
    return f"{PROTECTED} on {protected}"[:_LONGEST_VALUE] if protected else PROTECTED


def causes_of(holds: Tags) -> list[str] | None:
    """Return the addresses for whose prevent_destroy we placed these, or None if any is someone else's."""
    values = [value.partition(" on ") for value in holds.values()]
    is_ours = all(start == PROTECTED for start, _, _ in values)
    return [address for _, _, address in values] if is_ours else None


def stops_terraform(hold: Hold, is_narrowed: bool) -> bool:
    """Any hold stops it, unless the destroy is narrowed and prevent_destroy guards all that it covers."""
    if not is_narrowed:
        return True
    if hold.is_ours:
        return not hold.cause_may_stand
    return hold.is_on_cluster or not hold.is_protected  # a person's hold on a cluster covers its whole run


def covers_this_root(case: Case, held: Resource) -> bool:
    """Say whether a hold on a cluster that the state lacks covers the state's run.

    It does not cover a later run that only collided with the held one.
    """
    request = case.record.request
    if any(used in request.managed for used in held.uses):
        return True
    runs = {*(request.state.runs if request.state else ()), request.trigger.run} - {None}
    return not (runs and case.run_of(held)) or case.run_of(held) in runs
