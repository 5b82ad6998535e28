"""What `export` writes, beside what `cdk deploy` would send for the same settings."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import pytest

from eks_teardown.cdk.bundle import Bundle
from eks_teardown.config import parse_config
from eks_teardown.export.synthesis import synthesized
from tests.cdk.synthesis import EVERYTHING_ON

pytestmark = pytest.mark.xdist_group("cdk")


@pytest.fixture(scope="module")
def exported():
    with synthesized(parse_config(EVERYTHING_ON)) as folder:
        yield folder


@pytest.fixture(scope="module")
def template(exported):
    return json.loads((exported / "template.json").read_text())


def test_it_names_no_account_region_partition_or_bootstrap(template):
    assert template.keys() == {"Description", "Metadata", "Parameters", "Resources", "Outputs"}
    assert template["Metadata"] == {"EksTeardown": {"Regions": ["us-east-1", "cn-north-1"]}}
    text = json.dumps(template | {"Metadata": {}})
    assert re.findall(r"\b\d{12}\b|us-east-1|cn-north-1|arn:aws|cdk|[Bb]ootstrap", text) == []


def test_it_is_the_stack_that_cdk_deploys(template, deployed):
    assert comparable(template) == comparable(deployed.template)
    assert template["Outputs"] == deployed.template["Outputs"] | {"Exported": {"Value": "true"}}
    assert kept(template) == kept(deployed.template)


def test_the_bundle_is_cdks_and_its_key_follows_the_settings(exported, template, deployed):
    key = template["Parameters"]["BundleKey"]
    assert key["AllowedValues"] == [key["Default"]]
    with ZipFile(exported / key["Default"]) as archive:
        files = {
            path.relative_to(deployed.bundle).as_posix()
            for path in deployed.bundle.rglob("*")
            if path.is_file()
        }
        assert set(archive.namelist()) == files
        assert archive.read("config.json") == (deployed.bundle / "config.json").read_bytes()
        assert {(one.external_attr >> 16, one.date_time[0]) for one in archive.infolist()} == {
            (0o100644, 1980)
        }
    config = parse_config(EVERYTHING_ON)
    assert Bundle(config).fingerprint[:16] in key["Default"]
    assert Bundle(replace(config, keep_logs=True)).fingerprint[:16] not in key["Default"]


def test_cfn_lint_passes_in_three_partitions(exported):
    # W3005: CDK writes a DependsOn that a reference already implies.
    command = [Path(sys.executable).with_name("cfn-lint"), "--ignore-checks", "W3005"]
    command += [
        "--template",
        exported / "template.json",
        "--regions",
        "us-east-1",
        "cn-north-1",
        "us-gov-west-1",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def kept(template):
    """The logical ids of what holds data."""
    kinds = ("AWS::DynamoDB::Table", "AWS::S3::Bucket", "AWS::SecretsManager::Secret")
    return {name for name, one in template["Resources"].items() if one["Type"] in kinds}


def comparable(template):
    """Leave out the code's place, the region, and the names that CDK makes of the stack's own id."""
    rows = []
    for one in template["Resources"].values():
        properties = {key: value for key, value in one.get("Properties", {}).items() if key != "Code"}
        text = json.dumps([one["Type"], one.get("DeletionPolicy"), properties])
        text = text.replace('", {"Ref": "AWS::Region"}, "', "us-east-1").replace(
            '{"Ref": "AWS::Region"}', '"us-east-1"'
        )
        rows.append(re.sub(r"(/aws/vendedlogs/\w+/eks-teardown-|AllowEventRule)\w+", r"\1", text))
    return sorted(rows)
