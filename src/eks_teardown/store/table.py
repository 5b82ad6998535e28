"""Small JSON documents in DynamoDB. A change is made whole or not at all, however many writers race."""

import json
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any, TypeVar

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import Aws, client_error, code_of
from eks_teardown.documents.serial import from_data, to_data
from eks_teardown.values.times import Clock

T = TypeVar("T")
R = TypeVar("R")

KEY, EXPIRY = "id", "expires"
_MOST_TRIES = 50  # each lost race is another writer's success


class Table:
    def __init__(self, aws: Aws, name: str, clock: Clock) -> None:
        self.aws, self.name, self.clock = aws, name, clock

    def get(self, key: str, shape: type[T]) -> T:
        """An item that is absent reads as `shape()`. A failed read raises."""
        return _document(self._item(key), shape)

    def scan(self) -> list[Any]:
        return self.aws.items("dynamodb", "scan", "Items", TableName=self.name, ConsistentRead=True)

    def all(self, prefix: str, shape: type[T], scanned: list[Any] | None = None) -> dict[str, T]:
        """Returns the items by what follows `prefix` in the key. One scan can serve several prefixes."""
        keyed = {item[KEY]["S"]: item for item in (self.scan() if scanned is None else scanned)}
        return {k.removeprefix(prefix): _document(v, shape) for k, v in keyed.items() if k.startswith(prefix)}

    def put(self, key: str, document: object) -> None:
        """Overwrites whatever is there, damaged or not. Never use it on an item that `change` is given."""
        item = {KEY: {"S": key}, "body": {"S": json.dumps(to_data(document))}}
        self.aws.call("dynamodb", "put_item", TableName=self.name, Item=item)

    def change(self, key: str, shape: type[T], edit: Callable[[T], R], keep: timedelta | None = None) -> R:
        """`edit` changes the document in place. It runs again after a lost race, or a lost reply."""
        tries = 0
        while True:
            item = self._item(key)
            document = _document(item, shape)
            before, answer = to_data(document), edit(document)
            try:
                if (after := to_data(document)) != before:
                    self._put(key, after, int(item["version"]["N"]) if item else 0, keep)
            except ClientError as error:
                tries += 1
                if code_of(error) != "ConditionalCheckFailedException" or tries == _MOST_TRIES:
                    raise
            else:
                return answer

    def _item(self, key: str) -> Mapping[str, Any] | None:
        call = {"TableName": self.name, "Key": {KEY: {"S": key}}, "ConsistentRead": True}
        item: Mapping[str, Any] | None = self.aws.client("dynamodb").get_item(**call).get("Item")
        return item

    def _put(self, key: str, data: object, version: int, keep: timedelta | None) -> None:
        item = {KEY: {"S": key}, "version": {"N": str(version + 1)}, "body": {"S": json.dumps(data)}}
        if keep:
            item[EXPIRY] = {"N": str(int((self.clock.now() + keep).timestamp()))}
        unchanged: dict[str, Any] = {"ConditionExpression": "attribute_not_exists(#v)"}
        if version:
            unchanged = {
                "ConditionExpression": "#v = :v",
                "ExpressionAttributeValues": {":v": {"N": str(version)}},
            }
        unchanged["ExpressionAttributeNames"] = {"#v": "version"}
        self.aws.call("dynamodb", "put_item", TableName=self.name, Item=item, **unchanged)


def _document(item: Mapping[str, Any] | None, shape: type[T]) -> T:
    try:
        return from_data(json.loads(item["body"]["S"]), shape) if item else shape()
    except (ValueError, LookupError, TypeError, ExceptionGroup):
        # As an item edited by hand may be. To every reader it is a read that failed.
        damage = f"The table's item {item and item[KEY]['S']} is damaged"
        raise client_error("GetItem", "DamagedItem", damage) from None
