"""Following the links from a cluster to what seems to be its run's."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from eks_teardown.model import CLUSTER, Ref, Resource
from eks_teardown.policy.adoption.dating import UNDATED, Dates, Doubt
from eks_teardown.policy.adoption.lead import Anchor, Births, Fit, Lead
from eks_teardown.policy.adoption.makers import Makers, mentions_the_name
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.graph import graph_of
from eks_teardown.tags.claims import OWNED, networks_clusters

_NAMED = "you named it"


@dataclass(frozen=True)
class _Link:
    words: str
    doubt: str = ""  # why it is not enough by itself
    is_a_guess: bool = False


@dataclass
class Tracing:
    """`plain` has each resource as it was first read, before any mark was supposed on it."""

    case: Case
    plain: Mapping[Ref, Resource]
    births: Births
    included: Collection[Ref]
    barred: Mapping[Ref, str]  # with the reason for which each is left out
    unread: set[Ref] = field(default_factory=set, init=False)  # links to what the survey does not have

    def __post_init__(self) -> None:
        self._resources = {
            r: one for r, one in self.case.survey.resources.items() if not (one.neighbour_in or one.spent)
        }
        self._graph, self.dates = graph_of(self._resources), Dates(self.case, self.births)

    def leads(self, anchors: Sequence[Anchor]) -> dict[Ref, Lead]:
        """Where several runs of the name lead to one resource, the best fit counts."""
        found = [lead for anchor in anchors for lead in self._from(anchor)]
        found += self._only_tagged_for_it(
            {*(lead.resource.ref for lead in found), *(anchor.resource.vpc for anchor in anchors)}
        )
        return {lead.resource.ref: lead for lead in sorted(found, key=lambda lead: -lead.fit.value)}

    def _from(self, anchor: Anchor) -> list[Lead]:
        """Links are followed only through what is the run's: a shared role's policies are not."""
        there = self._resources.values() if anchor.resource is self.case.live else ()
        ours = {one.ref: one for one in there if is_the_clusters(one, anchor.resource)}
        ours[anchor.resource.ref] = anchor.resource
        makers = Makers(self.case, anchor, self.births.unanswered)
        while True:
            links = self._links(ours, makers)
            self.unread |= links.keys() - self._resources.keys()
            linked = [one for one in self._graph.seen(links) if not one.is_of_cluster]
            leads = [self._judged(one, links[one.ref], makers, ours) for one in linked]
            more = [lead.resource for lead in leads if lead.fit is Fit.PROPOSED]
            more += (one for one in self._resources.values() if self._goes_with(one, ours))
            if all(one.ref in ours for one in more):
                return [lead for lead in leads if self._needs_the_mark(lead.resource, anchor)]
            ours |= {one.ref: one for one in more if one.ref not in ours}

    def _links(self, ours: Mapping[Ref, Resource], makers: Makers) -> dict[Ref, _Link]:
        """Each resource gets its first link that is in no doubt, or else its first."""
        links: dict[Ref, _Link] = {}
        for reference, link in (*self._direct(ours, makers.anchor), *self._indirect(ours, makers)):
            if reference and (reference not in links or (links[reference].doubt and not link.doubt)):
                links[reference] = link
        return links

    def _direct(self, ours: Mapping[Ref, Resource], anchor: Anchor) -> Iterator[tuple[Ref, _Link]]:
        issuer, root = anchor.resource.issuer, anchor.resource
        for one in self._resources.values():
            if issuer and issuer in one.facts.get("issuers", ()):
                yield one.ref, _Link("it trusts the cluster's issuer")
        yield from ((used, _Link("the cluster uses it")) for used in root.uses if root.kind == CLUSTER)
        yield root.ref, _Link(_NAMED)
        for one in self._resources.values():
            if any(vpc in ours for vpc in (one.vpc, *one.joins) if vpc != one.ref):
                yield one.part_of or one.ref, _Link("it stands in the run's VPC")
        for user in ours.values():
            whole = self._resources.get(user.part_of, user) if not user.in_stack else user
            for used in (*self._graph.needs.get(user.ref, ()), *user.feeds):
                yield used, _Link(f"the run's {whole.label} uses it")

    def _indirect(self, ours: Mapping[Ref, Resource], makers: Makers) -> Iterator[tuple[Ref, _Link]]:
        anchor = makers.anchor
        yield from ((reference, _Link(words)) for reference, words in anchor.remembered.items())
        yield from self._by_its_session(makers)
        for one in self._resources.values():
            if one.is_global and any(
                r in ours and ours[r].is_global and one.ref in ours[r].used_by for r in one.uses
            ):
                yield one.ref, _Link("it holds the run's role")
            if one.only_a_name and one.named_after_cluster:
                yield from ((key, _Link(f"it has the cluster's alias, {one.id}")) for key in one.follows)
            if self._has_its_name(one) and (not one.vpc or one.vpc in (anchor.resource.vpc, *ours)):
                yield one.ref, _Link("it has the cluster's name", "nothing else ties it", is_a_guess=True)

    def _by_its_session(self, makers: Makers) -> Iterator[tuple[Ref, _Link]]:
        root, session = makers.anchor.resource, makers.anchor.session
        words, shared = f"the session that created the {root.label} made it", makers.doubt_about_the_session()
        for reference in session.made if session else ():
            one = self._resources.get(reference)
            doubt = "" if one is None or one.claim else shared or makers.doubt_by_its_looks(one)
            yield reference, _Link(words, doubt)

    def _has_its_name(self, one: Resource) -> bool:
        return bool(one.claim) or mentions_the_name(self.case, (one.name, one.tags.get("Name", "")))

    def _judged(self, one: Resource, link: _Link, makers: Makers, ours: Collection[Ref]) -> Lead:
        if bar := self.barred.get(one.ref) or self._bar_on(one):
            return Lead(one, Fit.LEFT_OUT, bar, link.is_a_guess)
        doubt = self.dates.doubt_about(one, makers.anchor)
        if doubt and doubt.fit is Fit.LEFT_OUT:
            return Lead(one, Fit.LEFT_OUT, doubt.words, link.is_a_guess)
        if self.case.marks.borne_by(one.tags) and not link.doubt:
            return Lead(one, Fit.PROPOSED, link.words)
        if doubt and not self.dates.born(one) and self._is_as_old_as_its_vpc(one, link, ours):
            doubt = None
        create = self.dates.create_of(one)
        if not doubt and (words := link.doubt or makers.doubt_about_its_maker(one, create)):
            doubt = Doubt(Fit.UNSURE, words)
        if doubt and one.ref in self.included:
            return Lead(one, Fit.PROPOSED, _NAMED)
        if doubt:
            is_idle_guess = link.is_a_guess and doubt.words not in (UNDATED, link.doubt)
            fit = Fit.LEFT_OUT if is_idle_guess else Fit.UNSURE
            return Lead(one, fit, f"{link.words}, but {doubt.words}", link.is_a_guess)
        return Lead(one, Fit.PROPOSED, link.words)

    def _bar_on(self, one: Resource) -> str:
        mark = self.case.config.tags.mark
        if self._graph.is_everyones(one):
            return one.spared or "it is part of the default VPC"
        for other in self.case.neighbours_here:
            if one.ref in (other.vpc, *other.relies_on):
                return f"the {other} uses it"
        if mark in one.tags and not self.case.marks.borne_by(one.tags):
            return f"it has another mark, {mark}={one.tags[mark]}"
        if self.case.config.accepts(one):
            return "it is listed in accept"
        return self.case.hold_on(one) and f"it is {self.case.hold_on(one)}"

    def _is_as_old_as_its_vpc(self, one: Resource, link: _Link, ours: Collection[Ref]) -> bool:
        """True of its network, and of what the run uses there or has tagged as it did the VPC."""
        vpc = self._resources.get(one.vpc)
        if vpc is None or vpc is one or one.vpc not in ours or one.tenant:
            return False
        is_used = any(one.ref in self._graph.needs.get(user, ()) for user in ours)
        is_tagged_alike = bool(one.tags.items() & vpc.tags.items()) or not one.tags.keys() - {"Name"}
        return one.fixture or is_used or is_tagged_alike or bool(one.claim)

    def _goes_with(self, one: Resource, ours: Collection[Ref]) -> bool:
        plain = self.plain.get(one.ref, one)
        is_a_claimed_stack = one.is_stack and bool(one.claim) and any(part in ours for part in one.parts)
        is_its_part = any(whole in ours for whole in self._wholes_of(one))
        return (
            is_a_claimed_stack or is_its_part or (plain.only_a_name and any(r in ours for r in plain.follows))
        )

    def _wholes_of(self, one: Resource) -> list[Ref]:
        """A function's interface may be shared, so only the function says that it is a part."""
        there = self._resources
        listing_it = (r for r, whole in there.items() if one.ref in whole.parts) if one.lingers_for else ()
        return [whole for whole in (one.part_of, *listing_it) if whole in there]

    def _needs_the_mark(self, one: Resource, anchor: Anchor) -> bool:
        """What goes with something else needs none, nor does what a controller has claimed."""
        plain, session = self.plain.get(one.ref, one), anchor.session
        if not one.arn or self._wholes_of(one) or one.only_a_link or one.only_a_name or one.leaving:
            return False
        if one.is_stack and one.claim:
            return False
        if (session and one.ref in session.made) or self.case.marks.borne_by(one.tags):
            return True
        if plain.controlled:
            # A later run may not know the issuer, and EKS cannot have made a log group before the cluster.
            is_older = bool(one.created and anchor.born and one.created < anchor.born)
            return is_older or (one.is_global and one.ref in anchor.resource.uses)
        return not plain.follows

    def _only_tagged_for_it(self, known: Collection[Ref]) -> Iterator[Lead]:
        """An apply that died on a name leaves a VPC in which no cluster ever ran."""
        for vpc, tag in vpcs_tagged_for(self.case).items():
            if vpc not in known:
                one = self._resources[vpc]
                bar = self.barred.get(vpc) or self._bar_on(one)
                doubt = f"the tag {tag} is on it or in it, but nothing shows that the cluster ran there"
                yield Lead(one, Fit.LEFT_OUT if bar else Fit.UNSURE, bar or doubt)


def is_the_clusters(one: Resource, cluster: Resource) -> bool:
    """True of what is attached to it, and of what its controllers have claimed where it runs."""
    is_claimed = bool(one.claim) and one.controlled and one.vpc in ("", cluster.vpc)
    return not one.neighbour_in and (one.is_of_cluster or is_claimed)


def vpcs_tagged_for(case: Case) -> dict[Ref, str]:
    """Returns each VPC whose tags, or whose subnets' or security groups', name the cluster, with that tag."""
    resources = case.survey.resources
    groups = (one for one in resources.values() if one.holds_name_in_vpc and not one.controlled)
    tag = "=".join(OWNED.pair(case.name))
    tagged = {one.vpc: tag for one in groups if one.vpc in resources and OWNED.is_on(one.tags, case.name)}
    for vpc, pieces in case.networks.items():
        if vpc in resources:
            names = networks_clusters([resources[piece].tags for piece in pieces])
            tagged |= {vpc: names[case.name]} if case.name in names else {}
    return tagged
