"""How a failed destroy is judged by what it printed, in each form that it can print."""

import json
import re

import pytest

from eks_teardown.policy.destroy.consent import How
from eks_teardown.terraform.failure import failure_in
from eks_teardown.terraform.transcript import Stream, Transcript
from tests.terraform.fake import DESTROYING, REFRESHING, error

HELM = ("Kubernetes cluster unreachable: invalid configuration", "helm_release.app", 'resource "helm" "app"')
AWS = 'provider["hashicorp/aws"].other'
VCS = ("Apply not allowed for workspaces with a VCS connection",)
PLANNED = "Running apply in HCP Terraform.\nPlan: 0 to add, 0 to change, 9 to destroy.\n"
CASES = {
    "began": (DESTROYING, [VCS], How.UNDER_WAY),
    "began, with an odd key": (
        'module.a["x\\"]"].b.c (deposed object 1a): Destroying...\n',
        [],
        How.UNDER_WAY,
    ),
    "a value says so": (f"      {DESTROYING}", [], How.REFUSED),
    "helm": (REFRESHING, [HELM], How.UNREACHABLE),
    "any error of a refresh": (REFRESHING, [("couldn't find it", "data.a.b", "data")], How.UNREACHABLE),
    "a manifest, before its refresh": (
        "",
        [("Failed to construct REST client", "k.m", "r")],
        How.UNREACHABLE,
    ),
    "an object with no block": ("", [('Get "http://localhost/api/v1/namespaces/a": EOF',)], How.UNREACHABLE),
    "one of AWS's": ("", [("reading EKS Cluster (a): operation error EKS",)], How.UNREACHABLE),
    "a token that lapsed": (REFRESHING, [("Unauthorized",), HELM], How.UNREACHABLE),
    "a backend's token": ("", [("Unauthorized",)], How.REFUSED),
    "no token": ("", [("the server has asked for the client to provide credentials",)], How.UNREACHABLE),
    "no access": ("", [('secrets "a" is forbidden: User "b" cannot get resource',)], How.UNREACHABLE),
    "kubectl": ("", [("failed to create kubernetes rest client for read of resource",)], How.UNREACHABLE),
    "a cluster that has gone": ("", [("reading EKS Cluster (a): couldn't find resource",)], How.UNREACHABLE),
    "a data source, as -json has it": (
        "data.a.b: Refreshing...\n",
        [("no matching EC2 VPC found", "data.a.b", "data")],
        How.UNREACHABLE,
    ),
    "a delete, with no progress shown": (
        "",
        [("deleting EKS Cluster (a): ResourceInUseException: Cluster has nodegroups attached",)],
        How.UNDER_WAY,
    ),
    "a delete's wait": ("", [("waiting for EKS Node Group (a:b) delete: timeout",)], How.UNDER_WAY),
    "a backend's sign-in": ("", [("No valid credential sources found",)], How.REFUSED),
    "a provider's sign-in": ("", [("Retrieving AWS account details", AWS, "provider")], How.UNREACHABLE),
    "a provider's lost cluster": ("", [("Invalid index", "", 'provider "helm"')], How.UNREACHABLE),
    "a provider's typo": ("", [("Unsupported argument", "", 'provider "helm"')], How.MISCONFIGURED),
    "validation": ("", [("expected a CIDR", "aws_vpc.a", "resource")], How.MISCONFIGURED),
    "a variable": ("", [("No value for required variable", "", "variable")], How.MISCONFIGURED),
    "helm and a variable": (REFRESHING, [HELM, ("Invalid value", "", "variable")], How.MISCONFIGURED),
    "the wrong account": ("", [("AWS account ID not allowed: 1", AWS, "provider")], How.REFUSED),
    "a guard": (REFRESHING, [("Resource postcondition failed", "data.a.b", "data")], How.REFUSED),
    "a workspace": ("", [VCS], How.REFUSED),
    "helm and a workspace": (REFRESHING, [HELM, VCS], How.REFUSED),
    "a backend that is down": ("", [('Get "https://tfe.example/api/v2/ping": dial tcp',)], How.REFUSED),
    "Sentinel": (REFRESHING + PLANNED, [("Organization Policy Check hard failed.",)], How.REFUSED),
    "OPA": (f"{REFRESHING}{PLANNED}Overall Result: FAILED\n", [], How.REFUSED),
    "a lock": ("", [("Error acquiring the state lock",)], How.STOPPED),
    "prevent_destroy": (REFRESHING, [HELM, ("Instance cannot be destroyed", "", "resource")], How.STOPPED),
}


def in_colour(out, errors):
    return out, "".join(error(*one) for one in errors)


def plain(out, errors):
    return out, re.sub(r"\x1b\[\d+m|│\x1b\[0m |[╷╵]", "", in_colour(out, errors)[1])


def remote(out, errors):
    return "".join(in_colour(out, errors)) + "Operation failed: failed running terraform plan (exit 1)\n", ""


def prefixed(out, errors):
    return tuple(
        "".join(f"\x1b[0;90m11:17:23.367\x1b[0m {name} [eks] tofu: {line}\n" for line in text.splitlines())
        for name, text in zip(("STDOUT", "STDERR"), in_colour(out, errors), strict=True)
    )


def as_json(out, errors):
    lines = [{"@level": "info", "@message": line} for line in out.splitlines()]
    for summary, address, block in ((*one, "", "")[:3] for one in errors):
        place = {"range": {"filename": "main.tf"}, "snippet": {"context": block}} if block else {}
        found = {"severity": "error", "summary": summary, "address": address, **place}
        lines.append({"@level": "error", "diagnostic": found})
    return "\n".join(map(json.dumps, lines)), ""


def judged(out, err):
    transcript = Transcript()
    for text, is_stdout in ((out, True), (err, False)):
        stream = Stream(transcript, is_stdout)
        for line in text.split("\n"):
            stream.hear(line)
    return failure_in(transcript, approved=True)


@pytest.mark.parametrize("form", [in_colour, plain, remote, prefixed, as_json])
@pytest.mark.parametrize("case", CASES)
def test_each_failure_in_each_form(case, form):
    out, errors, how = CASES[case]

    assert judged(*form(out, errors)).how is how


@pytest.mark.parametrize("form", [in_colour, plain])
@pytest.mark.parametrize(("whose", "how"), [((AWS, "provider"), How.UNREACHABLE), (("", ""), How.REFUSED)])
def test_an_error_that_a_detail_quotes_changes_nothing(form, whose, how):
    quoted = "Error: failed to refresh cached credentials, no EC2 IMDS role found"

    assert judged(*form("", [("No valid credential sources found", *whose, quoted)])).how is how


def test_an_error_that_a_box_quotes_is_not_another_error():
    assert judged("", error("Cannot assume IAM Role", AWS, "provider", "Error: no")).how is How.UNREACHABLE


def test_a_warning_lends_its_address_to_no_error():
    printed = "Error: Insufficient rights\n\nWarning: Deprecated\n\n  with aws_vpc.a,\n  on main.tf line 1:\n"

    assert judged(REFRESHING, printed).how is How.REFUSED


def test_the_reason_quotes_no_value():
    assert judged("", error('Failed to load state: "https://u:hunter2@x"')).words.endswith("to load state)")
