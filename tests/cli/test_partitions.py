from pathlib import Path

import pytest

from eks_teardown.simulator.worlds import nightly


def rewritten(value, old, new):
    if isinstance(value, dict):
        return {key: rewritten(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [rewritten(item, old, new) for item in value]
    return value.replace(old, new) if isinstance(value, str) else value


@pytest.mark.parametrize(("partition", "region"), [("aws-us-gov", "us-gov-west-1"), ("aws-cn", "cn-north-1")])
def test_a_leak_in_another_partition_is_scanned_and_cleared_by_its_arn(
    sim, cli, monkeypatch, partition, region
):
    run = nightly(sim, region=region)
    run.fail_nodegroup()
    run.destroy()
    answer, theirs, strays = sim.gateway.call, f"arn:{partition}:", []

    def call(caller, where, service, operation, params, *more):
        """The simulator knows one partition, so ARNs and regions are translated at its door."""
        if "arn:aws:" in str(params) or not where.startswith(region[:3]):
            strays.append((where, operation, params))
        reply = answer(caller, where, service, operation, rewritten(params, theirs, "arn:aws:"), *more)
        if operation == "DescribeRegions":
            return {"Regions": [{"RegionName": region}]}
        return rewritten(reply, "arn:aws:", theirs)

    monkeypatch.setattr(sim.gateway, "call", call)
    Path("teardown.toml").write_text(f'regions = ["{region}"]')
    assert [row["would"] for row in cli("scan", "--json").report["clusters"]] == ["unblock"]
    result = cli("run", f"{theirs}eks:{region}:{sim.account}:cluster/{run.name}", "--yes", "--json")
    assert (result.report["outcome"], run.left(), strays) == ("clean", set(), [])
    assert theirs in result.out and "arn:aws:" not in result.out
