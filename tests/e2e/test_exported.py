"""Real Terraform deploys what `export` wrote, to an account that CDK has never bootstrapped."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

import pytest

from eks_teardown.simulator import Simulator
from eks_teardown.store.table import KEY
from tests.e2e.ministack import Ministack
from tests.e2e.terraform import Terraform
from tests.e2e.test_deployed import BYSTANDER, Deployed, deliver, leak

pytestmark = pytest.mark.e2e
CLUSTER = "aws-test-dev-eks"
CONFIG = 'mode = "{}"\nregions = ["us-east-1"]\nclusters = ["aws-test-*"]\ngrace = "1s"\nsettle = "1s"\n'
ROW = {KEY: {"S": "ours"}}


def test_an_export_is_deployed_updated_in_place_clears_the_incident_and_is_destroyed(tmp_path):
    with Simulator(start=datetime.now(UTC) - timedelta(hours=1)) as sim:
        things_of = leak(sim, {BYSTANDER: "1", CLUSTER: "2"})
        with (
            sim.serve(real_time=True) as url,
            Ministack(tmp_path).running(url) as aws,
            proxy_to(aws) as proxy,
        ):
            export(aws, "observe", "first")
            terraform = Terraform(tmp_path / "stack", aws.url, root=tmp_path / "first", caller="testing")
            terraform.env["HTTP_PROXY"] = proxy
            first = apply(terraform)
            assert [one["StackName"] for one in stacks(aws)] == ["eks-teardown"]
            aws.client("dynamodb").put_item(TableName=first["TableName"], Item=ROW)
            aws.client("s3").put_object(Bucket=first["BucketName"], Key="reports/old.json", Body=b"{}")

            state = terraform.state_file.read_bytes()
            export(aws, "finish", "stack")
            assert terraform.state_file.read_bytes() == state
            stale = doctor(aws)["configuration"]
            assert stale["status"] == "failed" and "terraform apply" in stale["fix"] and not stale["command"]

            second = apply(terraform)
            assert (first["Mode"], second["Mode"]) == ("observe", "finish")
            assert (second["BucketName"], second["TableName"]) == (first["BucketName"], first["TableName"])
            assert aws.client("dynamodb").get_item(TableName=second["TableName"], Key=ROW)["Item"] == ROW
            terraform.succeed("plan", "-detailed-exitcode")
            checks = doctor(aws)
            assert {checks[name]["status"] for name in ("stack", "version", "configuration")} == {"ok"}

            # The first bundle only observed, so this shows that the second is the one that runs.
            deployed = Deployed(sim, aws, second, things_of)
            deliver(deployed, sim.refused_deletes[0])
            deployed.assert_cleared(CLUSTER, "refused-delete")

            terraform.succeed("destroy")
            assert stacks(aws) == aws.client("lambda").list_functions()["Functions"] == []
            assert [one["Name"] for one in aws.client("s3").list_buckets()["Buckets"]] == [
                first["BucketName"]
            ]
            aws.client("s3").head_object(Bucket=first["BucketName"], Key="reports/old.json")


@contextmanager
def proxy_to(aws):
    """The provider reaches S3 Control only through a proxy, and ministack cannot read a proxy's requests."""

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self):
            with closing(HTTPConnection("127.0.0.1", aws.port)) as connection:
                headers = dict(self.headers) | {"Host": f"127.0.0.1:{aws.port}"}
                connection.request("GET", urlsplit(self.path).path, headers=headers)
                reply = connection.getresponse()
                self.send_response(reply.status)
                self.end_headers()
                self.wfile.write(reply.read())

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def command(aws, *words):
    return subprocess.run(
        [sys.executable, "-m", "eks_teardown.cli", *words],
        cwd=aws.folder,
        env=aws.environment | {"PYTHONPATH": os.environ.get("PYTHONPATH", "")},
        capture_output=True,
        text=True,
    )


def export(aws, mode, folder):
    (aws.folder / "teardown.toml").write_text(CONFIG.format(mode))
    result = command(aws, "export", folder)
    assert result.returncode == 0, result.stderr


def doctor(aws):
    return {check["name"]: check for check in json.loads(command(aws, "doctor", "--json").stdout)["checks"]}


def apply(terraform):
    terraform.succeed("apply")
    return json.loads(terraform.succeed("output", "-json", "stacks"))["us-east-1"]


def stacks(aws):
    listed = aws.client("cloudformation").describe_stacks()["Stacks"]
    return [one for one in listed if one["StackStatus"] != "DELETE_COMPLETE"]
