"""Key pairs. One that instances were launched with can still be deleted."""

from ...cloud import Json, Region
from ...deleting import removed_by
from ...errors import AwsError
from ..registry import answers
from .filters import matching
from .kinds import Kind

ec2 = answers("ec2")
KEY_PAIR = Kind("key-pair", "key", "KeyPairId", ("InvalidKeyPair.NotFound",))
removed_by(KEY_PAIR.name, "delete_key_pair", "KeyPairId")


@answers("ec2", "import_key_pair", "create_key_pair")
def add_key_pair(aws: Region, params: Json) -> Json:
    name = params["KeyName"]
    if KEY_PAIR.all(aws, KeyName=name):
        raise AwsError("InvalidKeyPair.Duplicate", f"The keypair '{name}' already exists.")
    data = {"KeyName": name, "KeyFingerprint": aws.cloud.hex(32)}
    pair = KEY_PAIR.create(aws, params, data | {"KeyType": "rsa", "CreateTime": aws.now()})
    return data | {"KeyPairId": pair.id}


@ec2
def describe_key_pairs(aws: Region, params: Json) -> Json:
    pairs = KEY_PAIR.named(aws, "KeyName", params.get("KeyNames", []))
    pairs = pairs or KEY_PAIR.select(aws, params, params.get("KeyPairIds"))
    return {"KeyPairs": matching(map(KEY_PAIR.show, pairs), params)}


@ec2
def delete_key_pair(aws: Region, params: Json) -> Json:
    """A missing one is no error."""
    for pair in KEY_PAIR.all(aws):
        if params.get("KeyPairId") == pair.id or params.get("KeyName") == pair.data["KeyName"]:
            aws.remove(pair)
    return {"Return": True}
