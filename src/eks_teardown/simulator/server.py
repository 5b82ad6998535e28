"""The same cloud over HTTP on 127.0.0.1. moto's routers, parsers and serializers speak the protocols."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from xml.sax.saxutils import escape

from botocore.awsrequest import AWSPreparedRequest
from moto.core import cbor
from moto.core.parse import PROTOCOL_PARSERS
from moto.core.request import Request, determine_request_protocol
from moto.core.routing import get_service_router
from moto.core.serialize import get_serializer_class

from . import moto_services
from .calls import Call
from .errors import AwsError, ReplyLostError
from .gateway import Gateway
from .moto_services import HttpReply
from .services.registry import is_left_to_moto

SIGNATURE_SCOPE = re.compile(r"Credential=(\S+?)/\d{8}/([a-z0-9-]+)/([a-z0-9-]+)/")
SERVICE_NAMES = {"tagging": "resourcegroupstaggingapi", "elasticfilesystem": "efs", "states": "stepfunctions"}
SERVICE_NAMES |= {"monitoring": "cloudwatch", "elasticloadbalancing": "elbv2", "es": "opensearch"}
SERVICE_NAMES |= {"aps": "amp"}
# SDKs put the account's id before S3 Control's host name, so they reach us only with HTTP_PROXY set to us.
PROXIED_ORIGIN = re.compile(r"^http://[^/]+")
S3_CONTROL_PATH = "/v20180820/"
CLASSIC_ELB_VERSION = b"Version=2012-06-01"


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # Terraform opens ten connections at once, and the default is five


@contextmanager
def serving(gateway: Gateway, port: int) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        # One write for headers and body: sent apart, Go's SDK can drop the body and repeat the call.
        wbufsize = 1 << 16

        def handle_expect_100(self) -> bool:
            super().handle_expect_100()
            self.wfile.flush()
            return True

        def answer(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = PROXIED_ORIGIN.sub("", self.path)
            try:
                status, headers, reply = _answer(gateway, self.command, path, self.headers, body)
            except ReplyLostError:
                self.close_connection = True
                return
            self.send_response(status)
            headers = {name.lower(): value for name, value in headers.items()}
            if self.command != "HEAD":
                headers["content-length"] = str(len(reply))
            for name in headers.keys() - {"date", "server"}:
                self.send_header(name, headers[name])
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else reply)

        do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = do_PATCH = answer

        def date_time_string(self, timestamp: float | None = None) -> str:
            return gateway.cloud.clock.http_date()

        def log_message(self, format: str, *args: Any) -> None:
            """The gateway keeps the log."""

    with _Server(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _answer(gateway: Gateway, method: str, path: str, headers: Any, body: bytes) -> HttpReply:
    scope = SIGNATURE_SCOPE.search(headers.get("Authorization", ""))
    if scope is None:
        return 403, {}, b"Sign the request with any credentials. The access key names the caller.\n"
    caller, region, signing_name = scope.groups()
    service = SERVICE_NAMES.get(signing_name, signing_name)
    if service == "elbv2" and CLASSIC_ELB_VERSION in body:
        service = "elb"
    if service == "s3" and path.startswith(S3_CONTROL_PATH):
        service, signing_name = "s3control", "s3-control"
    # moto finds the service and region by host name. Nothing is sent there.
    host = f"{signing_name}.{region}.amazonaws.com"
    url, headers = f"https://{host}{path}", _with_host(headers, host)
    request = Request.from_primitives(method, url, headers, body)
    model, path_params = get_service_router(service).match(request)
    protocol = determine_request_protocol(model.service_model, request)

    def ask_moto(call: Call) -> HttpReply:
        reply = moto_services.send(AWSPreparedRequest(method, url, headers, body, False))
        call.error_code = str(reply[0]) if reply[0] >= 400 else None
        return reply

    try:
        if is_left_to_moto(service, model.name):
            path_params = {**path_params, "ExpectedBucketOwner": headers.get("x-amz-expected-bucket-owner")}
            answer: HttpReply = gateway.call(caller, region, service, model.name, path_params, ask_moto)
            return answer
        parts = {"method": method, "values": request.values, "headers": request.headers, "body": request.data}
        parser: Any = PROTOCOL_PARSERS[protocol](model)
        params = parser.parse({**parts, "url_path": request.path, "url_params": path_params})
        reply = get_serializer_class(service, protocol)(model).serialize(
            gateway.call(caller, region, service, model.name, params)
        )
    except AwsError as error:
        return _error(service, protocol, error)
    text: Any = reply["body"]
    return reply["status_code"], dict(reply["headers"]), text.encode() if isinstance(text, str) else text


def _with_host(headers: Any, host: str) -> Any:
    del headers["Host"]
    headers["Host"] = host
    return headers


def _error(service: str, protocol: str, error: AwsError) -> HttpReply:
    if "cbor" in protocol:
        headers = {"Content-Type": "application/cbor", "smithy-protocol": "rpc-v2-cbor"}
        return error.status, headers, cbor.dumps({"__type": error.code, "message": error.message})
    if "json" in protocol:
        body = json.dumps({"__type": error.code, "message": error.message})
        return (
            error.status,
            {"Content-Type": "application/json", "x-amzn-ErrorType": error.code},
            body.encode(),
        )
    body = f"<Error><Code>{error.code}</Code><Message>{escape(error.message)}</Message></Error>"
    envelopes = {"ec2": "<Response><Errors>{}</Errors></Response>", "s3": "{}"}
    envelope = envelopes.get(service, "<ErrorResponse>{}</ErrorResponse>")
    return error.status, {"Content-Type": "text/xml"}, envelope.format(body).encode()
