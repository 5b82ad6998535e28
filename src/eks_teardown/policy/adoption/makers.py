"""Whether an anchor's own job made a resource, as far as history and tags tell."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from eks_teardown.evidence import ONE_APPLY, Event
from eks_teardown.model import CLUSTER, Ref, Resource
from eks_teardown.policy.adoption.lead import Anchor
from eks_teardown.policy.case import Case

_TAGGED_APART = "it is not tagged as the run is"
_OF_A_MACHINE = ("i-", "eks-")  # the sessions of an instance, and of a pod with an identity


@dataclass(frozen=True)
class Makers:
    """Each answer is a doubt in words, or nothing."""

    case: Case
    anchor: Anchor
    unanswered: Collection[Ref]

    def doubt_about_the_session(self) -> str:
        """Says why other work may have had the same credentials."""
        if not (session := self.anchor.session):
            return ""
        actor = session.actor
        others = [one for one in self.case.neighbours if one.id.partition(" ")[0] in session.clusters]
        if others:
            return f"that session also created the {others[0]}, which stands"
        vpcs = (self.case.networks.keys() & session.made.keys()) - {self.anchor.resource.vpc}
        if standing := sorted(vpcs & self.case.survey.resources.keys()):
            return f"that session also created the {self.case.survey.resources[standing[0]]}, which stands"
        is_a_machine = actor.session.startswith(_OF_A_MACHINE) or actor.issuer.startswith("oidc.eks.")
        if not actor.role or actor.is_person or is_a_machine:
            return f"{actor} may have done other work with the same credentials"
        knows_the_name = any(mentions_the_name(self.case, [text]) for text in session.named)
        if self.anchor.resource.kind != CLUSTER and not knows_the_name:
            return "nothing shows that it worked on a cluster of this name"
        return ""

    def doubt_by_its_looks(self, one: Resource) -> str:
        """One job may apply two roots, or create the bucket for its own state."""
        tags = self._own_tags(one)
        if self._conflicts(one):
            return _TAGGED_APART
        if tags.items() & self._run_tags.items() or self._mentions_the_name(one):
            return ""
        return _TAGGED_APART if tags else "it holds data, and nothing else ties it" * bool(one.data_class)

    def doubt_about_its_maker(self, one: Resource, create: Event | None) -> str:
        session, born = self.anchor.session, self.anchor.born
        if create and (create.actor.is_aws or not session):
            return ""
        if create and session and born:
            if not create.actor.is_same_as(session.actor):
                return f"{create.actor} made it"
            # A long apply renews its credentials, but hardly before it has asked for its cluster.
            is_its_own = create.key in ("", session.key) or born <= create.time < born + ONE_APPLY
            return "" if is_its_own else f"another job of {create.actor} made it"
        if session and one.ref in self.unanswered:
            return "history could not say who made it"
        if one.ref == one.vpc:
            return self._doubt_about_a_vpc(one)
        return _TAGGED_APART * (not one.vpc and self._conflicts(one))

    def _doubt_about_a_vpc(self, vpc: Resource) -> str:
        """Its date is that of a gateway, which the run may have added to an older network."""
        session, subnets = self.anchor.session, set(self.case.networks.get(vpc.ref, ())) - {vpc.ref}
        if session and 2 * len(subnets & session.made.keys()) <= len(subnets):
            return "history does not show that the run's session made it"
        return self.doubt_by_its_looks(vpc)

    def _conflicts(self, one: Resource) -> bool:
        return any(one.tags.get(key, value) != value for key, value in self._run_tags.items())

    def _mentions_the_name(self, one: Resource) -> bool:
        return mentions_the_name(self.case, (one.name, *one.tags, *one.tags.values()))

    @cached_property
    def _run_tags(self) -> dict[str, str]:
        """What all that is surely the run's has in common."""
        root, session = self.anchor.resource, self.anchor.session
        made = session.made if session else {}
        surely = (
            one
            for one in self.case.survey.resources.values()
            if (one.ref in root.uses and one.ref in made)
            or (root.issuer and one.id.endswith(root.issuer))
            or (root is self.case.live and one.is_of_cluster and not one.neighbour_in)
        )
        each = [set(tags.items()) for one in (root, *surely) if (tags := self._own_tags(one))]
        return dict(set.intersection(*each)) if each else {}

    def _own_tags(self, one: Resource) -> dict[str, str]:
        keys = ("Name", self.case.config.tags.mark)
        return {key: value for key, value in one.tags.items() if not (key in keys or key.startswith("aws:"))}


def mentions_the_name(case: Case, texts: Iterable[str]) -> bool:
    """Another cluster's name may begin with ours."""
    text, longer = " ".join(texts), (other.id for other in case.neighbours_here if case.name in other.id)
    return case.name in text and not any(other in text for other in longer)
