"""One adoption: the list, the yes, the marks, and how it ended."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from eks_teardown.documents.adoption import Adoption, Line, Marking
from eks_teardown.documents.report import Subject
from eks_teardown.model import Outcome, Resource
from eks_teardown.operations.adopt.life import standing_of
from eks_teardown.operations.adopt.marking import (
    as_it_is_now,
    line_for,
    mark,
    unmark,
    wait_for_the_index,
    write_each,
)
from eks_teardown.operations.adopt.outlook import outlook_for
from eks_teardown.operations.adopt.search import Findings, Search
from eks_teardown.policy.adoption.lead import Fit
from eks_teardown.policy.adoption.tracing import is_the_clusters
from eks_teardown.policy.verdict.next_command import adopt_command, next_command
from eks_teardown.policy.verdict.remarks import decided_without
from eks_teardown.reporting.text import counted
from eks_teardown.resources.inquiry import clusters_in_history
from eks_teardown.resources.names import VPC
from eks_teardown.resources.reader import Reader

ADOPTED, UNDONE, INTERRUPTED = "adopted", "undone", "Interrupted"
_NOTHING = "Nothing was changed."
_HAVE_NAMED = "you have named what is unsure but the run's, as the warning says"
_NO_SESSION = (
    "History does not show who made this run, so we cannot find what nothing links to its cluster, such as "
    "a bucket or a queue. `check --plan` shows whether one has a name that the next run asks for."
)
Confirm = Callable[[Adoption], bool]
_Todo = Sequence[tuple[Resource, Line]]


@dataclass
class Adopter:
    search: Search
    confirm: Confirm
    was_interrupted: bool = False

    def adopt(self) -> Adoption:
        standing = standing_of(self.search.reader)
        if obstacle := standing.obstacle:
            return self._ending(obstacle.outcome, f"{obstacle.reason} {_NOTHING}")
        found = self.search.findings()
        if found.unread:
            return self._ending(Outcome.BLOCKED, f"Could not read {found.unread.rstrip('.')}. {_NOTHING}")
        warnings = [*standing.warnings, *decided_without(found.case)]
        warnings += [_NO_SESSION] if found.leads and not found.has_a_session else []
        warnings += self._about_what_is_unsure(found)
        listed = replace(self._listed(found), warnings=warnings)
        resources = found.case.survey.resources
        todo = [(resources[line.ref], line) for line in listed.resources if line.action is Marking.WOULD_MARK]
        if not todo:
            return self._with_nothing_to_mark(listed, found)
        if not self.confirm(listed):
            return replace(listed, reason=f"Declined. {_NOTHING}")
        return self._marked(listed, todo, found)

    def undo(self) -> Adoption:
        """A root that tags its own resources gives them a run tag, or marks them again at its next apply."""
        reader = self.search.reader
        survey = reader.survey()
        if spot := next(iter(survey.blind_spots), None):
            return self._ending(Outcome.BLOCKED, f"Could not read {spot.kind}: {spot.error} {_NOTHING}")
        last = next(iter(clusters_in_history(reader)), None)
        if last and last.is_marked and not last.run:
            reason = "Its root writes the mark itself, with no run tag, so any mark may be a live run's."
            return self._ending(Outcome.REFUSED, f"{reason} {_NOTHING}")
        marked = [one for one in survey.resources.values() if reader.marks.borne_by(one.tags) and one.arn]
        ours = [one for one in marked if not (one.neighbour_in or one.spent or reader.marks.run_of(one.tags))]
        # The cluster goes first: without its mark, nothing unattended deletes any of its run.
        ours.sort(key=lambda one: not one.is_of_cluster)
        todo = [(one, line_for(one, Marking.WOULD_UNMARK, "it has the mark, and no run tag")) for one in ours]
        if not todo:
            return self._ending(Outcome.NOT_FOUND, f"Nothing has the mark {self._mark} without a run tag.")
        reason = f"{counted(len(todo), 'resource')} would lose the mark {self._mark}."
        listed = replace(self._ending(Outcome.PLANNED, reason), resources=[line for _, line in todo])
        if not self.confirm(listed):
            return replace(listed, reason=f"Declined. {_NOTHING}")
        done, stop = self._written(listed, todo, unmark)
        told = f"{counted(_count(done, Marking.UNMARKED), 'resource')} lost the mark {self._mark}."
        if stop:
            return replace(done, outcome=Outcome.BLOCKED, reason=f"{stop}. {told}", next_command=self._undo)
        self._note_in_the_inventory(is_marked=False)
        return replace(done, outcome=UNDONE, reason=told)

    def _about_what_is_unsure(self, found: Findings) -> list[str]:
        if not (dear := _unsure_and_dear(found)):
            return []
        choices, flags = self.search.choices, list[str]()
        for flag, words in (
            ("--include", (*choices.include, *(one.id for one in dear))),
            ("--exclude", choices.exclude),
        ):
            flags += (part for word in words for part in (flag, word))
        command = f"{adopt_command(self.search.name, self.search.context.aws.place)} {shlex.join(flags)}"
        more = f" and {len(dear) - 1} more" * bool(dear[1:])
        return [
            f"What is unsure will stay, and the {dear[0]}{more} may go on costing money. A teardown removes "
            f"the evidence, so first name each that you know to be the run's: `{command}`"
        ]

    def _listed(self, found: Findings) -> Adoption:
        """The cluster comes last, as its mark is what lets anything unattended begin."""
        case, resources = found.case, found.case.survey.resources

        def proposed(one: Resource, evidence: str) -> Line:
            is_marked = case.marks.borne_by(one.tags)
            return line_for(one, Marking.ALREADY_MARKED if is_marked else Marking.WOULD_MARK, evidence)

        leads = sorted(found.leads, key=lambda lead: lead.resource.ref)
        lines = [proposed(lead.resource, lead.reason) for lead in leads if lead.fit is Fit.PROPOSED]
        lines += [proposed(case.live, "you named it")] if case.live and not case.live.leaving else []
        own, last = {line.ref for line in lines}, found.cluster
        billed = [one for r, one in resources.items() if r in own or (last and is_the_clusters(one, last))]
        cost = sum(one.hourly_cost for one in billed)
        count = sum(line.action is Marking.WOULD_MARK for line in lines)
        for fit, action in ((Fit.UNSURE, Marking.UNSURE), (Fit.LEFT_OUT, Marking.LEFT_OUT)):
            lines += (line_for(lead.resource, action, lead.reason) for lead in leads if lead.fit is fit)
        listed = self._ending(
            Outcome.PLANNED, f"{counted(count, 'resource')} would get the mark {self._mark}."
        )
        subject = replace(listed.cluster, created=found.cluster.created if found.cluster else None)
        return replace(listed, cluster=subject, resources=lines, hourly_cost=round(cost, 4))

    def _with_nothing_to_mark(self, listed: Adoption, found: Findings) -> Adoption:
        if _count(listed, Marking.ALREADY_MARKED):
            return self._adopted(listed, found, f"All that we found has the mark {self._mark} already.")
        place, name = self.search.context.aws.place, self.search.name
        if unsure := _count(listed, Marking.UNSURE):
            reason = f"Nothing is surely the run's, but {counted(unsure, 'resource')} may be. {_NOTHING}"
            return replace(listed, outcome=Outcome.BLOCKED, reason=reason)
        if not found.cluster and (gap := found.case.record.history_gap):
            reason = f"No cluster {name} stands in {place}, and history could not say if one did: {gap}"
            return replace(listed, outcome=Outcome.BLOCKED, reason=f"{reason.rstrip('.')}.", warnings=[])
        known = f"of the run of {name} is left" if found.cluster else f"shows that there was a cluster {name}"
        return replace(listed, outcome=Outcome.NOT_FOUND, reason=f"Nothing {known} in {place}.")

    def _marked(self, listed: Adoption, todo: _Todo, found: Findings) -> Adoption:
        live = found.case.live

        def write(reader: Reader, resource: Resource) -> Marking:
            if live and resource is todo[0][0]:
                as_it_is_now(reader, live)  # a hold on the cluster keeps all of its run
            return mark(reader, resource)

        done, stop = self._written(listed, todo, write)
        count = _count(done, Marking.MARKED)
        told = f"{counted(count, 'resource')} got the mark {self._mark}."
        if stop:
            reason = f"{stop}. {told} Run it again to go on, with --exclude ID to leave one out."
            undo = self._undo if count else ""
            return replace(done, outcome=Outcome.BLOCKED, reason=reason, undo_command=undo)
        try:
            late = wait_for_the_index(self.search.reader, [one for one, _ in todo], self.search.listener)
        except KeyboardInterrupt:
            late = [one for one, _ in todo]
        if late:
            warning = f"AWS's tag index does not list the {late[0]} yet, so a teardown may miss it for now."
            done = replace(done, warnings=[*done.warnings, warning])
        return self._adopted(done, found, f"{told} Nothing was deleted.")

    def _adopted(self, done: Adoption, found: Findings, reason: str) -> Adoption:
        context, case = self.search.context, found.case
        self._note_in_the_inventory(is_marked=True)
        if unsure := _count(done, Marking.UNSURE):
            reason += f" {counted(unsure, 'unsure resource')} got no mark, and will stay."
        classes = sorted(
            {one.resource.data_class for one in found.of(Fit.PROPOSED) if one.resource.data_class}
        )
        return replace(
            done,
            outcome=ADOPTED,
            reason=reason,
            outlook=outlook_for(context, case.name),
            next_command=next_command("run", case.record.request, case.record.place, delete_data=classes),
            next_once=_HAVE_NAMED if _unsure_and_dear(found) else "",
            undo_command=self._undo,
        )

    def _note_in_the_inventory(self, is_marked: bool) -> None:
        """A cluster that has gone cannot bear the mark, and `run` would ask again for what was excluded."""
        records, reader = self.search.context.records, self.search.reader
        saved = records.latest(reader.cluster)
        if not (saved and saved.cluster) or reader.marks.run_of(saved.cluster.tags):
            return
        key, tags = reader.config.tags.mark, dict(saved.cluster.tags)
        if tags.pop(key, reader.cluster) == reader.cluster:
            tags |= {key: reader.cluster} if is_marked else {}
            records.save(replace(saved, cluster=replace(saved.cluster, tags=tags)))

    def _written(
        self, listed: Adoption, todo: _Todo, write: Callable[[Reader, Resource], Marking]
    ) -> tuple[Adoption, str]:
        """Returns the list as it then stands, and why it stopped early, if it did."""
        listener, ended, stop = self.search.listener, dict[Line, Line](), ""
        listener.before_writes()
        listener.say(f"Tagging {counted(len(todo), 'resource')}.")
        try:
            for (_, before), line in zip(todo, write_each(self.search.reader, todo, write), strict=False):
                ended[before] = line
                if line.action is Marking.FAILED:
                    stop = f"Stopped at the {line.label} {line.id}: {line.reason.rstrip('.')}"
        except KeyboardInterrupt:
            self.was_interrupted, stop = True, INTERRUPTED
            for _, line in todo[len(ended) :][:1]:
                ended[line] = replace(
                    line, action=Marking.FAILED, reason="its tag may or may not have changed"
                )
        return replace(listed, resources=[ended.get(line, line) for line in listed.resources]), stop

    def _ending(self, outcome: str, reason: str) -> Adoption:
        place = self.search.context.aws.place
        subject = Subject(self.search.name, place.region, place.account, partition=place.partition)
        return Adoption(outcome=outcome, reason=reason, cluster=subject)

    @property
    def _mark(self) -> str:
        return f"{self.search.context.config.tags.mark}={self.search.name}"

    @property
    def _undo(self) -> str:
        return f"{adopt_command(self.search.name, self.search.context.aws.place)} --undo"


def _unsure_and_dear(found: Findings) -> list[Resource]:
    return [one for lead in found.of(Fit.UNSURE) if (one := lead.resource).hourly_cost or one.kind == VPC]


def _count(adoption: Adoption, action: Marking) -> int:
    return sum(line.action is action for line in adoption.resources)
