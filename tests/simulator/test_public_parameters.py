import pytest
from botocore.exceptions import ClientError

NEWEST = "/aws/service/bottlerocket/aws-k8s-1.33/x86_64/latest/image_version"


def test_the_newest_node_image_is_published_beside_the_accounts_own_parameters(sim):
    ssm = sim.client("ssm")
    ssm.put_parameter(Name="/own", Value="ours", Type="String")

    assert ssm.get_parameter(Name=NEWEST)["Parameter"]["Value"].startswith("1.33.")
    assert ssm.get_parameter(Name="/own")["Parameter"]["Value"] == "ours"
    with pytest.raises(ClientError, match="ParameterNotFound"):
        ssm.get_parameter(Name="/absent")


@pytest.mark.parametrize(
    "name",
    [
        "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id",
        "/aws/service/bottlerocket/aws-k8s-1.33-nvidia/arm64/latest/image_id",
        "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64",
    ],
)
def test_a_public_image_has_one_id_in_each_region(sim, name):
    first, again, elsewhere = (
        sim.client("ssm", region).get_parameter(Name=name)["Parameter"]["Value"]
        for region in ("us-east-1", "us-east-1", "eu-west-1")
    )
    assert first.startswith("ami-")
    assert first == again != elsewhere
