"""A scaling group's suspended Terminate process, which fails the deletion of its node group."""

from collections.abc import Iterable

from eks_teardown.model import Phase, Resource, ref
from eks_teardown.resources.ec2.scaling_group import ScalingGroup, grants_to
from eks_teardown.resources.kind import Kind, only_hold
from eks_teardown.resources.kind_names import SCALING_GROUP
from eks_teardown.resources.look import Look


class SuspendedTerminate(Kind):
    name = "autoscaling:suspended-terminate"
    label = "suspension of Terminate on"
    proof = "its scaling group is going"
    claims = ScalingGroup.claims
    phases = (Phase.EARLY,)
    reads = ScalingGroup.reads
    grants = grants_to("autoscaling:ResumeProcesses")

    def find(self, look: Look) -> Iterable[Resource]:
        return filter(None, (self._on(look, group) for group in look.of(SCALING_GROUP)))

    def read(self, look: Look, identifier: str) -> Resource | None:
        group = look.read(ref(SCALING_GROUP, identifier))
        return self._on(look, group) if group else None

    def delete(self, look: Look, thing: Resource) -> None:
        # Resuming every process would resume Launch, and the nodes would come back.
        processes = ["Terminate"]
        look.aws.call(
            "autoscaling", "resume_processes", AutoScalingGroupName=thing.id, ScalingProcesses=processes
        )

    def _on(self, look: Look, group: Resource) -> Resource | None:
        if "Terminate" not in group.facts["suspended"]:
            return None
        hold, leader = only_hold(look, group.tags), (group.ref,)
        return self.resource(
            look, group.id, hold, arn=group.arn, unique_id=group.pin, uses=leader, follows=leader
        )
