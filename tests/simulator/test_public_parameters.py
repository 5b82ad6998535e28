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
