import json
from datetime import timedelta
from pathlib import Path

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.simulator.worlds import nightly
from eks_teardown.values.times import format_time

MARK, HOLD, EXPIRES = (f"eks-teardown:{key}" for key in ("cluster", "hold", "expires"))
NAME, HERE = "aws-test-dev-eks", ("--region", "us-east-1")
HOURS = 3600


@pytest.fixture
def scan(cli):
    def rows(*words, code=0):
        result = cli("scan", "--json", *words)
        assert result.code == code, result.out + result.err
        return {(row["name"], row["region"]): row for row in result.report["clusters"]}

    return rows


def lose_cluster(run):
    """The cluster goes, and all else stays."""
    for name in run.nodegroups:
        run.client("eks").delete_nodegroup(clusterName=run.name, nodegroupName=name)
    run.sim.clock.sleep(600)
    assert run.delete_cluster() is None
    run.sim.clock.sleep(900)


def test_with_no_configuration_and_no_region_it_reads_every_region_and_writes_nothing(sim, scan, leak):
    nightly(sim, "production", region="eu-west-1", tags={})
    rows = scan()
    assert {key: row["would"] for key, row in rows.items()} == {
        (NAME, "us-east-1"): "unblock",
        ("production", "eu-west-1"): "leave",
    }
    row = rows[NAME, "us-east-1"]
    (group,) = row["failed_nodegroups"]
    assert group["status"] == "CREATE_FAILED" and "NodeCreationFailure" in group["issues"][0]
    assert row["next_command"] == f"eks-teardown plan {NAME} --region us-east-1"
    assert "is not tagged with the mark" in rows["production", "eu-west-1"]["reason"]
    assert sim.writes() == []


def test_the_verdicts_are_the_policys(sim, scan):
    def create(name, **tags):
        return nightly(sim, name, tags={MARK: name, **tags}, nodegroups=False)

    create("ci-old"), create("other-old")
    create("ci-held", **{HOLD: "debugging"}), create("ci-long", **{EXPIRES: "2999-01-01"})
    nightly(sim, "ci-protected", cluster={"deletionProtection": True}, nodegroups=False)
    sim.clock.sleep(6 * HOURS)
    end = format_time(sim.clock.now() + timedelta(minutes=30))
    create("ci-young"), create("ci-expired", **{EXPIRES: end}), create("ci-typo", **{EXPIRES: "2001-01-01"})
    sim.clock.sleep(HOURS)
    Path("teardown.toml").write_text('regions = ["us-east-1"]\nclusters = ["ci-*"]')
    rows = {name: row for (name, _), row in scan().items()}
    for name, would, why in (
        ("ci-old", "finish", "older than max_runtime (6h)"),
        ("ci-expired", "finish", f"expired at {end}"),
        ("ci-typo", "wait", "not known to be over"),
        ("ci-young", "wait", "not known to be over"),
        ("ci-long", "wait", "not known to be over"),
        ("ci-held", "leave", "held by the tag"),
        ("ci-protected", "leave", "deletion protection"),
        ("other-old", "leave", "out of scope"),
    ):
        assert (rows[name]["would"], why in rows[name]["reason"]) == (would, True), rows[name]
    assert 7 * HOURS < rows["ci-old"]["age_seconds"] < 8 * HOURS


def test_it_lists_only_the_configured_regions(sim, scan, leak):
    Path("teardown.toml").write_text('regions = ["us-east-1"]')
    scan()
    assert {call.region for call in sim.calls if call.operation == "ListClusters"} == {"us-east-1"}


def test_unblock_mode_does_not_promise_a_finish(sim, scan):
    nightly(sim)
    sim.clock.sleep(7 * HOURS)
    Path("teardown.toml").write_text('mode = "unblock"\nclusters = ["aws-test-*"]')
    (row,) = scan(*HERE).values()
    assert row["would"] == "blocked" and 'mode is "unblock"' in row["reason"]


def test_the_cost_takes_in_the_network_and_the_nodes_but_not_a_look_alikes(sim, scan):
    nightly(sim, "ci-1", nodegroups=False), nightly(sim, "ci-10")
    rows = scan(*HERE)
    bare, with_nodes = (rows[name, "us-east-1"]["hourly_cost"] for name in ("ci-1", "ci-10"))
    assert bare == pytest.approx(0.10 + 0.045 + 0.005 + 2 * 0.01)  # cluster, NAT, address, endpoint
    assert with_nodes > bare + 3 * 0.04


def test_leftovers_with_no_cluster_are_what_a_plan_finds_marked(sim, cli, scan):
    lose_cluster(nightly(sim))
    assert scan(*HERE)[NAME, "us-east-1"]["would"] == "wait"
    sim.clock.sleep(7 * HOURS)
    (row,) = scan().values()
    planned = cli("plan", NAME, *HERE, "--json").report["resources"]
    marked = {(one["kind"], one["id"]) for one in planned if "the mark" in one["reason"]}
    assert (row["would"], row["status"]) == ("finish", None)
    assert {(one["kind"], one["id"]) for one in row["leftovers"]} >= marked > set()


def test_a_stale_hint_and_a_pending_key_are_no_leftovers_but_its_alias_is(sim, scan):
    sim.durations.stale_tag_hints = 24 * HOURS
    run = nightly(sim)
    kms = run.client("kms")
    assert run.destroy() is None
    assert scan(*HERE) == {}

    key = kms.create_key(Tags=[{"TagKey": MARK, "TagValue": "ci-2"}])["KeyMetadata"]["KeyId"]
    kms.create_alias(AliasName="alias/secrets", TargetKeyId=key)
    kms.schedule_key_deletion(KeyId=key)
    assert scan(*HERE)["ci-2", "us-east-1"]["leftovers"] == [{"kind": "kms:alias", "id": "alias/secrets"}]


def test_a_role_is_left_over_once_and_only_if_its_cluster_lives_in_no_region(sim, scan):
    run = nightly(sim, region="eu-west-1")
    assert scan(*HERE) == {}
    run.tags[MARK] = "ci-gone"
    run.create_role("ci-gone-node", {"Service": "ec2.amazonaws.com"})
    rows = scan(*HERE, "--region", "us-west-2")
    assert list(rows) == [("ci-gone", "global")]
    sim.faults.add("eks", "ListClusters", "deny", when=lambda call: call.region == "eu-west-1")
    assert scan(*HERE, code=1)[NAME, "global"]["would"] == "unknown"


def test_an_existing_tag_stands_in_for_the_mark(sim, scan):
    run = nightly(sim, tags={"Stack": "dev"})
    run.fail_nodegroup()
    assert scan(*HERE)[NAME, "us-east-1"]["would"] == "leave"
    (row,) = scan(*HERE, "--tag", "Stack=dev").values()
    assert row["would"] == "unblock" and row["next_command"].endswith("--tag Stack=dev")
    lose_cluster(run)
    assert list(scan(*HERE, "--tag", "Stack=dev")) == [("Stack=dev", "us-east-1")]


def test_a_region_that_cannot_be_read_is_named_and_the_others_are_shown(sim, cli, leak):
    sim.faults.add("eks", "ListClusters", "deny", when=lambda call: call.region == "eu-west-1")
    result = cli("scan", *HERE, "--region", "eu-west-1")
    assert result.code == 1 and NAME in result.out
    assert "incomplete" in result.out and "eu-west-1, the whole region: ListClusters" in result.out


# A role decides without these: history, who uses a resource, work on a cluster, and what has no tags.
ONLY_WARN = {
    *("LookupEvents", "GetKeyLastUsage", "ListPodIdentityAssociations"),
    *("DescribeLaunchTemplateVersions", "ListGrants", "ListSecrets", "ListFunctions"),
    *("ListUpdates", "ListAddons", "ListAccessEntries", "DescribeAccessEntry", "ListIdentityProviderConfigs"),
    *("DescribePullThroughCacheRules", "DescribeResourcePolicies", "ListHostedZones"),
}


def test_each_denied_call_is_named(sim, cli, leak):
    gone = nightly(sim, "ci-gone")
    worlds.load_balancer(gone)
    lose_cluster(gone)
    assert cli("scan", *HERE).code == 0
    made = {(c.service, c.operation) for c in sim.calls if c.caller == "product" and c.service != "sts"}
    assert len(made) > 30
    for service, operation in sorted(made):
        fault = sim.faults.add(service, operation, "deny")
        result = cli("scan", *HERE, "--json")
        remarks = [remark for row in result.report["clusters"] for remark in row["remarks"]]
        if operation in ONLY_WARN:
            assert operation in " ".join(remarks), operation
        else:
            assert result.code == 1 and operation in json.dumps(result.report["unread"]), operation
        sim.faults.remove(fault)


def test_a_cluster_whose_node_groups_cannot_be_read_gets_no_verdict(sim, scan, leak):
    sim.faults.add("eks", "ListNodegroups", "deny")
    assert scan(*HERE, code=1)[NAME, "us-east-1"]["would"] == "unknown"


def test_more_clusters_cost_only_their_own_reads(sim, scan):
    def other_calls():
        before = len(sim.calls)
        scan(*HERE)
        return [call.operation for call in sim.calls[before:] if call.service not in ("eks", "iam")]

    nightly(sim, "ci-0")
    few = other_calls()
    nightly(sim, "ci-1"), nightly(sim, "ci-2")
    assert sorted(other_calls()) == sorted(few)


def test_runs_that_are_over_share_their_reads_of_the_other_clusters(sim, scan):
    network = worlds.shared_network(sim)
    for name in ("ci-old-1", "ci-old-2"):
        nightly(sim, name, vpc=network, nodegroups=False)
    sim.clock.sleep(7 * HOURS)
    nightly(sim, "ci-young", vpc=network)
    before = len(sim.calls)

    assert [row["would"] for row in scan(*HERE).values()] == ["finish", "finish", "wait"]

    calls = [call for call in sim.calls[before:] if call.service in ("eks", "ec2", "iam")]
    assert len({(call.region, call.operation, str(call.params)) for call in calls}) == len(calls)
    about_young = [call for call in calls if "ci-young" in call.params.values()]
    assert len(about_young) == 5  # itself, its two node groups, their list, and its Fargate profiles


def test_a_users_text_stays_text(sim, cli):
    nightly(sim, tags={MARK: NAME, HOLD: "[red]\x1b[2J"}, nodegroups=False)
    tags = [{"Key": MARK, "Value": "x\x1b]0;$(boom)"}]
    sim.cloud.connect("ec2", "us-east-1", "ci").create_vpc(
        CidrBlock="10.9.0.0/16", TagSpecifications=[{"ResourceType": "vpc", "Tags": tags}]
    )
    out = cli("scan", *HERE).out
    assert "\x1b" not in out and r"[red]\x1b[2J" in out and r"x\x1b]0;$(boom)" in out


def test_a_wrong_region_is_bad_input_before_any_call(sim, cli):
    result = cli("scan", *HERE, "--region", "useast1")
    assert result.code == 2 and "--region" in result.err and sim.calls == []


def test_holds_unreadable_times_and_overdue_runs_are_named(sim, cli, scan):
    wishes = {
        "ci-held": {"EKS-Teardown/Hold": "false"},
        "ci-lapsed": {HOLD: format_time(sim.clock.now() + timedelta(hours=2))},
        "ci-typo": {EXPIRES: "4h"},
    }
    for name, tags in wishes.items():
        nightly(sim, name, tags={MARK: name, **tags}, nodegroups=False)
    sim.clock.sleep(7 * HOURS)
    nightly(sim, "ci-young", tags={MARK: "ci-young"}, nodegroups=False)

    rows = {name: row for (name, _), row in scan(*HERE).items()}

    for name, would, words in (
        ("ci-held", "leave", ("EKS-Teardown/Hold=false", "overdue")),
        ("ci-typo", "wait", ("never expires", "overdue")),
        ("ci-lapsed", "finish", ("lapsed",)),
    ):
        assert (rows[name]["would"], rows[name]["overdue"]) == (would, True)
        assert all(word in " ".join(rows[name]["remarks"]) for word in words), rows[name]
    assert (rows["ci-young"]["overdue"], rows["ci-young"]["remarks"]) == (False, [])
    assert "never expires" in cli("scan", *HERE).out


@pytest.mark.parametrize("region", ["us-east-1", "eu-west-1"])
def test_what_a_living_cluster_with_a_pasted_mark_may_own_is_not_up_for_deletion(sim, scan, region):
    nightly(sim, "production", region=region, prefix="production", tags={MARK: NAME})
    sim.clock.sleep(7 * HOURS)
    Path("teardown.toml").write_text('regions = ["us-east-1", "eu-west-1"]\nclusters = ["aws-test-*"]')

    rows = scan()

    assert rows["production", region]["would"] == "leave"
    assert rows[NAME, region]["would"] in ("leave", "blocked")
    assert "living cluster production" in " ".join(rows[NAME, region]["remarks"])


def test_what_a_cluster_in_another_region_made_here_is_not_up_for_deletion(sim, scan):
    run = nightly(sim, region="eu-west-1", tags={MARK: NAME})
    ec2 = sim.client("ec2")
    vpc = ec2.create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
    ec2.create_tags(
        Resources=[vpc], Tags=[{"Key": MARK, "Value": NAME}, {"Key": EXPIRES, "Value": soon(sim)}]
    )
    sim.clock.sleep(HOURS)
    both = (*HERE, "--region", "eu-west-1")
    assert scan(*both)[NAME, "us-east-1"]["would"] == "blocked"

    lose_cluster(run)
    assert scan(*both)[NAME, "us-east-1"]["would"] == "finish"


def soon(sim):
    return format_time(sim.clock.now() + timedelta(minutes=30))


def test_a_cluster_whose_mark_names_another_in_scope_counts_as_marked(sim, scan):
    nightly(sim, "aws-test-spoke", prefix="spoke", tags={MARK: NAME})
    sim.clock.sleep(7 * HOURS)
    Path("teardown.toml").write_text('clusters = ["aws-test-*"]')

    row = scan(*HERE)["aws-test-spoke", "us-east-1"]

    assert (row["marked"], row["would"]) == (True, "finish")


def test_a_log_group_that_eks_brought_back_is_listed_and_its_next_command_shows_it(sim, scan, cli):
    run, living = (nightly(sim, name, nodegroups=False) for name in (NAME, "aws-test-living"))
    run.destroy()
    sim.clock.sleep(7 * HOURS)
    assert run.aws.find("logs:log-group", run.log_group).tags == {}

    rows = scan(*HERE)

    row = rows[NAME, "us-east-1"]
    assert (row["would"], row["next_run_can_start"]) == ("finish", False)
    assert row["leftovers"] == [{"kind": "logs:log-group", "id": run.log_group}]
    assert cli(*row["next_command"].split()[1:], "--json").ids("would_delete") == [run.log_group]
    assert (rows[living.name, "us-east-1"]["leftovers"], sim.writes()) == ([], [])


def test_a_gone_clusters_log_group_that_someone_has_set_up_is_left(sim, scan):
    logs, name = sim.client("logs"), "/aws/eks/theirs/cluster"
    logs.create_log_group(logGroupName=name, tags={"team": "data"})
    sim.clock.sleep(7 * HOURS)

    assert scan(*HERE)["theirs", "us-east-1"]["would"] == "leave"
    Path("teardown.toml").write_text('clusters = ["aws-test-*"]')
    assert scan(*HERE) == {}
