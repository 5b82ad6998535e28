"""Describes what docs/api.md calls public.

Each part maps a name to a fact. A list of parameters, in no order, may gain optional ones. Any other fact
must stay equal.
"""

import inspect
import json
from dataclasses import fields, is_dataclass
from datetime import date, timedelta
from enum import Enum
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import get_args, get_type_hints
from unittest.mock import patch

import typer
import yaml

from eks_teardown.cli import main
from eks_teardown.config import Config, Notify, Pipeline, TagKeys
from eks_teardown.simulator import Simulator, worlds

NAMES = {
    "eks_teardown.cdk": ("EksTeardown",),
    "eks_teardown.cli": ("main",),
    "eks_teardown.cli.outside": ("Outside",),
    "eks_teardown.demo": ("SCENARIOS", "play", "SimulatedDeployment", "DemoFailed"),
    "eks_teardown.simulator": (
        *("Simulator", "Switches", "Durations", "Call"),
        *("ACCOUNT", "GLOBAL", "role_arn", "cloudtrail_event"),
    ),
    "eks_teardown.config": ("Config", "Notify", "Pipeline", "TagKeys"),
    "eks_teardown.config_file": ("load_config",),
    "eks_teardown.deployment": ("STACK_NAME", "require_regions", "require_scope"),
    "eks_teardown.errors": ("BadInput",),
    "eks_teardown.model": ("Outcome", "Power"),
    "stacks.teardown_stack": ("TeardownStack",),
}
CONTROLS = (
    *("session", "client", "direct_session", "clock.now", "clock.sleep", "clock.at", "durations"),
    *("calls", "writes", "snapshot", "refused_deletes", "faults.add", "faults.remove", "faults.clear"),
    *("before_call", "limit_pages", "limit_ec2_rate", "under_tag_condition", "serve"),
)
# CloudFormation replaces a resource whose logical id changes. These would lose their data or their address.
LASTING_TYPES = {
    "AWS::ApiGatewayV2::Api",
    "AWS::ApiGatewayV2::Stage",
    "AWS::CloudTrail::Trail",
    "AWS::CloudWatch::Dashboard",
    "AWS::DynamoDB::GlobalTable",
    "AWS::DynamoDB::Table",
    "AWS::Events::EventBus",
    "AWS::KMS::Key",
    "AWS::Logs::LogGroup",
    "AWS::S3::Bucket",
    "AWS::SNS::Subscription",
    "AWS::SNS::Topic",
    "AWS::SQS::Queue",
    "AWS::SecretsManager::Secret",
    "AWS::StepFunctions::StateMachine",
}


def python_names():
    found = {}
    for module, names in (NAMES | {"eks_teardown.simulator.worlds": worlds.__all__}).items():
        for name in names:
            found |= _described(f"{module}.{name}", getattr(import_module(module), name))
    with Simulator() as sim:
        for name in CONTROLS:
            control = attrgetter(name)(sim)
            found[f"sim.{name}"] = signature(control) if callable(control) else "attribute"
    return found | {
        f"run.{name}": signature(getattr(worlds.Run, name)) for name in ("destroy", "fail_nodegroup")
    }


def _described(path, value):
    if isinstance(value, dict):
        return {f"{path}[{key}]": "key" for key in value}
    if not callable(value):
        return {path: _plain(value)}
    if inspect.isclass(value) and issubclass(value, Enum):
        return {f"{path}.{member.name}": member.value for member in value}
    if inspect.isclass(value):
        return {path: "exception" if issubclass(value, Exception) else signature(value.__init__)}
    return {path: signature(value)}


def signature(function):
    return sorted(
        {one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind)
        or one.name + ("" if one.default is one.empty else f"={_plain(one.default)}")
        for one in inspect.signature(function).parameters.values()
        if one.name != "self"
    )


def _plain(value):
    """The text is the same on every run, and wherever the value's class has moved to."""
    if isinstance(value, Enum):
        return repr(value.value)
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_plain, value))}]"
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    return str(value) if isinstance(value, date | timedelta | Path) else "<object>"


def commands():
    with patch.object(typer.Typer, "__call__", autospec=True, return_value=0) as called:
        main(["--help"])
    program = typer.main.get_command(called.call_args.args[0])
    found = {}
    for name, command in {"eks-teardown": program, **program.commands}.items():
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        options = [one for one in command.params if one not in arguments]
        # An argument's name is not typed, so only its place counts.
        words = [f"word {at}{'...' * (one.nargs < 0)}{_default(one)}" for at, one in enumerate(arguments, 1)]
        flags = [_flag(flag, one) for one in options for flag in one.opts + one.secondary_opts]
        found[name] = sorted(words + flags)
    return found


def _flag(flag, option):
    value = "" if option.is_flag else " VALUE..." if option.multiple else " VALUE"
    return flag + value + (f" ${option.envvar}" if option.envvar else "") + _default(option)


def _default(parameter):
    return "" if parameter.required else f"={_plain(parameter.default)}"


def settings():
    tables = {"": Config(), "notify.": Notify(), "tags.": TagKeys(), "pipelines.": Pipeline("github", "", ())}
    found = {
        f"pipelines.source = {source}": "choice" for source in get_args(get_type_hints(Pipeline)["source"])
    }
    for prefix, table in tables.items():
        values = {field.name: getattr(table, field.name) for field in fields(table)}
        found |= {
            prefix + key: "table" if is_dataclass(value) else _plain(value) for key, value in values.items()
        }
    return found


def action(root):
    declared = yaml.safe_load((root / "action.yml").read_text())
    inputs = [
        name if one.get("required") else f"{name}={one.get('default', '')}"
        for name, one in declared["inputs"].items()
    ]
    outputs = {f"output {name}": "output" for name in declared.get("outputs", {})}
    return {"inputs": sorted(inputs)} | outputs


def stack(assembly):
    """`assembly` is what every_option_app.py wrote."""
    found = {
        f"attribute {name}": "attribute" for name in json.loads((assembly / "attributes.json").read_text())
    }
    for file in assembly.glob("*.template.json"):
        template = json.loads(file.read_text())
        found |= {f"output {name}": "output" for name in template["Outputs"]}
        for logical_id, resource in template["Resources"].items():
            if resource["Type"] in LASTING_TYPES:
                found[f"resource {logical_id}"] = resource["Type"]
            elif resource["Type"] == "AWS::ApiGatewayV2::Route":
                found[f"route {resource['Properties']['RouteKey']}"] = logical_id
    return found
