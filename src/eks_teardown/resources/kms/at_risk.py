"""When it is worth a call to look for untagged copies of data that a key of the run's encrypts."""

from eks_teardown.model import CLUSTER, STACK, Resource
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import KEY


def keys_at_risk(reader: Lookup, is_opted_in: bool) -> list[Resource]:
    """With no opt-in, they count only in a plan or at their turn: after the cluster's, or with a stack."""
    is_their_turn = is_opted_in or reader.record.request.dry_run or not reader.of(CLUSTER)
    members = {part for stack in reader.of(STACK) if reader.config.delete_stacks for part in stack.parts}
    ours = (key for key in reader.ours(KEY) if not key.spent)
    return [key for key in ours if is_their_turn or key.ref in members]
