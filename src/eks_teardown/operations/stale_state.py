"""For `start`: the deployed stack never sees the state, so it is judged here."""

from datetime import datetime

from eks_teardown.aws.calls import Aws
from eks_teardown.config import Config
from eks_teardown.documents.record import blank_record
from eks_teardown.documents.request import Request
from eks_teardown.model import CLUSTER, Outcome, Survey, split_ref
from eks_teardown.policy.facts.state import StateProof
from eks_teardown.policy.verdict.outcome import Verdict
from eks_teardown.resources.reader import Reader


def objection_to_state(request: Request, aws: Aws, config: Config, now: datetime) -> Verdict | None:
    record = blank_record(request, aws.place, now)
    reader = Reader(aws, config, record)
    known = {kind.name for kind in reader.every_kind} & {split_ref(named)[0] for named in request.managed}
    resources = {resource.ref: resource for kind in (CLUSTER, *sorted(known)) for resource in reader.of(kind)}
    proof = StateProof(request, Survey(resources), reader.marks)
    if spots := reader.blind_spots:
        reason = f"Could not check that the state is not stale: {spots[0].error.rstrip('.')}."
        return Verdict(Outcome.BLOCKED, reason)
    reason = proof.staleness or proof.sign_of_a_later_run
    return Verdict(Outcome.REFUSED, reason) if reason else None
