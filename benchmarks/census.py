"""Thirty public roots, each killed after its apply and then cleared. The simulator's state is the judge."""

import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from botocore.exceptions import ClientError

from benchmarks.census_types import ATTACHMENTS, BUILT, KINDS, made
from benchmarks.common import figure
from eks_teardown.simulator import Simulator, worlds
from eks_teardown.simulator.services.cloudformation import STACK, adopt
from eks_teardown.simulator.services.route53 import ZONE
from tests.every_kind import OPT_INS
from tests.harness import Product, state_of, tags

ROOTS = tomllib.loads(Path(__file__).with_name("census_roots.toml").read_text())
SETTINGS = {"with the opt-ins": OPT_INS, "with default settings": {}}
NAME, LOOK_ALIKE = "aws-test-ci", "aws-test-ci-2"
SECOND_REGION = "eu-west-1"
TARGET, AN_HOUR = 27, 3600


@dataclass
class Applied:
    """One apply of a root. Each cluster has a `Run`, and so has a second region."""

    runs: list = field(default_factory=list)
    records: list = field(default_factory=list)  # in a zone that is not the root's: that zone, and the name

    def left(self):
        """Automated backups expire by themselves, and their key stays on purpose until then."""
        things = [thing for run in self.runs for thing in run.sim.cloud.made[run] if not thing.gone]
        backups = [thing for thing in things if thing.data.get("SnapshotType") == "automated"]
        keys = {backup.data.get("KmsKeyId") for backup in backups}
        meant = {thing.key for thing in things if thing in backups or thing.arn in keys}
        kinds = {kind for run in self.runs for _, kind, _ in run.left() - meant}
        standing = (
            f"{name}." == one["Name"] for zone, name in self.records for one in zone.notes["records"].values()
        )
        return sorted(kinds | ({"route53:record"} if any(standing) else set()))


@dataclass
class Score:
    left: list
    collision: str
    is_look_alike_untouched: bool


def types_of(root):
    types = set(root["types"].split())
    attached = (child for parent in types for child in ATTACHMENTS.get(parent, "").split())
    if unknown := sorted(types.difference(KINDS, attached)):
        raise ValueError(f"not built, and not an attachment of one of the root's types: {', '.join(unknown)}")
    return types


def apply(root, platform, name, number):
    """Raises AWS's error if a name is taken. `platform` lends a network or a zone to a root with none."""
    sim, types = platform.sim, types_of(root)
    options = {
        "tags": tags(number, name),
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
        applied.runs.append(far := worlds.Run(sim, SECOND_REGION, run.tags))
        BUILT[its_type][1](far, name_of(its_type))
    _join(root, applied, platform, name_of)
    missing = [one for one in types if KINDS.get(one) and not made(run, KINDS[one])]
    assert not missing, f"nothing was built for {missing}"
    return applied


def _join(root, applied, platform, name_of):
    run, types = applied.runs[0], types_of(root)
    if "vpc_peering_connection" in types:
        ends = {"VpcId": run.vpc_id, "PeerVpcId": applied.runs[1].vpc_id}
        link = run.create_ec2("create_vpc_peering_connection", "vpc-peering-connection", **ends)
        run.client("ec2").accept_vpc_peering_connection(VpcPeeringConnectionId=link)
    if "route53_zone" in types:
        records = 2 * ("route53_record" in types)
        worlds.hosted_zone(
            run, f"{run.name}.example.com", records=records, public=root.get("public_zone", False)
        )
    elif "route53_record" in types:
        (zone,) = made(platform, ZONE)
        applied.records.append(
            (zone, worlds.dns_record(run, zone.id, f"{name_of('route53_record')}.example.com"))
        )


def score(root, settings):
    with Simulator() as sim:
        platform = worlds.shared_network(sim)
        worlds.hosted_zone(platform, "example.com", public=True)
        look_alike = apply(root, platform, LOOK_ALIKE, "100")
        killed = apply(root, platform, NAME, "100")
        sim.clock.sleep(AN_HOUR)
        before = state_of(sim, platform, *look_alike.runs)

        product = Product(sim, **settings)
        for run in reversed(killed.runs):
            if run.name:
                product.run(run.name)

        sim.clock.sleep(AN_HOUR)  # for whatever AWS creates again
        left, is_untouched = killed.left(), state_of(sim, platform, *look_alike.runs) == before
        try:
            apply(root, platform, NAME, "101")
        except ClientError as error:
            return Score(left, f"{error.operation_name}: {error.response['Error']['Code']}", is_untouched)
        return Score(left, "", is_untouched)


def main(names):
    for label, settings in SETTINGS.items():
        scores = {name: score(ROOTS[name], settings) for name in names}
        for name, one in scores.items():
            if one.left or one.collision:
                print(
                    f"        {name}: left {', '.join(one.left)}; the next apply {one.collision or 'works'}"
                )
        whole = sum(not (one.left or one.collision) for one in scores.values())
        works = sum(not one.collision for one in scores.values())
        touched = [name for name, one in scores.items() if not one.is_look_alike_untouched]
        value, target = (
            f"{whole} of {len(names)}, and the next apply works in {works}",
            TARGET * bool(settings),
        )
        figure(f"roots cleared whole, {label}", value, target or "none", whole >= target)
        figure(f"look-alikes touched, {label}", ", ".join(touched) or "none", "none", not touched)


if __name__ == "__main__":
    main(sys.argv[1:] or list(ROOTS))
