"""How an attempt failed. Terraform exits 1 whatever the cause, so only what it printed can tell."""

import re

from eks_teardown.policy.destroy.consent import Failure, How
from eks_teardown.terraform.transcript import Error, Transcript

_MET_PROTECTION = "met prevent_destroy"
# Each is a diagnostic's whole summary, in lower case.
_STOPS = {
    "instance cannot be destroyed": _MET_PROTECTION,
    "resource instance cannot be destroyed": _MET_PROTECTION,
    "error acquiring the state lock": "could not lock the state, which another run may be using",
    "failed to parse command-line flags": "did not accept its arguments",
    "too many command line arguments": "did not accept its arguments",
}
# The root's author wrote these to stop Terraform, though a provider or a refresh may raise them.
_GUARD = re.compile(r"condition failed|account ID not allowed|forbidden account", re.IGNORECASE)
_NO_ANSWER = re.compile(
    r"^reading |unreachable|dial tcp|connection refused|no such host|i/o timeout|deadline exceeded"
    r"|Unauthorized|provide credentials|(REST|API|configure) client"
)
# An object that has left the configuration is refreshed with no address. A backend never words it so.
_FROM_A_PROVIDER = re.compile(
    r'[Kk]ubernetes cluster unreachable|Get "https?://[^/"]+/(api/v1|api\?|apis|version)\b'
    r"|Failed to construct REST client|Invalid provider configuration|.*failed to create kubernetes rest"
    r'|the server has asked for the client to provide credentials|.+ is forbidden: User "'
    r"|(error )?configuring Terraform AWS Provider|(error )?reading .+( \(.+\): |: operation error)"
    r"|failed to refresh cached credentials"  # a line of a detail, which -no-color does not set apart
)
# The AWS provider's words for a delete that failed. With -concise, OpenTofu prints no "Destroying...".
_IN_A_DELETE = re.compile(r"(error )?(deleting .+ \(.+\): |waiting for .+ \(.+\) delet)")
# What a provider's block raises once the cluster that it refers to has gone.
_LOST_VALUE = re.compile(r"Invalid index|Invalid function argument|Error in function call|Attempt to ")
# A summary may go on to quote a value.
_PLAIN_WORDS = re.compile(r"[A-Za-z][A-Za-z ,'_-]{0,80}")


def failure_in(destroy: Transcript, approved: bool) -> Failure:
    """Judge a failed destroy by its own output. A later plan cannot tell why a backend refused to apply."""
    if destroy.began_to_destroy or any(_IN_A_DELETE.match(error.summary) for error in destroy.errors):
        return Failure(How.UNDER_WAY, "had begun to destroy")
    if stop := stop_in(destroy):
        return stop
    if not approved:
        return Failure(How.STOPPED, "was declined, or ended before it was approved (pass -auto-approve)")
    kinds = [(_how(error, destroy), error) for error in destroy.errors]
    for how in (How.REFUSED, How.MISCONFIGURED):
        if error := next((error for kind, error in kinds if kind is how), None):
            words = found[0].strip() if (found := _PLAIN_WORDS.match(error.summary)) else "see its output"
            return Failure(how, f"failed before it began to destroy ({words})")
    if not kinds:
        return Failure(How.REFUSED, "ended before it began to destroy, and named no error")
    return Failure(How.UNREACHABLE, "could not refresh, or configure a provider")


def stop_in(transcript: Transcript) -> Failure | None:
    if transcript.unit_is_protected:
        return Failure(How.STOPPED, "was refused by Terragrunt's prevent_destroy")
    summaries = {error.summary.lower() for error in transcript.errors}
    return next((Failure(How.STOPPED, why) for summary, why in _STOPS.items() if summary in summaries), None)


def _how(error: Error, transcript: Transcript) -> How:
    if _GUARD.search(error.summary):
        return How.REFUSED
    if error.address:  # before any refresh, a resource's error is one of validation
        is_providers = (
            "provider[" in error.address
            or transcript.began_to_refresh
            or _NO_ANSWER.search(f"{error.summary} {error.detail}")
        )
        return How.UNREACHABLE if is_providers else How.MISCONFIGURED
    if error.summary == "Unauthorized" and transcript.began_to_refresh:  # all that Kubernetes says
        return How.UNREACHABLE
    in_provider = (error.block or "").startswith("provider ")
    if _FROM_A_PROVIDER.match(error.summary) or (in_provider and _LOST_VALUE.match(error.summary)):
        return How.UNREACHABLE
    return How.REFUSED if error.block is None and not error.summary.startswith("Cycle") else How.MISCONFIGURED
