"""What Terraform 1.13 prints, for a person and under -json.

The words of HCP, Sentinel, Helm, a lock and an interrupt were not captured from the real ones.
"""

import json
import textwrap
from dataclasses import dataclass

from tests.proof.stand_in.root import MODULE

VERSION = "1.13.5"
NO_CONNECTION = "dial tcp 127.0.0.1:80: connect: connection refused"
QUESTION = """
Do you really want to destroy all resources?
  Terraform will destroy all your managed infrastructure, as shown above.
  There is no undo. Only 'yes' will be accepted to confirm.

  Enter a value: """
INTERRUPTED = """
Interrupt received.
Please wait for Terraform to exit or data loss may occur.
Gracefully shutting down...

Stopping operation..."""
POLICY_CHECK = "\nOrganization Policy Check:\n\nSentinel Result: false\n"


@dataclass(frozen=True)
class Error:
    summary: str
    detail: str = ""
    address: str = ""
    file: str = ""
    code: str = ""  # the line of the configuration that it points at
    context: str | None = None


def bad_flag(flag):
    return Error("Failed to parse command-line flags", f"flag provided but not defined: {flag}")


def of_provider(name, summary):
    address, block = f'provider["registry.terraform.io/hashicorp/{name}"]', f'provider "{name}"'
    return Error(summary, "", address, "main.tf", f"{block} {{}}", block)


def of_resource(instance, summary):
    block = f'resource "{instance.type}" "{instance.name}"'
    return Error(summary, "", instance.address, instance.file, f"{block} {{", block)


def prevented(instance):
    detail = (
        f"Resource {instance.address} has lifecycle.prevent_destroy set, but the plan calls for this "
        "resource to be destroyed. To avoid this error and continue with the plan, either disable "
        "lifecycle.prevent_destroy or reduce the scope of the plan using the -target option."
    )
    code = f'resource "{instance.type}" "{instance.name}" {{'
    return Error("Instance cannot be destroyed", detail, "", instance.file, code)


NO_VARIABLE = Error(
    "No value for required variable",
    'The root module input variable "run_id" is not set, and has no default value. Use a -var or -var-file '
    "command line argument to provide a value for this variable.",
    file="main.tf",
    code='variable "run_id" {}',
)
LOCKED = Error("Error acquiring the state lock", "Error message: resource temporarily unavailable")
NO_APPLY = Error(
    "Apply not allowed for workspaces with a VCS connection",
    "A workspace that is connected to a VCS requires the VCS-driven workflow to ensure that the VCS remains "
    "the single source of truth.",
)
POLICY_FAILED = Error("Organization Policy Check hard failed.")
NO_ANSWER = Error("error asking for approval: EOF")
CANCELLED = Error("execution halted")
NO_STATE = "Failed to load state: RequestError: send request failed"
NO_PROVIDER = {
    "helm": of_provider("helm", "Provider configuration: cannot load Kubernetes client config"),
    "aws": of_provider(
        "aws",
        "Retrieving AWS account details: validating provider credentials: retrieving caller identity from "
        f"STS: operation error STS: GetCallerIdentity, request send failed, {NO_CONNECTION}",
    ),
}


class Output:
    def __init__(self, words):
        self.out = self.err = ""
        self._as_json, self._is_plain = "-json" in words, "-no-color" in words

    def begin(self):
        self._event("version", f"Terraform {VERSION}", terraform=VERSION, ui="1.2")

    def say(self, text):
        if not self._as_json:
            self.out += f"{text}\n"

    def refreshing(self, one):
        self._hook("refresh_start", one, f"Refreshing state... [id={one.attributes['id']}]")

    def destroying(self, one):
        self._hook("apply_start", one, f"Destroying... [id={one.attributes['id']}]", action="delete")

    def destroyed(self, one):
        self._hook("apply_complete", one, "Destruction complete after 1s", action="delete")

    def plan(self, instances, has_failed):
        summary = f"Plan: 0 to add, 0 to change, {len(instances)} to destroy."
        self.say(
            "\nTerraform planned the following actions, but then encountered a problem:\n"
            if has_failed
            else "\nTerraform will perform the following actions:\n"
        )
        for one in instances:
            self.say(f'  # {one.address} will be destroyed\n  - resource "{one.type}" "{one.name}" {{')
            self.say(f'      - id = "{one.attributes["id"]}" -> null\n    }}\n')
            change = {"resource": _named(one), "action": "delete"}
            self._event("planned_change", f"{one.address}: Plan to delete", change=change)
        self.say(summary)
        changes = {"add": 0, "change": 0, "import": 0, "remove": len(instances), "operation": "plan"}
        self._event("change_summary", summary, changes=changes)

    def error(self, error):
        if self._as_json:
            self._event("diagnostic", f"Error: {error.summary}", "error", diagnostic=_diagnostic(error))
            return
        lines = [f"Error: {error.summary}", ""]
        lines += [f"  with {error.address},"] * bool(error.address)
        where = f"  on {error.file} line 1{f', in {error.context}' if error.context else ''}:"
        lines += [where, f"   1: {error.code}", ""] * bool(error.file)
        lines += textwrap.wrap(error.detail, 76, break_long_words=False, break_on_hyphens=False)
        boxed = ["╷", *(f"│ {line}" for line in lines), "╵"]
        boxed = [f"\x1b[31m{line[0]}\x1b[0m{line[1:]}\x1b[0m" for line in boxed]
        self.err += "\n".join(["", *lines] if self._is_plain else boxed) + "\n"

    def _hook(self, type, one, text, **more):
        line = f"{one.address}: {text}"
        self.say(line if self._is_plain else f"\x1b[0m\x1b[1m{line}\x1b[0m\x1b[0m")
        hook = {"resource": _named(one), **more, "id_key": "id", "id_value": one.attributes["id"]}
        self._event(type, line, hook=hook)

    def _event(self, type, message, level="info", **fields):
        if self._as_json:
            event = {"@level": level, "@message": message, "@module": "terraform.ui", **fields, "type": type}
            self.out += json.dumps(event, separators=(",", ":")) + "\n"


def shown_state(instances):
    """What `show -json` prints."""

    def within(module):
        return [{**_listed(one), "values": one.attributes} for one in instances if one.module == module]

    root = {"resources": within(""), "child_modules": [{"resources": within(MODULE), "address": MODULE}]}
    values = {"values": {"root_module": root}} if instances else {}
    return {"format_version": "1.0", "terraform_version": VERSION, **values}


def shown_plan(prior, planned, has_failed):
    """What `show -json PLAN` prints. Its configuration never tells of `lifecycle`."""
    changes = [
        {
            **_listed(one),
            **({"module_address": one.module} if one.module else {}),
            "change": {"actions": ["delete"], "before": one.attributes, "after": None, "after_unknown": {}},
        }
        for one in planned
    ]
    return {
        "format_version": "1.2",
        "terraform_version": VERSION,
        "planned_values": {"root_module": {}},
        "resource_changes": changes,
        "prior_state": shown_state(prior),
        "configuration": {"root_module": {}},
        "applyable": bool(planned) and not has_failed,
        "complete": not has_failed,
        "errored": has_failed,
    }


def _listed(one):
    names = {"address": one.address, "mode": "managed", "type": one.type, "name": one.name}
    return {**names, "provider_name": one.provider}


def _named(one):
    return {
        "addr": one.address,
        "module": one.module,
        "resource": f"{one.type}.{one.name}",
        "implied_provider": one.provider_name,
        "resource_type": one.type,
        "resource_name": one.name,
        "resource_key": None,
    }


def _diagnostic(error):
    found = {"severity": "error", "summary": error.summary, "detail": error.detail}
    found |= {"address": error.address} if error.address else {}
    if error.file:
        start = {"line": 1, "column": 1, "byte": 0}
        found["range"] = {"filename": error.file, "start": start, "end": start}
        found["snippet"] = {"context": error.context, "code": error.code, "start_line": 1, "values": []}
    return found
