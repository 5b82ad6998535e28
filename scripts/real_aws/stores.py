"""What a root has beside its cluster: the smallest of each, all marked. The clean-up then deletes them."""

import json
import secrets

from eks_teardown.resources.kind import split_arn
from eks_teardown.resources.tag_index import tagged
from scripts.real_aws.stack import MARK, answer

# The kinds that we find only, or first, through the tag index, as their ARNs name them.
INDEXED = (
    "ecr:repository",
    "elasticache:subnetgroup",
    "elasticfilesystem:file-system",
    "events:rule",
    "rds:db",
    "rds:subgrp",
    "s3:",
    "secretsmanager:secret",
    "sqs:",
    "ssm:parameter",
)


def stores(stack):
    for step in (_queue, _rule, _bucket, _secret, _database, _the_rest):
        yield from step(stack)


def tag_index(stack):
    def listed():
        return {split_arn(arn)[0] for arn in tagged(stack.aws, MARK, stack.name)}

    stack.within(900, lambda: listed() >= set(INDEXED))
    found = listed()
    for arn_type in (*INDEXED, "iam:role"):
        yield f"the tag index lists {arn_type.rstrip(':')}", arn_type in found


def _queue(stack):
    sqs, queue = stack.aws.client("sqs"), {"QueueName": stack.name, "tags": {MARK: stack.name}}
    url = sqs.create_queue(**queue)["QueueUrl"]
    yield "creating a queue again, with the same tags", answer(sqs.create_queue, **queue)
    other_tags = {"tags": {MARK: stack.name, "run": "2"}}
    yield "creating a queue again, with other tags", answer(sqs.create_queue, **queue | other_tags)
    sqs.delete_queue(QueueUrl=url)
    yield "creating a queue just after its deletion", answer(sqs.create_queue, **queue)
    stack.until(lambda: answer(sqs.create_queue, **queue) == "accepted")


def _rule(stack):
    events = stack.aws.client("events")
    rule = {"Name": stack.name, "EventPattern": json.dumps({"source": [stack.name]})}
    arn = events.put_rule(**rule, Tags=stack.tags)["RuleArn"]
    events.put_rule(**rule, Tags=[*stack.tags, {"Key": "run", "Value": "2"}])
    tags = events.list_tags_for_resource(ResourceARN=arn)["Tags"]
    yield "a rule that is put again keeps its tags", tags == stack.tags


def _bucket(stack):
    s3, region, bucket = stack.aws.client("s3"), stack.aws.place.region, {"Bucket": stack.name}
    where = {} if region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": region}}
    s3.create_bucket(**bucket, **where)
    s3.put_bucket_tagging(**bucket, Tagging={"TagSet": stack.tags})
    s3.put_bucket_versioning(**bucket, VersioningConfiguration={"Status": "Enabled"})
    s3.put_object(**bucket, Key="object", Body=b"data")
    yield "deleting a bucket with an object", answer(s3.delete_bucket, **bucket)


def _secret(stack):
    client = stack.aws.client("secretsmanager")
    secret = {"Name": stack.name, "SecretString": "not-a-secret", "Tags": stack.tags}
    arn = client.create_secret(**secret)["ARN"]
    client.delete_secret(SecretId=arn, RecoveryWindowInDays=7)
    yield "creating a secret that is in its recovery window", answer(client.create_secret, **secret)
    client.restore_secret(SecretId=arn)


def _database(stack):
    rds, group = stack.aws.client("rds"), {"DBSubnetGroupName": stack.name}
    database = {"DBInstanceIdentifier": stack.name}
    rds.create_db_subnet_group(
        **group, DBSubnetGroupDescription=stack.name, SubnetIds=stack.subnets, Tags=stack.tags
    )
    rds.create_db_instance(
        **database,
        **group,
        DBInstanceClass="db.t4g.micro",
        Engine="postgres",
        AllocatedStorage=20,
        MasterUsername="nobody",
        MasterUserPassword=secrets.token_hex(16),
        BackupRetentionPeriod=0,
        PubliclyAccessible=False,
        Tags=stack.tags,
    )
    stack.until(
        lambda: rds.describe_db_instances(**database)["DBInstances"][0]["DBInstanceStatus"] == "available"
    )
    yield "deleting a DB subnet group in use", answer(rds.delete_db_subnet_group, **group)


def _the_rest(stack):
    name, tags = stack.name, stack.tags
    cache = {"CacheSubnetGroupName": name, "CacheSubnetGroupDescription": name, "SubnetIds": stack.subnets}
    for what, service, operation, params in (
        ("repository", "ecr", "create_repository", {"repositoryName": name, "tags": tags}),
        ("parameter", "ssm", "put_parameter", {"Name": name, "Value": "x", "Type": "String", "Tags": tags}),
        ("file system", "efs", "create_file_system", {"CreationToken": name, "Tags": tags}),
        ("cache subnet group", "elasticache", "create_cache_subnet_group", {**cache, "Tags": tags}),
    ):
        create = getattr(stack.aws.client(service), operation)
        create(**params)
        yield f"creating a {what} again", answer(create, **params)
