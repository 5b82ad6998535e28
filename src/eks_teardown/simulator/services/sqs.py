"""Queues. moto holds them and their messages; here are their names, tags and times."""

from typing import Any

from .. import moto_services
from ..cloud import ACCOUNT, Json, Region, Thing
from ..deleting import removes
from ..errors import AwsError
from .registry import amends, drop_tags

sqs = amends("sqs")
QUEUE = "sqs:queue"


def _url(queue: Thing) -> str:
    return f"https://sqs.{queue.region}.amazonaws.com/{ACCOUNT}/{queue.id}"


def name_in(params: Json) -> str:
    return str(params.get("QueueName") or params["QueueUrl"].rpartition("/")[2])


def _queue(aws: Region, params: Json) -> Thing:
    if queue := aws.find(QUEUE, name_in(params)):
        return queue
    raise AwsError("AWS.SimpleQueueService.NonExistentQueue", "The specified queue does not exist.")


def _contents(held: Any) -> Json:
    waiting = held.approximate_number_of_messages + held.approximate_number_of_messages_delayed
    return {
        "messages": waiting + held.approximate_number_of_messages_not_visible,
        "retention": held.message_retention_period,
        "key": held.kms_master_key_id,
    }


@sqs
def create_queue(aws: Region, params: Json) -> Json:
    name, tags = params["QueueName"], params.get("tags", {})
    queue, last = aws.find(QUEUE, name), aws.departed.get((QUEUE, name))
    if not queue and last and aws.seconds_since_gone(last) < aws.durations.queue_name_bar:
        message = "You must wait 60 seconds after deleting a queue before you can use its name again."
        raise AwsError("AWS.SimpleQueueService.QueueDeletedRecently", message)
    if queue and tags and tags != queue.tags:
        raise AwsError("QueueAlreadyExists", "A queue already exists with the same name and different tags")
    held = moto_services.backend("sqs", aws.name).create_queue(name, **params.get("Attributes", {}))
    if queue:
        aws.adopt(queue)
    else:
        held.created_timestamp = held.last_modified_timestamp = int(aws.now().timestamp())
        queue = aws.add(QUEUE, name, held.queue_arn, {"QueueName": name}, tags)
        queue.contents = lambda: _contents(held)
    return {"QueueUrl": _url(queue)}


@sqs
def get_queue_url(aws: Region, params: Json) -> Json:
    return {"QueueUrl": _url(_queue(aws, params))}


@sqs
def list_queues(aws: Region, params: Json) -> Json:
    urls = [_url(queue) for queue in aws.all(QUEUE) if queue.id.startswith(params.get("QueueNamePrefix", ""))]
    return {"QueueUrls": urls or None}


@sqs
def get_queue_attributes(aws: Region, params: Json) -> Json:
    name, wanted = _queue(aws, params).id, params.get("AttributeNames", [])
    found = moto_services.backend("sqs", aws.name).get_queue_attributes(name, wanted)
    return {"Attributes": {key: str(value) for key, value in found.items() if value is not None} or None}


@sqs
def set_queue_attributes(aws: Region, params: Json) -> None:
    moto_services.backend("sqs", aws.name).set_queue_attributes(_queue(aws, params).id, params["Attributes"])


@sqs
def list_dead_letter_source_queues(aws: Region, params: Json) -> Json:
    target, held = _queue(aws, params).arn, moto_services.backend("sqs", aws.name).queues
    policies = ((queue, held[queue.id].redrive_policy or {}) for queue in aws.all(QUEUE))
    return {"queueUrls": [_url(queue) for queue, its in policies if its.get("deadLetterTargetArn") == target]}


@sqs
def list_queue_tags(aws: Region, params: Json) -> Json:
    return {"Tags": _queue(aws, params).tags or None}


@amends("sqs", "tag_queue", "untag_queue")
def change_tags(aws: Region, params: Json) -> None:
    tags = _queue(aws, params).tags
    tags.update(params.get("Tags", {}))
    drop_tags(tags, params.get("TagKeys", []))


@sqs
def delete_queue(aws: Region, params: Json) -> None:
    queue = _queue(aws, params)
    moto_services.backend("sqs", aws.name).delete_queue(queue.id)
    aws.remove(queue)


@removes(QUEUE)
def _remove(client: Any, queue: Thing) -> None:
    client.delete_queue(QueueUrl=_url(queue))
