"""One record, in the shape of AWS's public ones."""

import json
import uuid
from dataclasses import dataclass, field

from ..api_models import service_model
from ..calls import Call, Json
from ..cloud import copy
from ..identities import ACCOUNT, Identity
from . import elements
from .mentions import mentions

BOTO3 = "Boto3/1.40.0 md/Botocore#1.40.0 ua/2.1 os/linux lang/python#3.12 Botocore/1.40.0"
USER_AGENT = "APN/1.0 HashiCorp/1.0 Terraform/1.9.8 terraform-provider-aws/5.100.0 aws-sdk-go-v2/1.36.3"
_READ_ONLY = ("AssumeRole", "Decrypt", "Encrypt", "GenerateDataKey")
_SOURCES = {"memorydb": "memorydb", "ecr": "ecr", "ecr-public": "ecr-public", "s3control": "s3"}
# Lambda's event names end in the version of its API.
_LAMBDA_VERSIONS = {
    **dict.fromkeys(("CreateFunction", "DeleteFunction", "CreateAlias", "PublishVersion"), "20150331"),
    **dict.fromkeys(("CreateEventSourceMapping", "DeleteEventSourceMapping"), "20150331"),
    **dict.fromkeys(("AddPermission", "RemovePermission"), "20150331v2"),
    **dict.fromkeys(("UpdateFunctionCode", "UpdateFunctionConfiguration"), "20150331v2"),
    **dict.fromkeys(("TagResource", "UntagResource"), "20170331v2"),
}


@dataclass(eq=False, slots=True)
class Record:
    call: Call
    role: Json | None = None  # the caller's role as IAM listed it then, if it did
    provider: str | None = None  # the OIDC provider that the session came through
    text: str | None = None  # stands in for the whole of `CloudTrailEvent`
    luck: int = 0  # from 0 to 99: the higher, the sooner it is among those that history lacks
    _event: Json | None = field(default=None, init=False, repr=False)

    @property
    def name(self) -> str:
        operation = self.call.operation
        return operation + (_LAMBDA_VERSIONS.get(operation, "") if self.call.service == "lambda" else "")

    @property
    def source(self) -> str:
        service = self.call.service
        return f"{_SOURCES.get(service) or service_model(service).endpoint_prefix}.amazonaws.com"

    @property
    def read_only(self) -> bool:
        return not self.call.is_write or self.call.operation.startswith(_READ_ONLY)

    @property
    def _is_web_sign_in(self) -> bool:
        return self.call.operation == "AssumeRoleWithWebIdentity"

    @property
    def _subject(self) -> str:
        return str((self.call.reply or {}).get("SubjectFromWebIdentityToken", ""))

    @property
    def request_id(self) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, self.call.event_id))

    def values(self, attribute: str) -> list[str]:
        """What a lookup by this attribute finds the record under."""
        who = Identity(self.call.caller)
        match attribute:
            case "EventId":
                return [self.call.event_id]
            case "EventName":
                return [self.name]
            case "EventSource":
                return [self.source]
            case "ReadOnly":
                return [str(self.read_only).lower()]
            case "Username":
                return [self._subject] if self._is_web_sign_in else [] if who.is_service else [who.name]
            case "AccessKeyId":
                return [] if who.invoked_by or self._is_web_sign_in else [who.access_key]
            case "ResourceName":
                return list(mentions(self.call))
        return list(dict.fromkeys(mentions(self.call).values()))

    def as_event(self) -> Json:
        """As LookupEvents lists it. It is written only once, as a pipeline asks for it in every job."""
        self._event = self._event or self._written()
        event: Json = copy(self._event)
        return event

    def _written(self) -> Json:
        plain = ("EventId", "EventName", "ReadOnly", "AccessKeyId", "EventSource", "Username")
        return {
            **{attribute: value for attribute in plain for value in self.values(attribute)},
            "EventTime": self.call.time.replace(microsecond=0),
            "Resources": [
                {"ResourceType": type, "ResourceName": name} for name, type in mentions(self.call).items()
            ],
            "CloudTrailEvent": json.dumps(self.detail(), default=str) if self.text is None else self.text,
        }

    def detail(self) -> Json:
        call, by_aws = self.call, Identity(self.call.caller).invoked_by
        failure = {"errorCode": elements.error_code(call), "errorMessage": call.error_message}
        request_id = self.request_id
        is_silent = call.failed or (self.read_only and call.service != "sts")
        return {
            "eventVersion": "1.10",
            "userIdentity": self._identity(),
            "eventTime": f"{call.time:%Y-%m-%dT%H:%M:%SZ}",
            "eventSource": self.source,
            "eventName": self.name,
            "awsRegion": call.recorded_in,
            "sourceIPAddress": by_aws or "198.51.100.7",
            "userAgent": by_aws
            or (f"{BOTO3} {call.user_agent_extra}" if call.user_agent_extra else USER_AGENT),
            **(failure if call.failed else {}),
            "requestParameters": elements.request_parameters(call),
            "responseElements": None if is_silent else elements.response_elements(call, request_id),
            "requestID": request_id,
            "eventID": call.event_id,
            "readOnly": self.read_only,
            **self._resources(),
            "eventType": "AwsApiCall",
            "managementEvent": True,
            "recipientAccountId": ACCOUNT,
            "eventCategory": "Management",
        }

    def _resources(self) -> Json:
        """The record's own list, which STS and KMS fill and which is not the index."""
        call = self.call
        if call.service == "sts" and (arn := call.params.get("RoleArn")):
            return {"resources": [{"accountId": ACCOUNT, "type": "AWS::IAM::Role", "ARN": arn}]}
        if call.service == "kms" and self.read_only and (arn := (call.reply or {}).get("KeyId")):
            return {"resources": [{"accountId": ACCOUNT, "type": "AWS::KMS::Key", "ARN": arn}]}
        return {}

    def _identity(self) -> Json:
        who, role = Identity(self.call.caller), self.role or {}
        if self._is_web_sign_in:
            provider = (self.call.reply or {}).get("Provider", "")
            return {
                "type": "WebIdentityUser",
                "principalId": f"{provider}:sts.amazonaws.com:{self._subject}",
                "userName": self._subject,
                "identityProvider": provider,
            }
        if who.is_service:
            return {"type": "AWSService", "invokedBy": who.caller}
        user_id = who.user_id(role.get("RoleId"))
        known = {"principalId": user_id, "arn": who.arn, "accountId": ACCOUNT}
        known |= {"invokedBy": who.invoked_by} if who.invoked_by else {"accessKeyId": who.access_key}
        if who.is_user:
            return {"type": "IAMUser", **known, "userName": who.name}
        issuer = {"type": "Role", "principalId": user_id.partition(":")[0], "accountId": ACCOUNT}
        federation = {"federatedProvider": self.provider, "attributes": {}} if self.provider else {}
        began = f"{self.call.time:%Y-%m-%dT%H:00:00Z}"
        context = {
            "sessionIssuer": {**issuer, "arn": role.get("Arn", who.principal_arn), "userName": who.role},
            "webIdFederationData": federation,
            "attributes": {"creationDate": began, "mfaAuthenticated": "false"},
        }
        return {"type": "AssumedRole", **known, "sessionContext": context}
