"""The run's buckets, queues and rules, and a root that has them all."""

import json
from collections.abc import Sequence

from botocore.exceptions import ClientError

from .. import moto_services
from ..errors import AwsError
from ..gateway import error_reply
from ..services import events, s3, sqs
from ..services.registry import tag_list
from ..simulator import DEFAULT_REGION, Simulator
from .apply import going_on
from .databases import database
from .network import dhcp_options
from .run import Run

FOUR_DAYS, KARPENTER_RETENTION = 345600, 300
KARPENTER_RULES = ("health", "spot", "rebalance", "state-change")
OTHER_ACCOUNT = "210987654321"


def bucket(
    run: Run,
    name: str | None = None,
    *,
    objects: int = 0,
    versioned: bool = False,
    encrypted: bool = False,
    locked: bool = False,
) -> str:
    """`objects` counts versions. In a versioned bucket with several, a delete marker hides the first."""
    name, client = name or f"{run.prefix}-data", run.client("s3")
    place = {"LocationConstraint": run.region} if run.region != s3.FIRST_REGION else None
    if run.aws.find(s3.BUCKET, name):
        # In its first region S3 would answer with success, so Terraform looks first.
        taken = AwsError("BucketAlreadyOwnedByYou", f"The bucket {name} already exists.", 409)
        raise ClientError(error_reply(taken), "CreateBucket")
    with run.owning():
        client.create_bucket(Bucket=name, CreateBucketConfiguration=place, ObjectLockEnabledForBucket=locked)
    client.put_bucket_tagging(Bucket=name, Tagging={"TagSet": tag_list(run.tags)})
    backend = moto_services.backend("s3", "aws")
    if versioned:
        backend.put_bucket_versioning(name, "Enabled")
    if encrypted:
        default = {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": run.key_arn}
        backend.put_bucket_encryption(name, {"Rule": {"ApplyServerSideEncryptionByDefault": default}})
    _fill(name, objects, locked=locked)
    if versioned and objects > 1:
        backend.delete_object(name, _key(0))
    return run.manage(s3.BUCKET, name)


def _key(number: int) -> str:
    return f"data/{number:07}"


def _fill(name: str, objects: int, *, locked: bool = False) -> None:
    backend, hold = moto_services.backend("s3", "aws"), "ON" if locked else None
    for number in range(objects):
        backend.put_object(name, _key(number), b"data", lock_legal_status=hold, disable_notification=True)


def foreign_bucket(sim: Simulator, name: str, *, objects: int = 0, tags: dict[str, str] | None = None) -> str:
    """Another account has taken the name, and lets us in. Only `ExpectedBucketOwner` tells."""
    s3.add_bucket(sim.cloud.region(DEFAULT_REGION), name, tags or {}, OTHER_ACCOUNT)
    _fill(name, objects)
    return name


def queue(
    run: Run,
    name: str | None = None,
    *,
    messages: int = 0,
    retention: int = FOUR_DAYS,
    encrypted: bool = False,
) -> str:
    name = name or f"{run.prefix}-interruptions"
    attributes = {
        "MessageRetentionPeriod": str(retention),
        "KmsMasterKeyId": run.key_arn if encrypted else None,
    }
    with run.owning():
        run.client("sqs").create_queue(QueueName=name, Attributes=attributes, tags=run.tags)
    for number in range(messages):
        moto_services.backend("sqs", run.region).send_message(name, f"message {number}")
    return run.manage(sqs.QUEUE, name)


def event_rule(
    run: Run, name: str | None = None, *, targets: Sequence[str] = (), managed_by: str | None = None
) -> str:
    """Each of `targets` is an ARN, or the name of a queue."""
    name, client = name or f"{run.prefix}-interruptions", run.client("events")
    with run.owning():
        client.put_rule(Name=name, EventPattern=json.dumps({"source": ["aws.ec2"]}), Tags=tag_list(run.tags))
    for number, target in enumerate(targets):
        arn = target if target.startswith("arn:") else run.aws.arn("sqs", target)
        client.put_targets(Rule=name, Targets=[{"Id": f"target-{number}", "Arn": arn}])
    if managed_by:
        events.held(run.thing(events.RULE, name)).managed_by = managed_by
    return run.manage(events.RULE, name)


def interruption_queue(run: Run, *, messages: int = 0) -> None:
    """Karpenter's queue and its rules. If the queue's name is taken, the rules are still written."""
    targets = []
    with going_on(run):
        targets.append(queue(run, retention=KARPENTER_RETENTION, messages=messages))
    for event in KARPENTER_RULES:
        event_rule(run, f"{run.prefix}-{event}", targets=targets)


def with_data(run: Run) -> Run:
    """What the incident's root has beside its cluster. If a name is taken, it makes the rest and raises."""
    known = len(run.collisions)
    dhcp_options(run)
    with going_on(run):
        database(run, protected=False, own_group=True, parameter_group=True, logs=("postgresql", "upgrade"))
    with going_on(run):
        bucket(run, objects=5, versioned=True)
    interruption_queue(run)
    if run.collisions[known:]:
        raise run.collisions[known]
    return run
