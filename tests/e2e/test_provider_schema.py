"""Every type and attribute that we read from a state or a plan is one that the real provider has."""

import json
import subprocess
from pathlib import Path

import pytest

from eks_teardown.resources.registry import terraform_types

pytestmark = pytest.mark.e2e


def wrong_in(schemas):
    for name, (_, one) in terraform_types().items():
        if name not in schemas:
            yield name
            continue
        block = schemas[name]["block"]
        known = {*block["attributes"], *block.get("block_types", ()), ""}
        scope = one.plan_scope.attribute if one.plan_scope else ""
        read = (one.named_by or "", one.unique_id, one.plan_name, one.plan_overwrites, one.protection, scope)
        paths = (*read, *one.plan_settings, *one.attributes, *one.dns)  # an option may be absent
        yield from (f"{name}.{path}" for path in paths if path.partition(".")[0] not in known)


def test_the_provider_has_each(night):
    terraform = night(root=Path(__file__).with_name("planned"))
    words = [terraform.program, "providers", "schema", "-json"]
    printed = subprocess.check_output(words, cwd=terraform.folder, env=terraform.env)
    (provider,) = json.loads(printed)["provider_schemas"].values()

    assert list(wrong_in(provider["resource_schemas"])) == []
