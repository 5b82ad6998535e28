"""Why a standing cluster may not be adopted: someone wants it kept, or its run may be at work."""

from dataclasses import dataclass, replace

from eks_teardown.evidence import ONE_APPLY
from eks_teardown.model import Outcome, Phase, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.life import is_healthy
from eks_teardown.policy.rules.gate import held_cluster, protected_cluster
from eks_teardown.policy.rules.signs import SIGNS
from eks_teardown.policy.verdict.outcome import Verdict
from eks_teardown.resources.eks.activity import read_activity
from eks_teardown.resources.eks.refusals import last_word_of_its_owner, refusals_since
from eks_teardown.resources.inquiry import clusters_in_history
from eks_teardown.resources.reader import Reader
from eks_teardown.resources.registry import kinds
from eks_teardown.values.times import format_duration, format_time


@dataclass(frozen=True)
class Standing:
    obstacle: Verdict | None = None
    warnings: tuple[str, ...] = ()


def standing_of(reader: Reader) -> Standing:
    of_eks = [kind.name for kind in kinds().values() if kind.phases[0] in (Phase.ATTACHED, Phase.CLUSTER)]
    survey = reader.survey(of_eks)
    case = Case(survey, reader.record, reader.config, reader.now, unattended=False)
    if unread := next((spot for spot in reader.blind_spots if spot.kind in of_eks), None):
        return Standing(
            Verdict(Outcome.BLOCKED, f"Could not read {unread.kind}: {unread.error.rstrip('.')}.")
        )
    cluster = case.live
    if cluster is None:
        return Standing()
    if reason := why_kept(cluster, case):
        return Standing(Verdict(Outcome.REFUSED, reason))
    return Standing() if cluster.leaving else _by_its_life(cluster, case, reader)


def why_kept(cluster: Resource, case: Case) -> str:
    mark = case.config.tags.mark
    if refusal := held_cluster(cluster, case) or protected_cluster(cluster, case):
        return refusal.reason
    is_anothers = cluster.tags.get(mark, case.name) != case.name
    return f"{case.name} has another mark, {mark}={cluster.tags[mark]}." if is_anothers else ""


def _by_its_life(cluster: Resource, case: Case, reader: Reader) -> Standing:
    """What its own apply did before it failed, or before its owner tried to delete it, is no life."""
    born, limit = cluster.created or case.now, case.max_runtime
    its_own = [one for one in case.survey.resources.values() if one.is_of_cluster]
    failures = [one.created for one in its_own if one.failed and one.created]
    refusals = refusals_since(reader.recall, born, case.name)
    refusal = last_word_of_its_owner(reader.recall, refusals, case.name, born, bool(failures))
    ended = refusal.time if refusal else max(failures, default=None)
    since = ended or max(born, case.now - limit)
    activity = read_activity(reader, case.survey, cluster, since)
    if activity.down:
        return Standing(Verdict(Outcome.BLOCKED, f"Could not look for signs of life: {activity.down[0]}"))
    evidence = replace(case.survey.evidence, activity=activity, clusters=clusters_in_history(reader))
    signs = SIGNS.all(activity, replace(case, survey=replace(case.survey, evidence=evidence)))
    life = [sign.words for sign in signs if case.now < sign.until]
    quiet_from = max(ended or born - limit, case.now - limit)
    life += (
        f"the {one} was created at {format_time(one.created)}, and a run may last {format_duration(limit)}"
        for one in its_own
        if one.created and one.created > quiet_from and not one.failed
    )
    if life:
        return Standing(Verdict(Outcome.REFUSED, f"{case.name} shows life: {life[0]}."))
    warnings = [f"Not every sign of life could be read: {error}" for error in activity.denied[:1]]
    work = [sign.at for sign in signs] + [one.created for one in its_own if one.created and not one.failed]
    doubt = "it is healthy, and no refused delete is on record" * (is_healthy(case) and not refusal)
    if ended and max(work, default=ended) > ended + ONE_APPLY:
        doubt = f"someone worked on it at {format_time(max(work))}, after it had failed or was to be deleted"
    if doubt and not case.marks.borne_by(cluster.tags):
        warnings.append(
            f"Nothing shows that {case.name} has leaked: {doubt}. "
            "We cannot see its workloads. Be sure that nobody needs it."
        )
    return Standing(warnings=tuple(warnings))
