"""Most tests skip botocore for speed. These hold that short cut to what botocore really does."""

from collections import Counter
from datetime import UTC, datetime

import pytest
from botocore.exceptions import ClientError, ConnectionClosedError

from eks_teardown.aws.calls import CLIENT_CONFIG
from eks_teardown.simulator import Simulator, Switches, worlds
from eks_teardown.simulator.worlds import everything
from tests.harness import Product

START = datetime(2026, 3, 1, tzinfo=UTC)


def calls_of(build, botocore):
    with Simulator(Switches(short_pages=True), start=START) as sim:
        worlds.nightly(sim, "aws-test-other-eks")
        build(sim)
        sim.limit_pages(7)
        sim.durations.shorten(5)
        product = Product(
            sim, botocore=botocore, settle="20s", delete_stacks=True, lift_termination_protection=True
        )
        assert product.run().outcome == "clean"
        # Neighbours are read side by side, so order is not compared, nor the tokens that follow it.
        return Counter(
            (c.time, c.region, c.operation, str(sorted(_without_tokens(c.params).items())), c.error_code)
            for c in sim.calls
        )


def _without_tokens(params):
    return {
        key: value
        for key, value in params.items()
        if key.lower() not in ("nexttoken", "marker", "paginationtoken")
    }


@pytest.mark.parametrize("build", [everything, worlds.eksctl])
def test_a_teardown_makes_the_same_calls_with_and_without_botocore(build):
    assert calls_of(build, botocore=False) == calls_of(build, botocore=True)


@pytest.mark.parametrize("kind", ["deny", "throttle", "error500", "lose_reply"])
@pytest.mark.parametrize(
    ("service", "method"),
    [("eks", "list_clusters"), ("ec2", "describe_vpcs"), ("iam", "list_policies"), ("kms", "list_aliases")],
)
def test_a_fault_is_retried_and_raised_in_the_same_way(sim, service, method, kind):
    def meet(session):
        before = len(sim.calls)
        with pytest.raises((ClientError, ConnectionClosedError)) as caught:
            getattr(session.client(service, config=CLIENT_CONFIG), method)()
        reply = getattr(caught.value, "response", None) or {}
        retries = reply.get("ResponseMetadata", {}).get("RetryAttempts")
        return len(sim.calls) - before, reply.get("Error"), retries

    sim.faults.add(kind=kind)
    assert meet(sim.direct_session()) == meet(sim.session())


def test_a_policy_is_decoded_in_the_same_way(sim):
    worlds.nightly(sim, nodegroups=False)

    def roles(session):
        return session.client("iam").get_account_authorization_details(Filter=["Role"])["RoleDetailList"]

    assert roles(sim.direct_session()) == roles(sim.session())


def test_the_short_cuts_to_moto_answer_as_moto_does(sim):
    def dealings(session, name):
        s3, table = session.client("s3"), session.client("dynamodb")
        key, item = {"Bucket": "bucket", "Key": name}, {"id": {"S": name}, "n": {"N": "1"}}
        once = {"TableName": "table", "Item": item, "ConditionExpression": "attribute_not_exists(id)"}
        read = {"TableName": "table", "Key": {"id": item["id"]}}
        for call in (
            lambda: s3.get_object(**key),
            lambda: bool(s3.put_object(**key, Body=b"text", ContentType="text/html")),
            lambda: s3.get_object(**key)["Body"].read(),
            lambda: s3.head_object(**key)["ContentType"],
            lambda: s3.put_object(Bucket="missing", Key=name, Body=b""),
            lambda: "Item" in table.get_item(**read),
            lambda: bool(table.put_item(**once)),
            lambda: table.put_item(**once),
            lambda: table.get_item(**read)["Item"] == item,
            lambda: table.get_item(**read | {"TableName": "missing"}),
            lambda: session.client("sns").publish(
                TopicArn=f"arn:aws:sns:us-east-1:{sim.account}:no", Message="a"
            ),
            lambda: session.client("events").put_events(Entries=[{"Source": "a"}])["FailedEntryCount"],
        ):
            try:
                yield call()
            except ClientError as error:
                yield error.response["Error"]["Code"]

    sim.client("s3").create_bucket(Bucket="bucket")
    sim.client("dynamodb").create_table(
        TableName="table",
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    assert list(dealings(sim.direct_session(), "one")) == list(dealings(sim.session(), "other"))
