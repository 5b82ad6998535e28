"""A scaling group's suspended Terminate process, which fails the deletion of its node group."""

from collections.abc import Iterable

from eks_teardown.model import Phase, Resource, ref
from eks_teardown.resources.autoscaling.scaling_group import ScalingGroup, grants_to
from eks_teardown.resources.kind import Kind
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import SCALING_GROUP


class SuspendedTerminate(Kind):
    name = "autoscaling:suspended-terminate"
    label = "suspension of Terminate on"
    proof = "its scaling group is going"
    not_found = ScalingGroup.not_found
    claims = ScalingGroup.claims
    phases = (Phase.EARLY,)
    reads = ScalingGroup.reads
    grants = grants_to("autoscaling:ResumeProcesses")

    def find(self, reader: Lookup) -> Iterable[Resource]:
        return filter(None, (self._on(reader, group) for group in reader.of(SCALING_GROUP)))

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        group = reader.read(ref(SCALING_GROUP, identifier))
        return self._on(reader, group) if group else None

    def delete(self, reader: Lookup, resource: Resource) -> None:
        # Resuming every process would resume Launch, and the nodes would come back.
        processes = ["Terminate"]
        reader.aws.call(
            "autoscaling", "resume_processes", AutoScalingGroupName=resource.id, ScalingProcesses=processes
        )

    def _on(self, reader: Lookup, group: Resource) -> Resource | None:
        if "Terminate" not in group.facts["suspended"]:
            return None
        hold, leader = reader.marks.holds_in(group.tags), (group.ref,)
        return self.resource(
            reader, group.id, hold, arn=group.arn, unique_id=group.pin, uses=leader, follows=leader
        )
