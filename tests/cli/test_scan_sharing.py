from itertools import islice

import pytest
from botocore.exceptions import ClientError

from eks_teardown.aws.calls import Aws
from eks_teardown.scan.sharing import SharingAws
from eks_teardown.values.names import Place


@pytest.fixture
def aws(sim):
    for name in "abc":
        sim.client("logs").create_log_group(logGroupName=name)
    return Aws(sim.session(), Place("123456789012", "us-east-1", "aws"), clock=sim.clock)


def pages(aws):
    return aws.client("logs").get_paginator("describe_log_groups").paginate(limit=1)


def calls(sim):
    return sum(call.operation == "DescribeLogGroups" for call in sim.calls)


def test_each_page_is_fetched_once_for_each_region_and_only_when_it_is_reached(sim, aws):
    sharing = SharingAws(aws)
    assert (len(list(islice(pages(sharing), 1))), calls(sim)) == (1, 1)
    assert (len(list(pages(sharing))), len(list(pages(sharing))), calls(sim)) == (3, 3, 3)
    assert [page["logGroups"] for page in pages(sharing.in_region("eu-west-1"))] == [[]]


def test_other_commands_still_read_afresh(sim, aws):
    list(pages(SharingAws(aws)))
    sim.client("logs").delete_log_group(logGroupName="a")
    assert len(list(pages(aws))) == 2


def test_a_failed_listing_never_seems_complete_and_the_next_reader_tries_again(sim, aws):
    sharing = SharingAws(aws)
    one, other = pages(sharing), pages(sharing)
    next(iter(one))
    fault = sim.faults.add("logs", "DescribeLogGroups", "deny")
    for reader in (one, other):
        with pytest.raises(ClientError):
            list(reader)
    sim.faults.remove(fault)
    assert len(list(pages(sharing))) == 3
