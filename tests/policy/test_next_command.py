"""The command line that a report gives must ask for the same again."""

from dataclasses import replace

from eks_teardown.documents.request import Request
from eks_teardown.model import DataClass
from eks_teardown.policy.verdict.next_command import next_command
from tests.policy.scenes import NAME, PLACE, on, table

ASKED = Request(cluster=NAME, trigger=on("operator"))


@table(
    "asked, options, flags",
    {
        "the name and the region alone": (ASKED, {}, ""),
        "each tag": (replace(ASKED, tags={"A": "1", "B": "2"}), {}, " --tag A=1 --tag B=2"),
        "quoted for a shell": (replace(ASKED, tags={"Team": "a b"}), {}, " --tag 'Team=a b'"),
        "the state": (ASKED, {"state": "terraform.tfstate"}, " --state terraform.tfstate"),
        "the run": (ASKED, {"run": "100"}, " --run 100"),
        "the lesser power": (ASKED, {"unblock": True}, " --unblock"),
        "each class of data, once": (
            ASKED,
            {"delete_data": [DataClass.BUCKETS, DataClass.QUEUES, DataClass.BUCKETS]},
            " --delete-data buckets --delete-data queues",
        ),
    },
)
def test_the_command_keeps_what_was_asked(asked, options, flags):
    assert (
        next_command("run", asked, PLACE, **options) == f"eks-teardown run {NAME} --region us-east-1{flags}"
    )
