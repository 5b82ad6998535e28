"""One apply of a census root, rebuilt from its resource types."""

from dataclasses import dataclass, field

from benchmarks.census_types import ATTACHMENTS, BUILT, KINDS, RECORDS, made
from eks_teardown.simulator import worlds
from eks_teardown.simulator.services.cloudformation import STACK, adopt
from eks_teardown.simulator.services.route53 import ZONE
from tests.harness import tags

SECOND_REGION = "eu-west-1"


@dataclass
class Applied:
    """Each cluster has a `Run`, and so has a second region."""

    runs: list = field(default_factory=list)

    def left(self):
        """Automated backups expire by themselves, and their key stays on purpose until then."""
        things = [thing for run in self.runs for thing in run.sim.cloud.made[run] if not thing.gone]
        backups = [thing for thing in things if thing.data.get("SnapshotType") == "automated"]
        keys = {backup.data.get("KmsKeyId") for backup in backups}
        meant = {thing.key for thing in things if thing in backups or thing.arn in keys}
        kinds = {kind for run in self.runs for _, kind, _ in run.left() - meant}
        return sorted(kinds | {"route53:record" for run in self.runs if worlds.records_left(run)})


def types_of(root):
    types = set(root["types"].split())
    attached = (child for parent in types for child in ATTACHMENTS.get(parent, "").split())
    if unknown := sorted(types.difference(KINDS, attached)):
        raise ValueError(f"not built, and not an attachment of one of the root's types: {', '.join(unknown)}")
    return types


def apply(root, platform, name, number, *, marked=True):
    """Raises AWS's error if a name is taken. `platform` has a zone, and a network for a root with none."""
    sim, types = platform.sim, types_of(root)
    options = {
        "tags": tags(number, name) if marked else {"Team": "ci"},
        "caller": "ci" if marked else f"ci/GitHubActions#{name}-{number}",  # each job has a key of its own
        "vpc": None if "vpc" in types else platform,
        "nodegroups": "eks_node_group" in types,
    }
    run = (worlds.eksctl if root.get("eksctl") else worlds.nightly)(sim, name, **options)
    applied = Applied([run])
    if root.get("clusters") == 2:
        vpc = None if "vpc_peering_connection" in types else run
        applied.runs.append(worlds.nightly(sim, f"{name}-second", **options | {"vpc": vpc}))

    def name_of(its_type):
        word = its_type.rpartition("_")[2] if its_type.endswith("domain") else its_type.replace("_", "-")
        return f"{name}-{word}" if its_type in root["fixed"].split() else f"{name}-{sim.cloud.hex(8)}"

    common = set(sim.cloud.made[run])  # a node group has instances, disks and a scaling group of its own
    for its_type, (kind, add) in BUILT.items():
        is_built = set(made(run, kind)) - common or (kind == STACK and run.stacks)
        if its_type in types and add and not is_built:
            with run.owning():
                add(run, name_of(its_type))
    if run.stacks:
        for member in (*made(run, "sqs:queue"), *made(run, "events:rule")):
            adopt(made(run, STACK)[0], member, run.aws.now())
    for its_type in root.get("also_in_a_second_region", ()):
        applied.runs.append(far := worlds.Run(sim, SECOND_REGION, run.tags, caller=run.caller))
        BUILT[its_type][1](far, name_of(its_type))
    if "vpc_peering_connection" in types:
        _peer(*applied.runs)
    _dns(root, run, standing=made(platform, ZONE)[0].id)
    missing = [one for one in types if KINDS.get(one) and not made(run, KINDS[one])]
    assert not missing, f"nothing was built for {missing}"
    return applied


def _peer(run, other):
    ends = {"VpcId": run.vpc_id, "PeerVpcId": other.vpc_id}
    link = run.create_ec2("create_vpc_peering_connection", "vpc-peering-connection", **ends)
    run.client("ec2").accept_vpc_peering_connection(VpcPeeringConnectionId=link)


def _dns(root, run, standing):
    zone, domain, types = standing, f"{run.name}.example.com", types_of(root)
    assert bool(root.get("records")) == ("route53_record" in types), "`records` must say what each points at"
    if "route53_zone" in types:
        zone = worlds.hosted_zone(run, domain, records=0, public=root.get("public_zone", False))
    if root.get("public_zone"):
        # Such a root leaves this to its user, and works only once it is done.
        servers = run.client("route53").get_hosted_zone(Id=zone)["DelegationSet"]["NameServers"]
        worlds.record_set(run, standing, domain, "NS", *servers, Action="UPSERT")
    for target in root.get("records", ()):
        RECORDS[target](run, zone, domain)
