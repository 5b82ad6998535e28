"""DNS records in a shared zone, and the run's own zones, each beside what is someone else's."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.simulator.services.route53 import ZONE
from tests.brakes.stack import HOUR, Deployment
from tests.harness import HOLD, NAME, REGION, Product, ids_left, operations, rows, state_of, tags
from tests.terraform.conftest import terraform  # noqa: F401
from tests.terraform.states import SECRET, resource, saved

CHANGE, WEB = "ChangeResourceRecordSets", "web.example.com"
DAY = 24 * HOUR


@pytest.fixture
def platform(sim):
    sim.durations.shorten(5)
    sim.switches = sim.cloud.switches = replace(sim.switches, history_gaps="none")
    return worlds.shared_network(sim)


@pytest.fixture
def zone(platform):
    return worlds.hosted_zone(platform, "example.com", public=True)


@pytest.fixture
def run(sim, platform):
    return worlds.nightly(sim, tags=tags("1"), nodegroups=False)


@pytest.fixture
def product(sim, zone):
    return Product(sim, settle="10s", dns_zones=[zone])


def neighbour_of(sim, name="other-eks", **options):
    return worlds.nightly(sim, name, tags=tags("1", name), nodegroups=False, **options)


def records_in(sim, zone):
    return dict(sim.cloud.region(REGION).find(ZONE, zone).notes["records"])


def paste(sim, command):
    """Runs a report's `aws route53 change-resource-record-sets`."""
    words = shlex.split(command)
    words = words[words.index("route53") - 1 :]  # the endpoint's flag may come first
    assert words[2] == "change-resource-record-sets"
    flags = dict(zip(words[3::2], words[4::2], strict=True))
    batch = json.loads(flags["--change-batch"])
    sim.client("route53").change_resource_record_sets(
        HostedZoneId=flags["--hosted-zone-id"], ChangeBatch=batch
    )


def route53_calls(sim):
    return [call.operation for call in sim.calls if (call.caller, call.service) == ("product", "route53")]


@pytest.mark.parametrize("way", ["pipeline", "schedule"])
def test_external_dnss_records_go_with_their_balancer_beside_a_living_copys(sim, zone, run, pipeline, way):
    worlds.external_dns(run, zone, WEB, worlds.load_balancer(run))
    sim.clock.sleep(DAY)
    copy = neighbour_of(sim, f"{NAME}-2")
    worlds.external_dns(copy, zone, "my-web.example.com", worlds.load_balancer(copy))
    before = worlds.records_left(copy), state_of(sim, copy)

    if way == "pipeline":
        result = pipeline.run("check", NAME, "--clear", "--dns-zone", zone, "--json")
        assert (result.code, result.report["next_run_can_start"]) == (0, True)
    else:
        stack = Deployment(
            sim, {"mode": "finish", "regions": [REGION], "clusters": [NAME], "dns_zones": [zone]}
        )
        stack.run_on_schedule(HOUR / 2)
        stack.engine.run()
        assert stack.results[-1].report.outcome == "clean"

    assert (run.left(), worlds.records_left(run)) == (set(), set())
    assert (worlds.records_left(copy), state_of(sim, copy)) == before
    called = [call.operation for call in sim.calls if not call.backstage]
    assert called.index(CHANGE) < called.index("DeleteLoadBalancer")


def test_with_no_dns_zones_a_record_is_named_and_its_next_deletes_it(sim, zone, run, either_way):
    worlds.external_dns(run, zone, WEB, worlds.load_balancer(run))
    sim.clock.sleep(DAY)

    report = either_way.clear()

    assert (report.outcome.exit_code, report.next_run_can_start, run.left()) == (0, None, set())
    assert any(WEB in one and f"add {zone} to dns_zones" in one for one in report.warnings)
    assert CHANGE not in operations(sim)
    paste(sim, report.next_command)
    assert worlds.records_left(run) == set()


def test_the_next_of_a_plan_and_of_a_check_lists_the_zone(sim, zone, run, pipeline):
    worlds.alias_record(run, zone, WEB, worlds.load_balancer(run))
    commands = [pipeline.run(verb, NAME, "--json").report["next_command"] for verb in ("check", "plan")]

    assert all(f"--dns-zone {zone}" in one for one in commands)
    assert pipeline.run(*shlex.split(commands[1])[1:], "--yes").code == 0
    assert worlds.records_left(run) == set()


def test_every_sort_of_target_proves_a_record_and_goes_after_it(sim, zone, run, product):
    product.config["delete_data"] = ["databases", "caches", "search"]
    worlds.classic_load_balancer(run)
    worlds.database(run, protected=False)
    for add in (worlds.aurora, worlds.replication_group, worlds.search_domain):
        add(run)
    hosts = {
        "elb:loadbalancer": lambda data: data["DNSName"].upper() + ".",
        "rds:db": lambda data: data["Endpoint"]["Address"],
        "rds:cluster": lambda data: data["ReaderEndpoint"],
        "elasticache:replicationgroup": lambda data: data["NodeGroups"][0]["PrimaryEndpoint"]["Address"],
        "opensearch:domain": lambda data: data["Endpoints"]["vpc"],
        "eks:cluster": lambda data: data["endpoint"].removeprefix("https://"),
    }
    for number, (kind, host) in enumerate(hosts.items()):
        worlds.record_set(run, zone, f"h{number}.example.com", "CNAME", host(run.aws.all(kind)[-1].data))
    endpoint = run.aws.all("ec2:vpc-endpoint", VpcEndpointType="Interface")[-1].data["DnsEntries"][0][
        "DnsName"
    ]
    worlds.record_set(run, zone, "*.vpce.example.com", "CNAME", endpoint)
    worlds.record_set(run, zone, "example.com", "A", run.aws.all("ec2:elastic-ip")[-1].data["PublicIp"])
    sim.clock.sleep(HOUR)

    report = product.run()

    assert (report.outcome, report.next_run_can_start, worlds.records_left(run)) == ("clean", True, set())
    last = max(place for place, one in enumerate(operations(sim)) if one == CHANGE)
    assert operations(sim).count(CHANGE) == 8
    assert {"ReleaseAddress", "DeleteLoadBalancer"}.isdisjoint(operations(sim)[:last])
    assert operations(sim).index(CHANGE) < operations(sim).index("DeleteCluster")


def test_of_a_weighted_set_only_the_runs_goes_and_a_mixed_record_stays(sim, zone, run, product):
    ours, other = run.aws.all("ec2:elastic-ip")[-1].data["PublicIp"], neighbour_of(sim)
    for owner in (run, other):
        worlds.external_dns(owner, zone, WEB, worlds.load_balancer(owner), SetIdentifier=owner.name, Weight=1)
    worlds.record_set(other, zone, "both.example.com", "A", ours, "192.0.2.1")
    worlds.dns_record(other, zone, "allowed.example.com", ours)
    before = worlds.records_left(other)

    report = product.run()

    assert (worlds.records_left(run), worlds.records_left(other)) == (set(), before)
    assert "also points at" in rows(report, "kept")[f"{zone}/both.example.com/A"].reason
    assert (report.next_run_can_start, report.next_command) == (None, "")


@pytest.mark.parametrize(
    ("name", "owner", "forms"),
    [
        (WEB, "default", ("{}",)),
        (WEB, "default", ("a-{}", "aaaa-{}")),
        (WEB, "default", ("txt-{}", "txt-cname-{}")),
        (WEB, "default", ("_owner.{}", "_owner.a-{}")),
        (WEB, NAME, ("{}-txt", "cname-{}-txt")),
        (WEB, NAME, ("a.reg.{}", "aaaa.reg.{}")),
        ("*.apps.example.com", "default", ("{}", "cname-{}")),
        ("*.apps.example.com", NAME, ("any", "cname-any")),
    ],
)
def test_owner_records_go_in_each_form_and_look_alikes_stay(sim, zone, run, product, name, owner, forms):
    worlds.external_dns(run, zone, name, worlds.load_balancer(run), owner=owner, forms=forms)
    other = neighbour_of(sim)
    balancer = worlds.load_balancer(other)
    for alike in ("my-web.example.com", "web2.example.com", "web.eu.example.com", "shop.apps.example.com"):
        worlds.external_dns(other, zone, alike, balancer)
    for orphan in ("cname-old-web.example.com", "cname-old.apps.example.com"):
        worlds.dns_record(other, zone, orphan, "heritage=external-dns,external-dns/owner=default")
    before = worlds.records_left(other)

    assert product.run().outcome == "clean"
    assert (worlds.records_left(run), worlds.records_left(other)) == (set(), before)


def test_an_owner_record_stays_while_another_record_of_its_does(sim, platform, zone, run, product):
    worlds.external_dns(run, zone, WEB, worlds.load_balancer(run), forms=("{}", "a-{}", "aaaa-{}"))
    worlds.record_set(platform, zone, WEB, "AAAA", "2001:db8::1", Action="UPSERT")

    product.run()

    assert worlds.records_left(run) == {f"{WEB}. TXT", f"aaaa-{WEB}. TXT"}


@pytest.mark.parametrize("moment", ["after the plan", "after the last read"])
def test_a_record_that_is_repointed_before_its_delete_stays_with_its_owner_record(
    sim, zone, run, product, moment
):
    worlds.external_dns(run, zone, WEB, worlds.load_balancer(run), forms=("cname-{}",))
    other = neighbour_of(sim)
    theirs, done = worlds.load_balancer(other), []

    def repoint(call):
        is_due = (
            call.operation == CHANGE if moment == "after the last read" else "StartRecordName" in call.params
        )
        if call.caller == "product" and is_due and not done:
            done.extend(
                worlds.alias_record(other, zone, WEB, theirs, type, Action="UPSERT") for type in ("A", "AAAA")
            )

    sim.before_call(repoint)
    report = product.run()

    assert (report.outcome, run.left()) == ("clean", set())
    assert worlds.records_left(other) == {f"{WEB}. A", f"{WEB}. AAAA"}
    assert worlds.records_left(run) == {f"cname-{WEB}. TXT"}
    assert not [one for one in rows(report, "deleted") if WEB in one]


@pytest.mark.parametrize("why", ["held", "protected", "alive"])
def test_a_record_stays_while_its_target_does(sim, zone, run, product, why):
    balancer = worlds.load_balancer(run, protected=why == "protected")
    run.thing("elbv2:loadbalancer", balancer).tags.update({HOLD: "yes"} if why == "held" else {})
    worlds.external_dns(run, zone, WEB, balancer)

    product.on("schedule") if why == "alive" else product.run()

    assert len(worlds.records_left(run)) == 5


def test_a_record_that_was_refused_goes_later_by_the_inventory(sim, zone, run, product):
    worlds.external_dns(run, zone, WEB, worlds.load_balancer(run))
    denial = sim.faults.add("route53", CHANGE, "deny", caller="product")
    assert (product.run().outcome, run.left()) == ("blocked", set())

    sim.faults.remove(denial)
    assert (product.run().outcome, worlds.records_left(run)) == ("clean", set())


def test_a_listed_zone_that_cannot_be_read_keeps_what_its_records_may_point_at(sim, zone, run, product):
    balancer = worlds.load_balancer(run)
    worlds.alias_record(run, zone, WEB, balancer)
    sim.faults.add("route53", "ListResourceRecordSets", "deny")

    assert product.run().outcome == "blocked"
    assert balancer in ids_left(run)


def test_a_big_zone_is_cleared_under_route_53s_limits(sim, platform, zone, run):
    texts = [
        {"Name": f"n{n}.example.com", "Type": "TXT", "TTL": 1, "ResourceRecords": [{"Value": '"-"'}]}
        for n in range(900)
    ]
    changes = [{"Action": "CREATE", "ResourceRecordSet": one} for one in texts]
    platform.client("route53").change_resource_record_sets(
        HostedZoneId=zone, ChangeBatch={"Changes": changes}
    )
    before = records_in(sim, zone)
    worlds.external_dns(run, zone, WEB, worlds.load_balancer(run))
    sim.limit_rate("route53", 5)
    sim.faults.add("route53", CHANGE, code="PriorRequestNotComplete", times=7, caller="product")

    assert Product(sim, settle="10s", dns_zones=[zone]).run().outcome == "clean"
    assert records_in(sim, zone) == before


@pytest.mark.parametrize("sharer", [None, "here", "eu-west-1", "late", "unread"])
def test_a_validation_record_goes_only_if_no_other_certificate_needs_it(sim, zone, run, product, sharer):
    worlds.validation_record(run, zone, worlds.certificate(run, "ci"))
    sim.clock.sleep(HOUR)  # until history shows who wrote it
    acm = sim.client("acm", region="eu-west-1" if sharer == "eu-west-1" else REGION)

    def request():
        acm.request_certificate(DomainName="*.ci.example.com", KeyAlgorithm="EC_prime256v1")

    if sharer == "late":
        sim.before_call(lambda call: "StartRecordName" in call.params and request())
    if sharer in ("here", "eu-west-1"):
        request()
    if sharer == "unread":
        sim.faults.add("acm", "ListCertificates", "deny")

    report = product.run()

    assert (len(worlds.records_left(run)), run.left()) == (int(bool(sharer)), set())
    assert report.outcome == ("blocked" if sharer == "unread" else "clean")


JOB = "ci/GitHubActions"


def to_what_repeats(run, writer, zone):
    """A name for the database, and the record that validates each night's certificate."""
    worlds.database(run, protected=False)
    certificate = run.thing("acm:certificate", worlds.certificate(run, "ci")).data
    validation = certificate["DomainValidationOptions"][0]["ResourceRecord"]
    host = run.aws.all("rds:db")[-1].data["Endpoint"]["Address"]
    worlds.record_set(writer, zone, validation["Name"], "CNAME", validation["Value"])
    worlds.record_set(writer, zone, "db.example.com", "CNAME", host)
    return host


@pytest.mark.parametrize(
    ("creator", "writer", "denied", "left"),
    [
        (JOB, JOB, False, 0),
        (JOB, JOB, True, 2),
        (JOB, f"{JOB}#2", False, 2),
        (JOB, "AWSReservedSSO_Admin/dana", False, 2),
        ("user/deployer", "user/deployer", False, 2),
    ],
)
def test_a_record_whose_address_repeats_goes_only_if_the_runs_job_wrote_it(
    sim, zone, pipeline, creator, writer, denied, left
):
    run = worlds.nightly(sim, tags=tags("1"), nodegroups=False, caller=creator)
    author = worlds.Network(sim, REGION, {}, caller=writer)
    to_what_repeats(run, author, zone)
    sim.clock.sleep(HOUR)
    if denied:
        sim.faults.add("cloudtrail", kind="deny")

    result = pipeline.run("run", NAME, "--dns-zone", zone, "--delete-data", "databases", "--yes", "--json")

    assert (result.code, run.aws.all("acm:certificate"), len(worlds.records_left(author))) == (0, [], left)
    assert result.report["next_run_can_start"] is (None if left else True)
    assert sum("made once for every run" in one for one in result.report["warnings"]) == left


@pytest.mark.parametrize("proof", [None, "state", "owner record"])
def test_a_record_from_no_apply_needs_a_state_or_an_owner_record(sim, platform, zone, run, cli, proof):
    sim.clock.sleep(2 * HOUR)  # history speaks only for the hour of the apply
    host = to_what_repeats(run, platform, zone)
    if proof == "owner record":
        text = "heritage=external-dns,external-dns/owner=default"
        worlds.dns_record(platform, zone, "cname-db.example.com", text)
    state = saved(run, more=[in_state(zone, "db.example.com", "CNAME", host)] * (proof == "state"))
    Path("teardown.toml").write_text("final_snapshot = true")
    words = ("--dns-zone", zone, "--delete-data", "databases", "--settle", "10s", "--yes", "--json")

    result = cli("run", "--state", state, *words)

    left = worlds.records_left(platform)
    assert ("db.example.com. CNAME" in left, any(one.startswith("_") for one in left)) == (not proof, True)
    assert (result.code, result.report["next_run_can_start"]) == (0, True)


@pytest.mark.parametrize("writer", [JOB, f"{JOB}#2"])
def test_a_fresh_runner_doubts_a_dangling_record_only_if_the_runs_job_wrote_it(sim, zone, pipeline, writer):
    run = worlds.nightly(sim, tags=tags("1"), nodegroups=False, caller=JOB)
    author = worlds.Network(sim, REGION, {}, caller=writer)
    worlds.alias_record(author, zone, WEB, worlds.load_balancer(run))
    assert pipeline.run("run", NAME, "--yes").code == 0
    sim.clock.sleep(DAY)

    report = pipeline.clear()

    assert (report.outcome.exit_code, report.next_run_can_start) == (0, None if writer == JOB else True)
    if writer == JOB:
        paste(sim, report.next_command)
        assert (worlds.records_left(author), pipeline.clear().next_run_can_start) == (set(), True)


def test_a_delegation_to_a_reusable_set_of_name_servers_stays(sim, platform, zone, run, product):
    product.config["delete_data"] = ["zones"]
    own = worlds.hosted_zone(run, f"{NAME}.example.com", public=True, DelegationSetId="N1")
    worlds.delegation(platform, zone, own)
    before = records_in(sim, zone)

    assert "reusable" in rows(product.run(), "kept")[own].reason
    assert (ids_left(run), records_in(sim, zone)) == ({own}, before)


def in_state(zone, name, type, *values, **more):
    return resource(
        "aws_route53_record",
        id=f"{zone}_{name}_{type}",
        zone_id=zone,
        fqdn=name,
        type=type,
        records=list(values),
        **more,
    )


def test_a_state_proves_a_record_only_while_its_value_matches(sim, platform, zone, run, cli, state_home):
    worlds.dns_record(run, zone, "token.example.com", SECRET)
    worlds.record_set(platform, zone, "moved.example.com", "A", "192.0.2.2")
    more = [
        in_state(zone, "token.example.com", "TXT", SECRET),
        in_state(zone, "moved.example.com", "A", "192.0.2.1"),
    ]
    words = ("--settle", "10s", "--yes", "--json")

    first = cli("run", "--state", saved(run, more=more), *words)
    assert (first.code, len(worlds.records_left(run))) == (1, 1)
    assert f"--dns-zone {zone}" in first.report["next_command"]
    second = cli(*shlex.split(first.report["next_command"])[1:], *words)

    assert (second.code, second.report["next_run_can_start"], worlds.records_left(run)) == (1, False, set())
    assert "moved.example.com. A" in worlds.records_left(platform)
    stored = "".join(path.read_text() for path in Path(state_home).rglob("*.json"))
    assert stored
    assert SECRET not in first.out + first.err + second.out + second.err + stored


def test_a_states_record_that_was_repointed_stays_whatever_it_leads_to(sim, zone, run, cli):
    worlds.record_set(run, zone, WEB, "A", run.aws.all("ec2:elastic-ip")[-1].data["PublicIp"], "192.0.2.1")
    state = saved(run, more=[in_state(zone, WEB, "A", "192.0.2.1", allow_overwrite=True)])

    result = cli("run", "--state", state, "--dns-zone", zone, "--settle", "10s", "--yes", "--json")

    assert (result.code, run.left(), worlds.records_left(run)) == (0, set(), {f"{WEB}. A"})


def test_a_good_destroy_clears_a_record_whose_target_terraform_deleted(sim, zone, run, cli, terraform):  # noqa: F811
    worlds.record_set(run, zone, WEB, "A", run.aws.all("ec2:elastic-ip")[-1].data["PublicIp"])
    worlds.dns_record(run, zone, f"a-{WEB}", "heritage=external-dns,external-dns/owner=default")
    terraform.runs.append(run)
    terraform.more.append(in_state("ZOTHERACCOUNT", "far.example.net", "A", "192.0.2.1"))

    result = cli(
        "destroy", "--finish", "--dns-zone", zone, "--settle", "10s", "--json", "--", "-auto-approve"
    )

    assert (result.code, result.report["outcome"], worlds.records_left(run)) == (0, "clean", set())


@pytest.mark.parametrize(
    ("name", "owner", "is_named"),
    [
        (f"{NAME}.example.com", "default", True),
        (WEB, NAME, True),
        (WEB, "default", False),
        (f"{NAME}s.example.com", "x", False),
    ],
)
def test_a_dangling_record_that_is_named_after_the_cluster_is_a_doubt(
    sim, zone, pipeline, name, owner, is_named
):
    gone = neighbour_of(sim)
    balancer = worlds.load_balancer(gone)
    worlds.external_dns(gone, zone, name, balancer, owner=owner)
    assert pipeline.clear().next_run_can_start is True  # it leads to something that is not the run's
    gone.client("elbv2").delete_load_balancer(LoadBalancerArn=balancer)

    report = pipeline.clear()

    assert (report.outcome.exit_code, report.next_run_can_start) == (0, None if is_named else True)
    if is_named:
        paste(sim, report.next_command)
        assert (worlds.records_left(gone), pipeline.clear().next_run_can_start) == (set(), True)


@pytest.mark.parametrize(("zones", "denied", "calls"), [(0, False, 1), (12, False, 4), (12, True, 1)])
def test_a_good_night_makes_few_calls_and_needs_no_right(sim, platform, pipeline, zones, denied, calls):
    for number in range(zones):
        worlds.hosted_zone(platform, f"team-{number}.example.com", public=True)
    if denied:
        sim.faults.add("route53", kind="deny", caller="product")

    report = pipeline.clear()

    assert (report.outcome.exit_code, len(route53_calls(sim))) == (0, calls)
    assert (report.next_run_can_start, len(report.warnings)) == ((None, 1) if denied else (True, 0))


def test_a_search_that_is_denied_or_cut_short_is_a_warning(sim, platform, run):
    for number in range(12):
        worlds.hosted_zone(platform, f"team-{number}.example.com", public=True)
    assert any("in 10 of 12 zones" in one for one in Product(sim).plan().warnings)

    sim.faults.add("route53", kind="deny", caller="product")
    report = Product(sim, settle="10s").run()

    assert (report.outcome, len([one for one in report.warnings if "ListHostedZones" in one])) == ("clean", 1)


BAD_ZONES = {
    "ZMISSING1": "has no hosted zone ZMISSING1",
    "ZOTHERACCOUNT": "another account's",
    "example.com": "is a domain's name",
    "example.com.": "is a domain's name",
    "Z123456,Z234567": "not one hosted zone's id",
    "*": "not one hosted zone's id",
    "": "not one hosted zone's id",
}


@pytest.mark.parametrize("given", BAD_ZONES)
def test_a_bad_zone_is_bad_input_and_nothing_changes(sim, pipeline, given):
    worlds.nightly(sim).fail_nodegroup()
    sim.clock.sleep(DAY)
    commands = (("run", NAME, "--yes"), ("check", NAME, "--clear"), ("reap", "--clusters", NAME, "--yes"))
    results = [pipeline.run(*words, "--dns-zone", given) for words in commands]
    Path("teardown.toml").write_text(f'dns_zones = ["{given}"]')
    results += [pipeline.run(*words) for words in (*commands, ("check", NAME), ("plan", NAME))]

    for result in results:
        said = " ".join(result.err.split())
        assert (result.code, "dns_zones" in said, BAD_ZONES[given] in said) == (2, True, True), said
    assert sim.writes() == []


@pytest.mark.parametrize("given", ["ZMISSING1", "ZOTHERACCOUNT"])
def test_the_deployed_stack_changes_nothing_while_a_zone_is_bad(sim, given):
    run = worlds.nightly(sim)
    run.fail_nodegroup()
    sim.clock.sleep(DAY)
    before = state_of(sim, run)
    stack = Deployment(sim, {"mode": "finish", "regions": [REGION], "clusters": [NAME], "dns_zones": [given]})

    stack.run_on_schedule(HOUR / 2)
    stack.engine.run()

    report = stack.results[0].report
    assert (report.outcome, report.reason.startswith("dns_zones: "), state_of(sim, run)) == (
        "bad_input",
        True,
        before,
    )


@pytest.mark.parametrize("form", ["/hostedzone/{}", "arn:aws:route53:::hostedzone/{}", " {}\n"])
def test_an_id_may_be_given_as_aws_shows_it_and_iam_allows_only_deletes_there(cli, form):
    arn = f"arn:aws:eks:{REGION}:123456789012:cluster/{NAME}"
    policy = json.loads(cli("ci-policy", arn, "--finish", "--dns-zone", form.format("Z0123456789")).out)

    statements = (
        one for each in (policy if isinstance(policy, list) else [policy]) for one in each["Statement"]
    )
    (allowed,) = (
        one for one in statements if one["Effect"] == "Allow" and f"route53:{CHANGE}" in one["Action"]
    )
    assert allowed["Resource"] == ["arn:aws:route53:::hostedzone/Z0123456789"]
    assert allowed["Condition"] == {"ForAllValues:StringEquals": {f"route53:{CHANGE}Actions": ["DELETE"]}}


def test_an_empty_private_zone_goes_with_no_opt_in_and_one_with_a_record_stays(sim, run, either_way):
    worlds.hosted_zone(run, "empty.internal", records=0)
    full = worlds.hosted_zone(run, "full.internal", records=1)
    public = worlds.hosted_zone(run, f"{NAME}.example.com", records=0, public=True)
    sim.clock.sleep(DAY)

    either_way.clear()

    assert ids_left(run) == {full, public}
    assert CHANGE not in operations(sim)


def test_a_zone_whose_vpc_an_earlier_job_cleared_goes_with_a_later_opt_in(sim, run, pipeline):
    zone = worlds.hosted_zone(run)
    first = pipeline.run("run", NAME, "--yes", "--json")
    assert (first.code, ids_left(run)) == (1, {zone})
    sim.clock.sleep(HOUR)

    assert (pipeline.run(*shlex.split(first.report["next_command"])[1:], "--yes").code, run.left()) == (
        0,
        set(),
    )


def test_a_zone_that_fills_just_before_its_delete_is_not_emptied(sim, run):
    zone = worlds.hosted_zone(run, records=0)

    def fill(call):
        if call.operation == "DeleteHostedZone" and not worlds.records_left(run):
            worlds.dns_record(run, zone, "late.ci.internal")

    sim.before_call(fill)

    assert "counts as data" in rows(Product(sim, settle="10s").run(), "kept")[zone].reason
    assert (ids_left(run), len(worlds.records_left(run))) == ({zone}, 1)


def test_a_public_zone_goes_after_its_delegation(sim, zone, run, product):
    product.config["delete_data"] = ["zones"]
    before = records_in(sim, zone)
    own = worlds.hosted_zone(run, f"{NAME}.example.com", public=True)
    worlds.delegation(run, zone, own)

    assert (product.run().outcome, run.left(), records_in(sim, zone)) == ("clean", set(), before)
    assert [call.params.get("HostedZoneId") for call in sim.writes() if call.service == "route53"] == [
        zone,
        own,
        None,
    ]


@pytest.mark.parametrize(
    "case",
    [
        "no opt-in",
        "parent unlisted",
        "parent between",
        "other servers",
        "another name",
        "itself listed",
        "refused",
    ],
)
def test_a_public_zone_stays_whole_while_a_delegation_may_outlast_it(sim, platform, zone, run, product, case):
    name = {"parent between": f"{NAME}.eu", "another name": "ci"}.get(case, NAME)
    own = worlds.hosted_zone(run, f"{name}.example.com", public=True)
    product.config["delete_data"] = ["zones"] * (case != "no opt-in")
    product.config["dns_zones"] = {"parent unlisted": [], "itself listed": [zone, own]}.get(case, [zone])
    if case == "parent between":
        worlds.record_set(platform, zone, "eu.example.com", "NS", "ns.elsewhere.invalid")
    elif case == "other servers":
        servers = run.client("route53").get_hosted_zone(Id=own)["DelegationSet"]["NameServers"]
        worlds.record_set(run, zone, f"{name}.example.com", "NS", *servers, "ns.elsewhere.invalid")
    else:
        worlds.delegation(run, zone, own)
    if case == "refused":
        sim.faults.add("route53", CHANGE, "deny", when=lambda call: call.params["HostedZoneId"] == zone)
    before = records_in(sim, zone), records_in(sim, own)

    assert (product.run().outcome, ids_left(run)) == ("blocked", {own})
    assert (records_in(sim, zone), records_in(sim, own)) == before


def test_a_record_named_after_the_cluster_is_still_a_doubt_once_its_address_is_released(
    sim, zone, run, pipeline
):
    copy = neighbour_of(sim, f"{NAME}-2")
    for one in (run, copy):
        address = one.thing("ec2:elastic-ip", one.allocation_id).data["PublicIp"]
        worlds.record_set(one, zone, f"{one.name}.example.com", "A", address)
    assert pipeline.run("run", NAME, "--yes").code == 0

    report = pipeline.run("check", NAME, "--json").report
    assert report["next_run_can_start"] is None
    paste(sim, pipeline.run("run", NAME, "--yes", "--json").report["next_command"])

    assert (worlds.records_left(run), len(worlds.records_left(copy))) == (set(), 1)
    assert pipeline.run("check", NAME, "--json").report["next_run_can_start"] is True
