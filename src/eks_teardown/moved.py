"""Module paths that a release had. Each still imports, with a DeprecationWarning."""

import pkgutil
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_PREFIX = "eks_teardown."

MODULES = {
    "cli.asking": "cli.selection",
    "cli.checking": "cli.commands.check.wait",
    "cli.clearing": "cli.commands.run.clear",
    "cli.deployment": "cli.deployed_stack",
    "cli.destroying": "cli.commands.destroy",
    "cli.destroying.attempts": "cli.commands.destroy.attempts",
    "cli.destroying.noting": "cli.commands.destroy.saved_state",
    "cli.destroying.target": "cli.commands.destroy.target",
    "cli.doctor": "cli.commands.doctor",
    "cli.doctor.check": "cli.commands.doctor.check",
    "cli.doctor.events": "cli.commands.doctor.events",
    "cli.doctor.examine": "cli.commands.doctor.examine",
    "cli.doctor.grants": "cli.commands.doctor.grants",
    "cli.doctor.keys": "cli.commands.doctor.keys",
    "cli.doctor.messages": "cli.commands.doctor.messages",
    "cli.doctor.page": "cli.commands.doctor.page",
    "cli.doctor.parts": "cli.commands.doctor.parts",
    "cli.doctor.scope": "cli.commands.doctor.scope",
    "cli.doctor.stack": "cli.commands.doctor.stack",
    "cli.event_plan": "cli.commands.plan.event",
    "cli.following": "cli.commands.start.follow",
    "cli.pausing": "cli.commands.pause.switch",
    "cli.question": "cli.commands.run.question",
    "cli.run_over": "cli.commands.run_over.send",
    "cli.scan_page": "cli.commands.scan.page",
    "cli.serving": "cli.commands.demo.serve",
    "cli.status": "cli.commands.status.page",
    "demo.deployment": "demo.simulated_stack",
    "deployed.announcing": "deployed.notify.news",
    "deployed.channels": "deployed.notify.channels",
    "deployed.closing": "deployed.finish.release",
    "deployed.delivery": "deployed.notify.delivery",
    "deployed.desk": "deployed.brakes",
    "deployed.reporting": "deployed.finish.report",
    "deployed.signs": "stages.leak_detection",
    "deployed.slack": "deployed.notify.slack",
    "policy.coverage": "policy.is_over",
    "policy.memory": "policy.history",
    "policy.plan": "policy.decision",
    "policy.state_proof": "policy.terraform_state",
    "policy.staying": "policy.in_use",
    "policy.ties": "policy.same_run",
    "policy.wanting": "policy.select",
    "policy.warrants": "policy.triggers",
    "prices": "resources.prices",
    "reporting.wholes": "reporting.parents",
    "resources.claims": "claims",
    "resources.data": "resources.rds",
    "resources.data.database": "resources.rds.database",
    "resources.data.other_marked": "resources.unsupported",
    "resources.ec2.scaling_group": "resources.autoscaling.scaling_group",
    "resources.ec2.suspended_terminate": "resources.autoscaling.suspended_terminate",
    "resources.eks.neighbours": "resources.eks.other_clusters",
    "resources.kind_names": "resources.names",
    "resources.kms_alias": "resources.kms.alias",
    "resources.kms_key": "resources.kms.key",
    "resources.log_group": "resources.logs.log_group",
    "resources.look": "resources.reader",
    "resources.stack": "resources.cloudformation.stack",
    "scan.looks": "scan.reads",
    "stages.cluster": "stages.delete",
    "stages.deleting": "stages.delete",
    "stages.nodegroups": "stages.delete",
    "stages.passes": "stages.step",
    "stages.sweep": "stages.delete",
    "stages.turns": "stages.lease",
    "stages.waiting": "stages.wait",
    "stages.writing": "stages.write",
    "store.docket": "store.items",
    "terraform.instance": "terraform.state_resource",
    "terraform.preflight": "policy.collisions",
}
# Names that are not in their module's successor, or not under that name.
NAMES = {
    "resources.eks.neighbours:ClustersElsewhere": "resources.eks.other_regions:ClustersElsewhere",
    "resources.data.database:DbCluster": "resources.rds.db_cluster:DbCluster",
    "resources.data.database:DbInstance": "resources.rds.db_instance:DbInstance",
    "resources.data.database:DbSubnetGroup": "resources.rds.subnet_group:DbSubnetGroup",
    "policy.memory:forget_cluster": "policy.inheritance:forget_cluster",
    "policy.memory:inherit": "policy.inheritance:inherit",
    "policy.memory:take_in": "stages.step:take_in",
    "policy.plan:decide": "policy.decide:plan_for",
    "policy.wanting:FAILED_STATUSES": "resources.eks.nodegroup:FAILED_STATUSES",
    "policy.warrants:expiry_counts": "policy.expiry:expiry_counts",
    "policy.warrants:expiry_of": "policy.expiry:expiry_of",
    "terraform.preflight:look_at_names": "cli.commands.check.read:look_at_names",
    "terraform.preflight:report_of_names": "cli.commands.check.report:report_of_names",
    "prices:HOURLY": "released_names:HOURLY",
    "deployed.signs:sign_of": "released_names:sign_of",
    "resources.kind_names:IAM": "released_names:IAM",
    "resources.kind_names:NETWORK": "released_names:NETWORK",
    "cli.asking:Asked": "cli.selection:Selection",
    "cli.status:Status": "cli.commands.status.page:StackStatus",
    "deployed.closing:Ending": "deployed.finish.release:EndedExecution",
    "policy.staying:Staying": "policy.in_use:InUse",
    "policy.wanting:Wanting": "policy.select:Selected",
    "policy.warrants:warrants_in": "policy.triggers:finishing_triggers",
    "resources.claims:Claim": "claims:ClaimTag",
    "resources.look:Look": "resources.reader:Reader",
    "scan.looks:look_at_cluster": "scan.reads:read_cluster",
    "scan.looks:look_at_region": "scan.reads:read_regional_kinds",
    "scan.looks:look_at_iam": "scan.reads:read_global_kinds",
    "stages.cluster:PHASES": "stages.delete:CLUSTER_PHASES",
    "stages.nodegroups:PHASES": "stages.delete:NODEGROUP_PHASES",
    "stages.sweep:PHASES": "stages.delete:SWEEP_PHASES",
    "stages.writing:Result": "stages.write:WriteResult",
    "store.docket:DOCKET": "store.items:CLUSTER_PREFIX",
    "store.docket:DOCKET_KEPT": "store.items:CLUSTER_ITEM_KEPT",
    "store.docket:Docket": "store.items:ClusterItem",
    "terraform.instance:Instance": "terraform.state_resource:StateResource",
}


class MovedModules:
    """The last finder on `sys.meta_path`, so it is asked only for what no file provides."""

    def find_spec(
        self, name: str, _path: Sequence[str] | None, _target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not (name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in MODULES):
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.removeprefix(_PREFIX)
        successor = import_module(_PREFIX + MODULES[old])
        warnings.warn(
            f"{module.__name__} has moved to {successor.__name__}.", DeprecationWarning, stacklevel=2
        )
        names: dict[str, Any] = {k: v for k, v in vars(successor).items() if not k.startswith("__")}
        for released, now in NAMES.items():
            if released.startswith(f"{old}:"):
                names[released.partition(":")[2]] = pkgutil.resolve_name(_PREFIX + now)
        vars(module).update(names)
