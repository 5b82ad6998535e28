"""Whether Terraform agreed to destroy the root. Without that, we only unblock."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto


class How(Enum):
    UNDER_WAY = auto()  # it had begun to destroy
    UNREACHABLE = auto()  # it failed only in refreshing, or in configuring a provider
    MISCONFIGURED = auto()  # at a place in the configuration, as for a missing variable
    REFUSED = auto()  # by a backend, a policy or a guard, or in a way that we do not know
    STOPPED = auto()  # by a person, a lock or prevent_destroy: we neither unblock nor try again


@dataclass(frozen=True)
class Failure:
    how: How
    words: str  # they go on from "terraform destroy"


def why_no_consent(failures: Sequence[Failure], protection: str, saved: str = "") -> str:
    """Say why Terraform has not agreed, or nothing if it has.

    `failures` has each attempt, in order. `protection` says why the root may have prevent_destroy, and
    `saved` which resource of this very destroy surely has it.
    """
    began = max((at for at, one in enumerate(failures) if one.how is How.UNDER_WAY), default=None)
    since = failures[began or 0 :]
    if refusals := [one for one in since if one.how in (How.REFUSED, How.STOPPED)]:
        return refusals[-1].words
    if began is not None:  # a root that is half gone often fails to plan
        return saved and f"cannot succeed, as {saved}"
    faults = [one for one in since if one.how is not How.UNREACHABLE]
    if faults and not saved:
        return faults[-1].words
    return protection and f"{(faults or since)[-1].words}, and {protection}"
