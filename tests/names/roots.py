"""Seeded roots with fixed and generated names, whose creates can be tried in the simulator."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from uuid import UUID

from botocore.exceptions import ClientError

from eks_teardown.simulator import worlds
from eks_teardown.simulator.services.registry import tag_list
from eks_teardown.simulator.worlds.builder import policy_document
from eks_teardown.simulator.worlds.run import Run
from tests.harness import NAME, REGION, tags

# Each gives a name's ending from the root's own dice, the run's dice and the run's id.
FIXED = {
    "plain": lambda root, night, run: "",
    "dated": lambda root, night, run: "-20240101",
    "account": lambda root, night, run: "-123456789012",
    "commit": lambda root, night, run: f"-{root.getrandbits(28):07x}",
    "digest": lambda root, night, run: f"-{root.getrandbits(128):032x}",
    "uuid5": lambda root, night, run: f"-{UUID(int=root.getrandbits(128), version=5)}",
    "word": lambda root, night, run: "-facade01",
}
GENERATED = {
    "name_prefix": lambda root, night, run: f"-20300101{night.randrange(10**9):010}{night.randrange(99):08x}",
    "random_id": lambda root, night, run: f"-{night.getrandbits(20):05x}a1b",
    "random_uuid": lambda root, night, run: f"-{UUID(int=night.getrandbits(128), version=4)}",
    "run": lambda root, night, run: f"-{run}",
}


@dataclass(frozen=True)
class Type:
    terraform: str
    attribute: str  # that holds its name in a plan
    create: Callable[[Run, str], object]
    in_vpc: bool = False  # it is unique only there
    stem: str = "test"


def _policy(run, name):
    document = policy_document(Action="s3:GetObject", Resource="*")
    run.client("iam").create_policy(PolicyName=name, PolicyDocument=document, Tags=tag_list(run.tags))


def _profile(run, name):
    run.client("iam").create_instance_profile(InstanceProfileName=name, Tags=tag_list(run.tags))


def _alias(run, name):
    marks = [{"TagKey": key, "TagValue": value} for key, value in run.tags.items()]
    key = run.client("kms").create_key(Tags=marks)["KeyMetadata"]["KeyId"]
    run.client("kms").create_alias(AliasName=name, TargetKeyId=key)


def _template(run, name):
    run.create_ec2(
        "create_launch_template", "launch-template", LaunchTemplateName=name, LaunchTemplateData={}
    )


def _group(run, name):
    run.create_ec2(
        "create_security_group", "security-group", GroupName=name, Description="-", VpcId=run.vpc_id
    )


def _parameters(run, name):
    run.client("rds").create_db_parameter_group(
        DBParameterGroupName=name,
        DBParameterGroupFamily="postgres15",
        Description="-",
        Tags=tag_list(run.tags),
    )


def _stack(run, name):
    run.client("cloudformation").create_stack(StackName=name, Tags=tag_list(run.tags))


TYPES = (
    Type("aws_iam_role", "name", lambda run, name: run.create_role(name, {"Service": "ec2.amazonaws.com"})),
    Type("aws_iam_policy", "name", _policy),
    Type("aws_iam_instance_profile", "name", _profile),
    Type("aws_cloudwatch_log_group", "name", Run.create_log_group, stem="/t"),
    Type("aws_kms_alias", "name", _alias, stem="alias/t"),
    Type("aws_launch_template", "name", _template),
    Type("aws_security_group", "name", _group, in_vpc=True),
    Type("aws_db_parameter_group", "name", _parameters),
    Type("aws_cloudformation_stack", "name", _stack),
    Type("aws_s3_bucket", "bucket", worlds.bucket),
    Type("aws_sqs_queue", "name", worlds.queue),
    Type("aws_cloudwatch_event_rule", "name", worlds.event_rule),
)


@dataclass(frozen=True)
class Block:
    """One resource of a root."""

    type: Type
    style: str
    number: int

    @property
    def is_generated(self):
        return self.style in GENERATED


@dataclass
class Root:
    sim: object
    seed: int
    blocks: list[Block]
    shared_vpc: str = ""  # else each run makes its own
    subnet: str = ""  # the range of its one subnet, if it has one
    leaked: list[Block] = field(default_factory=list)

    def name_of(self, block, run_id):
        root, night = (Random(f"{self.seed} {block.number} {of}") for of in ("root", run_id))
        return f"{block.type.stem}{block.number}{(FIXED | GENERATED)[block.style](root, night, run_id)}"

    def apply(self, run_id, blocks=None, *, with_subnet=True):
        """Tries each create, as Terraform goes on past a failure. Returns the names that AWS refused."""
        run, refused = Run(self.sim, REGION, tags(run_id), name=NAME, prefix="t"), []
        run.vpc_id = self.shared_vpc or run.create_ec2("create_vpc", "vpc", CidrBlock="10.0.0.0/16")
        creates = [
            (b.type.create, self.name_of(b, run_id)) for b in (self.blocks if blocks is None else blocks)
        ]
        for create, name in [*creates, *([(_subnet, self.subnet)] if self.subnet and with_subnet else [])]:
            try:
                create(run, name)
            except ClientError:
                refused.append(name)
        return refused


def _subnet(run, cidr):
    run.create_ec2("create_subnet", "subnet", VpcId=run.vpc_id, CidrBlock=cidr)


def leaked_root(sim, seed, run_id="4100"):
    """A root, of which an earlier run has left a part. Few names are fixed, so that many worlds are free."""
    dice = Random(seed)
    styles = [list(FIXED if dice.random() < 0.3 else GENERATED) for _ in range(5)]
    blocks = [Block(dice.choice(TYPES), dice.choice(some), number) for number, some in enumerate(styles)]
    root = Root(sim, seed, blocks, subnet=dice.choice(["", "10.0.1.0/24"]))
    if dice.random() < 0.5:
        root.shared_vpc = sim.client("ec2").create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    root.leaked = dice.sample(blocks, dice.randint(1, 3))
    assert root.apply(run_id, root.leaked, with_subnet=dice.random() < 0.4) == []
    sim.clock.sleep(86400)
    return root
