"""Taking from one of CloudTrail's records the few fields that we use."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from functools import reduce
from operator import getitem
from typing import Any
from urllib.parse import unquote

from eks_teardown.evidence import OUR_USER_AGENT, Actor, ClusterRecord, Event
from eks_teardown.values.dns import fingerprint, record_id

Json = Mapping[str, Any]
_NAMING = (
    "name",
    "clusterName",
    "nodegroupName",
    "addonName",
    "resourceArn",
    "logGroupName",
    "roleArn",
    "dBInstanceIdentifier",
    "targetDBInstanceIdentifier",
    "dBClusterIdentifier",
)
# Where a record has the id of what it made: in the response, or else in the request.
_NEW_IDS: dict[str, tuple[str | int, ...]] = {
    "AllocateAddress": ("allocationId",),
    "CreateBucket": ("bucketName",),
    "CreateCacheParameterGroup": ("cacheParameterGroupName",),
    "CreateCacheSubnetGroup": ("cacheSubnetGroupName",),
    "CreateDBClusterParameterGroup": ("dBClusterParameterGroupName",),
    "CreateDBParameterGroup": ("dBParameterGroupName",),
    "CreateDBSubnetGroup": ("dBSubnetGroupName",),
    "CreateEventSourceMapping20150331": ("uUID",),
    "CreateFunction20150331": ("functionName",),
    "CreateKey": ("keyMetadata", "keyId"),
    "CreateLogGroup": ("logGroupName",),
    "CreateManagedPrefixList": ("prefixList", "prefixListId"),
    "CreatePolicy": ("policy", "arn"),
    "CreateQueue": ("queueName",),
    "CreateRepository": ("repositoryName",),
    "CreateRole": ("roleName",),
    "CreateSecret": ("arn",),
    "CreateSecurityGroup": ("groupId",),
    "CreateTable": ("tableName",),
    "CreateTopic": ("name",),
    "CreateTransitGatewayVpcAttachment": ("transitGatewayVpcAttachment", "transitGatewayAttachmentId"),
    "CreateUser": ("userName",),
    "PutCompositeAlarm": ("alarmName",),
    "PutMetricAlarm": ("alarmName",),
    "PutRule": ("ruleArn",),
    "RequestCertificate": ("certificateArn",),
    "RunInstances": ("instancesSet", "items", 0, "instanceId"),
    "Subscribe": ("subscriptionArn",),
}
_OF_A_SUBJECT = ("name", "id", "arn", "identifier", "cluster", "workgroup", "service", "taskdefinition")
_LONGEST = 2048  # an ARN


def event_in(record: Json, our_tags: Collection[str] = ()) -> Event | None:
    """Returns None if the record is malformed."""
    try:
        return _event(record, our_tags)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, OSError):
        return None


def subjects_in(record: Json) -> set[str]:
    """Returns all that the call names, as "SERVICE ID", by its name, its id or what ends its ARN."""
    service = _text(record.get("eventSource")).partition(".")[0]
    request = record.get("requestParameters")
    named = (one for key, one in request.items() if key.lower().endswith(_OF_A_SUBJECT)) if request else ()
    texts = [unquote(one) for one in named if isinstance(one, str)]
    texts += [
        re.split("[:/]", one.split(":", 5)[-1], maxsplit=1)[-1] for one in texts if one.startswith("arn:")
    ]
    if request and {"cluster", "service"} <= request.keys():  # ECS's id has both
        texts.append(f"{_text(request['cluster']).rpartition('/')[2]}/{_text(request['service'])}")
    return {f"{service} {text}" for text in texts}


def actor_named(arn: str) -> Actor:
    """Takes the ARN of a role, a user or a role's session."""
    head, is_a_session, rest = arn.partition(":assumed-role/")
    if not is_a_session:
        return Actor(arn)
    role, _, session = rest.partition("/")
    return Actor(f"{head.replace(':sts:', ':iam:')}:role/{role}", session)


def _event(record: Json, our_tags: Collection[str]) -> Event:
    request, response = record.get("requestParameters") or {}, record.get("responseElements") or {}
    name, service = _text(record["eventName"]), _text(record["eventSource"]).partition(".")[0]
    cluster = response.get("cluster") if service == "eks" else None
    named = [unquote(request[key]) for key in _NAMING if isinstance(request.get(key), str)]
    named += (one.get("ResourceName") for one in record.get("Resources") or ())
    named += (one.get("ARN") for one in record.get("resources") or ())
    tags = _tags_in(cluster or request)
    return Event(
        time=_time(record["eventTime"]),
        name=name,
        service=service,
        actor=_actor(record),
        about=_texts(*named),
        made=_new_id(name, service, {**request, **response}),
        tags={_text(key): _text(value) if key in our_tags else "" for key, value in tags.items()},
        error=_text(record.get("errorCode")),
        cluster=_cluster(cluster) if cluster else None,
        had_failed=bool(((response.get("nodegroup") or {}).get("health") or {}).get("issues")),
        key=_key(record["userIdentity"]),
        wrote=tuple(_records_written(request)),
        is_ours=OUR_USER_AGENT in _text(record.get("userAgent")).split(),
    )


def _key(identity: Json) -> str:
    """A service that calls for someone, as CloudFormation does, has keys of its own."""
    key = "" if identity.get("invokedBy") else _text(identity.get("accessKeyId"))
    return key and fingerprint(key)


def _records_written(request: Json) -> Iterator[str]:
    for change in (request.get("changeBatch") or {}).get("changes") or ():
        if change["action"] != "DELETE":
            one = change["resourceRecordSet"]
            parts = request["hostedZoneId"], one["name"], one["type"], one.get("setIdentifier", "")
            yield fingerprint(record_id(*parts))


def _actor(record: Json) -> Actor:
    identity = record["userIdentity"]
    context = identity.get("sessionContext") or {}
    federation = context.get("webIdFederationData") or {}
    provider = _text(identity.get("identityProvider") or federation.get("federatedProvider"))
    named = actor_named(_text(identity.get("arn")))
    is_abroad = identity.get("type") == "AWSAccount" and not identity.get("invokedBy")  # it then has no ARN
    return Actor(
        arn=named.arn or (f"account/{_text(identity.get('accountId'))}" if is_abroad else ""),
        session=named.session,
        service=_text(identity.get("invokedBy")),
        issuer=provider.rpartition(":oidc-provider/")[2],
        in_console=record.get("sessionCredentialFromConsole") == "true",
    )


def _new_id(operation: str, service: str, body: Any) -> str:
    """CreateVpc answers with `vpc.vpcId`, and most of EC2's creates likewise."""
    noun = operation.removeprefix("Create")
    key = noun[:1].lower() + noun[1:]
    usual = (key, f"{key}Id") if service == "ec2" and noun != operation else ()
    body = body.get(f"{operation}Response", body)  # EC2's newer calls are recorded as they travelled
    try:
        found = _text(reduce(getitem, _NEW_IDS.get(operation, usual), body))
    except (LookupError, TypeError):
        return ""
    if service == "secretsmanager":
        return found.rpartition(":")[2]
    return found.partition("/")[2] if service in ("events", "acm") else found


def _tags_in(body: Json) -> Json:
    of_ec2 = (body.get("tagSpecificationSet") or {}).get("items") or [{}]
    tags = body.get("tags") or of_ec2[0].get("tags") or {}
    return tags if isinstance(tags, dict) else {pair.get("key"): pair.get("value") for pair in tags}


def _cluster(item: Json) -> ClusterRecord:
    network = item.get("resourcesVpcConfig") or {}
    groups = (*(network.get("securityGroupIds") or ()), network.get("clusterSecurityGroupId"))
    issuer = ((item.get("identity") or {}).get("oidc") or {}).get("issuer")
    return ClusterRecord(
        created=_time(item["createdAt"]),
        vpc=_text(network.get("vpcId")),
        subnets=_texts(*(network.get("subnetIds") or ())),
        security_groups=_texts(*groups),
        roles=_texts(item.get("roleArn"), (item.get("computeConfig") or {}).get("nodeRoleArn")),
        keys=_texts(*(one["provider"]["keyArn"] for one in item.get("encryptionConfig") or ())),
        issuer=_text(issuer).removeprefix("https://"),
    )


def _time(value: Any) -> datetime:
    """EKS gives Unix seconds, and CloudTrail's own fields ISO 8601."""
    if not isinstance(value, str):
        return datetime.fromtimestamp(value, UTC)
    time = datetime.fromisoformat(value)
    return time.replace(tzinfo=time.tzinfo or UTC)


def _text(value: object) -> str:
    return value[:_LONGEST] if isinstance(value, str) else ""


def _texts(*values: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_text, values))))
