"""A Terraform root: its state, and its configuration on disk."""

import json
from dataclasses import dataclass
from types import SimpleNamespace

from eks_teardown.simulator.deleting import is_deleted
from tests.terraform import states

MODULE = "module.eks"
MODULE_FOLDER = ".terraform/modules/eks"
MODULE_SOURCE = "terraform-aws-modules/eks/aws"
HEAD = f"""variable "run_id" {{}}

provider "aws" {{}}

provider "helm" {{}}

module "eks" {{
  source = "{MODULE_SOURCE}"
}}
"""


@dataclass(eq=False)
class Instance:
    thing: object  # None for what lives in Kubernetes
    module: str
    type: str
    name: str
    attributes: dict
    is_protected: bool = False

    @property
    def address(self):
        return f"{self.module}.{self.type}.{self.name}".removeprefix(".")

    @property
    def provider_name(self):
        return self.type.partition("_")[0]

    @property
    def provider(self):
        return f"registry.terraform.io/hashicorp/{self.provider_name}"

    @property
    def file(self):
        return f"{MODULE_FOLDER}/main.tf" if self.module else "main.tf"


class Root:
    """One apply of the root. Its state changes only when Terraform destroys, and so can fall behind."""

    def __init__(self, runs, protects=()):
        """`protects` is empty, or a kind and where its block is: "root" or "module"."""
        self.runs, self.instances, self._protects = tuple(runs), [], protects
        self._blocks = []
        self.apply()

    def apply(self):
        known = {one.thing for one in self._blocks}
        made = (thing for run in self.runs for thing in run.state if not is_deleted(thing))
        for thing in (thing for thing in made if thing not in known):
            resource = self._read(thing)
            is_protected = self._protects[:1] == (thing.kind,) and not self.protected
            module = "" if is_protected and self._protects[1] == "root" else MODULE
            name, attributes = f"r{len(self._blocks)}", resource["instances"][0]["attributes"]
            self._add(Instance(thing, module, resource["type"], name, attributes, is_protected))

    def add_a_chart(self):
        if all(one.thing for one in self._blocks):
            attributes = {"id": "app", "name": "app", "namespace": "default"}
            self._add(Instance(None, "", "helm_release", "app", attributes))

    @property
    def things(self):
        return tuple(one.thing for one in self.instances if one.thing)

    @property
    def protected(self):
        return [one for one in self.instances if one.is_protected]

    def refreshed(self):
        """The instances as AWS has them now. It finds a cluster by its name, whoever made it."""
        found = []
        for one in self.instances:
            thing = one.thing
            if thing and thing.kind == "eks:cluster":
                thing = self.runs[0].aws.find(thing.kind, thing.id) or thing
            if not thing:
                found.append(one)
            elif not is_deleted(thing):
                attributes = self._read(thing)["instances"][0]["attributes"]
                found.append(Instance(**vars(one) | {"thing": thing, "attributes": attributes}))
        return found

    def state(self):
        resources = [
            {
                **({"module": one.module} if one.module else {}),
                "mode": "managed",
                "type": one.type,
                "name": one.name,
                "provider": f'provider["{one.provider}"]',
                "instances": [{"schema_version": 0, "attributes": one.attributes}],
            }
            for one in self.instances
        ]
        return json.dumps(json.loads(states.as_json(resources)), indent=2) + "\n"

    def check_out(self, folder):
        """Writes the files that a checkout has after `terraform init`."""
        (folder / MODULE_FOLDER).mkdir(parents=True)
        texts = {"main.tf": HEAD, f"{MODULE_FOLDER}/main.tf": ""}
        for one in self._blocks:
            texts[one.file] += _block(one)
        modules = [
            {"Key": "", "Source": "", "Dir": "."},
            {"Key": "eks", "Source": f"registry.terraform.io/{MODULE_SOURCE}", "Dir": MODULE_FOLDER},
        ]
        texts[".terraform/modules/modules.json"] = json.dumps({"Modules": modules})
        for name, text in texts.items():
            (folder / name).write_text(text)

    def _add(self, instance):
        self.instances.append(instance)
        self._blocks.append(instance)

    def _read(self, thing):
        [resource] = states.resources_of(SimpleNamespace(sim=self.runs[0].sim, state=[thing]))
        return json.loads(states.as_json([resource]))["resources"][0]


def _block(one):
    """A policy's block spells out the default, which protects nothing."""
    setting = "true" if one.is_protected else "false" if one.type == "aws_iam_policy" else ""
    lifecycle = f"  lifecycle {{\n    prevent_destroy = {setting}\n  }}\n" if setting else ""
    return f'\nresource "{one.type}" "{one.name}" {{\n{lifecycle}}}\n'
