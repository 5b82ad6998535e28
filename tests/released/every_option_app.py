"""Every option, in one synthesis. It takes two stacks, since Buildkite has either a bus or a route."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from aws_cdk import App

from eks_teardown.config_file import load_config

sys.path.insert(0, str(Path.cwd()))  # `stacks` is in the checkout, not in the package
from stacks.teardown_stack import TeardownStack

app, config = App(), load_config()
stack = TeardownStack(app, config, "us-east-1")
TeardownStack(app, replace(config, buildkite_bus=None), "us-west-2")
attributes = [name for name in vars(stack.node.find_child("Teardown")) if not name.startswith("_")]
Path(app.synth().directory, "attributes.json").write_text(json.dumps(attributes))
