"""The search for what an unmarked run left. It only reads."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from eks_teardown.aws.calls import AWS_ERRORS, explain
from eks_teardown.documents.record import blank_record
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.errors import BadInput, quoted
from eks_teardown.model import CLUSTER, OTHER_REGIONS, Ref, Resource, ref
from eks_teardown.operations.adopt.anchors import (
    anchor_at,
    anchor_in,
    births_of,
    clusters_of_the_name,
    with_far_clusters,
)
from eks_teardown.operations.listener import Listener
from eks_teardown.policy.adoption.dating import Dates
from eks_teardown.policy.adoption.lead import Anchor, Births, Fit, Lead
from eks_teardown.policy.adoption.tracing import Tracing
from eks_teardown.policy.adoption.vetting import as_if_marked, objections_in
from eks_teardown.policy.case import Case
from eks_teardown.resources.names import VPC
from eks_teardown.resources.reader import Reader
from eks_teardown.resources.supposing import SupposingReader
from eks_teardown.stages.context import Context
from eks_teardown.stages.step import with_answers

_HISTORY = "CloudTrail's history"


@dataclass(frozen=True)
class Choices:
    """The ids, names or ARNs that the user gave."""

    include: Collection[str] = ()
    exclude: Collection[str] = ()


@dataclass(frozen=True)
class Findings:
    case: Case  # with the tags that AWS gave
    cluster: Resource | None  # the last of the name, there or gone
    leads: list[Lead]
    unread: str  # a failed read that could hide a resource, or its user
    has_a_session: bool  # history shows who made the last run

    def of(self, fit: Fit) -> list[Lead]:
        return [lead for lead in self.leads if lead.fit is fit]

    @property
    def unmarked(self) -> list[Lead]:
        """These are what a yes would mark, beside the cluster."""
        return [lead for lead in self.of(Fit.PROPOSED) if not self.case.marks.borne_by(lead.resource.tags)]


@dataclass
class Search:
    context: Context
    name: str
    choices: Choices = field(default_factory=Choices)
    listener: Listener = field(default_factory=Listener)

    def __post_init__(self) -> None:
        context = self.context
        request = Request(cluster=self.name, trigger=Trigger(Source.OPERATOR), dry_run=True)
        self._record = blank_record(request, context.aws.place, context.clock.now())
        self.reader = Reader(context.aws, context.config, self._record, request.marks(context.config.tags))
        self._plain: dict[Ref, Resource] = {}
        self._supposed: set[Ref] = set()
        self._anchors: list[Anchor] = []
        self._unanswered = ""

    def findings(self) -> Findings:
        """Reads, follows the links, and reads what they lead to, until nothing new turns up."""
        live = next(iter(self.reader.of(CLUSTER)), None)
        saved = self.context.records.latest(self.name)
        self.listener.say("Asking CloudTrail's history who made it. That can take a few minutes.")
        clusters = clusters_of_the_name(self.reader, live, saved)
        for one in clusters:
            self._add_anchor(one, one.created, partial(anchor_at, self.reader, one, saved))
        self._record.cluster = None if live else next(iter(clusters), None)
        self.listener.say("Reading what it uses, and who else does.")
        case, barred = self._read(set(), set()), dict[Ref, str]()
        self._anchors = [with_far_clusters(self.reader, one, case.neighbours) for one in self._anchors]
        in_the_way: dict[Ref, Lead] = {}
        while True:
            barred |= dict.fromkeys(_named(case, self.choices.exclude), "you excluded it")
            leads, unread = self._traced(case, barred)
            wanted = {reference for reference, lead in leads.items() if lead.fit is not Fit.LEFT_OUT}
            if wanted - self._supposed or unread - self._record.request.adoptable.keys():
                case = self._read(wanted, unread)
            elif objections := self._objections(case, leads.values()):
                barred |= objections
                # An unsure workload keeps its VPC out, and so loses its link. The user must still see it.
                in_the_way |= {
                    r: one for r, one in leads.items() if one.fit is Fit.UNSURE and one.resource.tenant
                }
            else:
                break
        leads = {r: lead for r, lead in in_the_way.items() if r not in barred} | leads
        self._require_choices(case, leads.values())
        told = [lead for lead in leads.values() if not (lead.is_a_guess and lead.fit is Fit.LEFT_OUT)]
        has_a_session = any(anchor.session for anchor in self._anchors[:1])
        return Findings(case, next(iter(clusters), None), told, self._unread_in(case), has_a_session)

    def _add_anchor(self, resource: Resource, born: datetime | None, ask: Callable[[], Anchor]) -> None:
        try:
            self._anchors.append(ask())
        except AWS_ERRORS as error:
            self._anchors.append(Anchor(resource, born))
            self._unanswered = self._unanswered or f"{_HISTORY}: {explain(error)}"

    def _read(self, wanted: set[Ref], unread: set[Ref]) -> Case:
        """A kind reads the tags, needs and users only of what is pointed to, or may be the run's."""
        self._supposed |= wanted
        sessions = [anchor.session for anchor in self._anchors if anchor.session]
        pointed = {*self._record.request.adoptable, *wanted, *unread}
        pointed.update(*(one.made for one in sessions), *(anchor.remembered for anchor in self._anchors))
        self._record.request = replace(self._record.request, adoptable=dict.fromkeys(pointed, ""))
        arns = {reference: arn for session in sessions for reference, arn in session.arns.items()}
        reader = SupposingReader(self.reader, {*self._supposed, ref(CLUSTER, self.name)}, arns)
        survey = reader.as_it_is(reader.survey())
        self._plain = {**survey.resources, **self._plain}
        case = Case(survey, self._record, self.context.config, self.context.clock.now(), unattended=False)
        self._anchors = [self._as_read(anchor, case) for anchor in self._anchors]
        return case

    def _as_read(self, anchor: Anchor, case: Case) -> Anchor:
        now = case.survey.resources.get(anchor.resource.ref)
        return replace(anchor, resource=now) if now and now.pin == anchor.resource.pin else anchor

    def _traced(self, case: Case, barred: dict[Ref, str]) -> tuple[dict[Ref, Lead], set[Ref]]:
        included = _named(case, self.choices.include)
        seen = [case.survey.resources[r] for r in sorted(self._supposed) if r in case.survey.resources]
        births = births_of(self.reader, seen, self._anchors)
        self._anchor_named_vpcs(case, included & self._supposed, births)
        tracing = Tracing(case, self._plain, births, included, barred)
        return tracing.leads(self._anchors), tracing.unread

    def _anchor_named_vpcs(self, case: Case, included: set[Ref], births: Births) -> None:
        """A VPC in which no known cluster ran stands for a run of its own."""
        known = {anchor.resource.vpc for anchor in self._anchors}
        for vpc in (case.survey.resources[reference] for reference in sorted(included - known)):
            if vpc.kind == VPC:
                born = Dates(case, births).born(vpc)
                self._add_anchor(vpc, born, partial(anchor_in, self.reader, vpc, born))

    def _objections(self, case: Case, leads: Iterable[Lead]) -> dict[Ref, str]:
        """An unsure workload counts as another's, and is itself judged only once the rest is settled."""
        open_ = {lead.resource.ref: lead for lead in leads if lead.fit is not Fit.LEFT_OUT}
        proposed = {r for r, lead in open_.items() if lead.fit is Fit.PROPOSED}
        idle = {r for r, lead in open_.items() if not (lead.resource.tenant or lead.resource.data_class)}
        objections = self._asked(case, proposed | idle, proposed)
        # What is in an unsure VPC is traced only once that is named, and would pass for another's until then.
        unsure = {r for r, lead in open_.items() if r not in proposed and lead.resource.kind != VPC}
        return objections or self._asked(case, open_, unsure)

    def _asked(self, case: Case, marked: Collection[Ref], about: Collection[Ref]) -> dict[Ref, str]:
        if not about:
            return {}
        plan, _ = with_answers(self.context, as_if_marked(case, {*marked, case.cluster_ref}))
        objections = objections_in(plan, about)
        for reference in (one for one in objections if plan.stays[one].unanswered):
            failure = f"the {case.survey.resources[reference]}: {objections[reference]}"
            self._unanswered = self._unanswered or failure
        return objections

    def _unread_in(self, case: Case) -> str:
        spots = sorted(case.survey.blind_spots, key=lambda spot: spot.kind == OTHER_REGIONS)
        failures = [*(f"{spot.kind}: {spot.error}" for spot in spots), self._unanswered]
        if self.reader.history_has_failed and not self._record.history_denied:
            failures.append(f"{_HISTORY}: {self.reader.history_gap}")  # it may speak against a resource
        return next(filter(None, failures), "")

    def _require_choices(self, case: Case, leads: Collection[Lead]) -> None:
        """A mistyped --exclude would mark the very thing that it was meant to spare."""
        for flag, words in (("--include", self.choices.include), ("--exclude", self.choices.exclude)):
            for word in words if not self._unread_in(case) else ():
                named = [lead for lead in leads if _is_called(lead.resource, word)]
                if not named:
                    raise BadInput(f"{flag}: {quoted(word)} is not on the list. Run adopt without it to see.")
                if flag == "--include" and all(lead.fit is Fit.LEFT_OUT for lead in named):
                    raise BadInput(f"{flag}: the {named[0].resource} cannot be marked: {named[0].reason}.")


def _named(case: Case, words: Collection[str]) -> set[Ref]:
    return {r for r, one in case.survey.resources.items() if any(_is_called(one, word) for word in words)}


def _is_called(resource: Resource, word: str) -> bool:
    return word in (resource.id, resource.arn) and not resource.is_of_cluster
