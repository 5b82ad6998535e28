"""The table's items, as 5857b28 wrote them to DynamoDB. Never edit or remake table-1.json."""

import json
from pathlib import Path

import pytest

from eks_teardown.documents.serial import to_data
from eks_teardown.store.items import CAP, CLUSTER_PREFIX, PAUSE, Cap, ClusterItem, Pause
from eks_teardown.store.table import KEY, Table
from tests.harness import NAME, Product
from tests.stored.test_inventory import holds_all_of

ITEMS = json.loads(Path(__file__).with_name("table-1.json").read_bytes())
BODIES = {item["id"]["S"]: json.loads(item["body"]["S"]) for item in ITEMS}


@pytest.fixture
def table(sim):
    dynamodb = sim.client("dynamodb")
    dynamodb.create_table(
        TableName="stored",
        KeySchema=[{"AttributeName": KEY, "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": KEY, "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    for item in ITEMS:
        dynamodb.put_item(TableName="stored", Item=item)
    return Table(Product(sim).aws, "stored", sim.clock)


@pytest.mark.parametrize(("key", "shape"), [(PAUSE, Pause), (CAP, Cap), (CLUSTER_PREFIX + NAME, ClusterItem)])
def test_an_item_opens_whole(table, key, shape):
    assert holds_all_of(BODIES[key], to_data(table.get(key, shape)))


def test_a_change_to_an_item_keeps_the_rest_of_it(table):
    table.change(CLUSTER_PREFIX + NAME, ClusterItem, lambda item: setattr(item, "tries", 9))
    assert holds_all_of(
        BODIES[CLUSTER_PREFIX + NAME] | {"tries": 9}, to_data(table.all(CLUSTER_PREFIX, ClusterItem)[NAME])
    )
