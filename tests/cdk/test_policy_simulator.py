"""The simulator's SimulatePrincipalPolicy, against the offline evaluator, on the roles' real statements."""

import json

import pytest

from eks_teardown.config import parse_config
from eks_teardown.permissions.documents import document
from eks_teardown.permissions.functions import writes_of
from tests.cdk.evaluator import Ask, verdicts
from tests.cdk.synthesis import PLACE
from tests.harness import HOLD, MARK, NAME

pytestmark = pytest.mark.xdist_group("cdk")
CONFIG = """
mode = "finish"
clusters = ["aws-test-*"]
delete_data = ["buckets", "zones"]
bucket_names = ["aws-test-*"]
"""
WORDS = {"allowed": "Allowed", "implicitDeny": "ImplicitlyDenied", "explicitDeny": "ExplicitlyDenied"}


def test_it_decides_as_the_offline_evaluator_does(sim):
    policy, iam = document(writes_of("sweep", parse_config(CONFIG), PLACE)), sim.client("iam")
    role = iam.create_role(RoleName="sweep", AssumeRolePolicyDocument="{}")["Role"]["Arn"]
    iam.put_role_policy(RoleName="sweep", PolicyName="fence", PolicyDocument=json.dumps(policy))
    ours, vpc = (MARK, NAME), PLACE.arn("ec2", "vpc/vpc-1")
    tag_sets = ((), (ours,), ((MARK, "production"),), (ours, (HOLD, "alice")), (ours, (HOLD, "2030-01-01")))
    asks = [
        *(Ask("sweep", "ec2:DeleteVpc", vpc, tags) for tags in tag_sets),
        Ask("sweep", "ec2:DeleteNetworkInterface", PLACE.arn("ec2", "network-interface/eni-1")),
        Ask("sweep", "eks:DeleteCluster", PLACE.arn("eks", f"cluster/{NAME}"), (ours,)),
        Ask("sweep", "s3:DeleteBucket", "arn:aws:s3:::aws-test-data"),
        Ask("sweep", "s3:DeleteBucket", "arn:aws:s3:::production"),
        Ask("sweep", "route53:ChangeResourceRecordSets", "arn:aws:route53:::hostedzone/Z1"),
    ]

    def simulated(ask):
        entries = [
            {"ContextKeyName": key, "ContextKeyValues": [value], "ContextKeyType": "string"}
            for key, value in ask.as_request()["context"].items()
        ]
        (result,) = iam.simulate_principal_policy(
            PolicySourceArn=role, ActionNames=[ask.action], ResourceArns=[ask.arn], ContextEntries=entries
        )["EvaluationResults"]
        return WORDS[result["EvalDecision"]]

    expected = verdicts(lambda _role: [policy], asks)
    assert {ask: simulated(ask) for ask in asks} == expected
    assert set(expected.values()) == set(WORDS.values())
