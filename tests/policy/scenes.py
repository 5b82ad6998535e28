"""Small hand-built cases for the policy. The default: a person asks to finish run 100, two hours old."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import pytest

from eks_teardown.config import Config
from eks_teardown.documents.record import Record
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.evidence import Evidence
from eks_teardown.model import CLUSTER, NODEGROUP, BlindSpot, Phase, Power, Resource, Survey
from eks_teardown.policy.case import Case
from eks_teardown.policy.decide import decide
from eks_teardown.values.names import Place

NAME = "test-eks"
PLACE = Place("123456789012", "us-east-1")
MARK, RUN, EXPIRES, HOLD = (f"eks-teardown:{key}" for key in ("cluster", "run", "expires", "hold"))
NOW = datetime(2030, 1, 1, 12, tzinfo=UTC)
PAST, FUTURE = "2030-01-01T11:00:00Z", "2030-01-01T20:00:00Z"

# What can become of a thing.
GOES = "goes"
KEPT = "is kept, and the outcome can still be clean"
BLOCKS = "is kept, and the outcome cannot be clean"
IGNORED = "is neither deleted nor reported"
REFUSED = "is kept, as the whole request is refused"


def ago(minutes):
    return NOW - timedelta(minutes=minutes)


BEFORE_CLUSTER, BORN, AFTER_CLUSTER, TRIGGERED, AFTER_TRIGGER = map(ago, (130, 120, 100, 30, 5))


def table(names, rows):
    """Each row's key describes the rule, and is the test's id."""
    return pytest.mark.parametrize(names, list(rows.values()), ids=list(rows))


def marked(run="100", more=()):
    return {MARK: NAME, **({RUN: run} if run else {}), **dict(more)}


def thing(name, tags=None, **fields):
    """Of a kind that the product has never heard of, since the policy asks only about properties."""
    fields = {"kind": "test:thing", "created": BEFORE_CLUSTER, **fields}
    return Resource(id=name, tags=marked() if tags is None else tags, **fields)


def cluster(tags=None, **fields):
    fields = {"created": BORN, "holds_name": True, "reusable_id": True, "named_after_cluster": True, **fields}
    return thing(NAME, tags, kind=CLUSTER, phase=Phase.CLUSTER, tenant=True, **fields)


def other_cluster(tags, name="staging", **fields):
    return thing(
        name, tags, kind=CLUSTER, label="cluster", tenant=True, **{"neighbour_in": PLACE.region, **fields}
    )


def nodegroup(name="nodes", tags=None, **fields):
    return thing(name, tags, kind=NODEGROUP, phase=Phase.ATTACHED, created=AFTER_CLUSTER, **fields)


def vpc(name="vpc", tags=None):
    network = thing(name, tags, kind="test:vpc", created=None, fixture=True)
    return replace(network, vpc=network.ref)


def claimed(name, **fields):
    fields = {"tags": {}, "created": AFTER_CLUSTER, "controlled": True, **fields}
    return thing(name, claim="claimed by a controller", **fields)


def held(resource, value="dana"):
    return replace(resource, tags={**resource.tags, HOLD: value})


def blind_to(kind, *shields):
    return (BlindSpot(kind, "AccessDenied", shields),)


def on(source, run=None, at=TRIGGERED, power=Power.FINISH):
    return Trigger(Source(source), at, run, power)


@dataclass(frozen=True)
class Scene:
    """One or more looks of one execution. Nothing is decided until a test asks."""

    looks: tuple[tuple[Survey, datetime], ...]
    request: Request
    config: Config
    unattended: bool

    def then(self, *things, minutes=1, blind=()):
        look = (
            Survey({one.ref: one for one in things}, blind),
            self.looks[-1][1] + timedelta(minutes=minutes),
        )
        return replace(self, looks=(*self.looks, look))

    def knowing(self, **evidence):
        """With what AWS's records say at the last look."""
        survey, now = self.looks[-1]
        return replace(self, looks=(*self.looks[:-1], (replace(survey, evidence=Evidence(**evidence)), now)))

    def case(self):
        """The last look, with the record that the earlier ones left."""
        survey, now = self.looks[-1]
        return Case(survey, self._record_so_far(), self.config, now, self.unattended)

    def plan(self):
        return decide(self.case())[0]

    def record(self):
        return decide(self.case())[1]

    def fate_of(self, resource):
        return fate_in(self.plan(), resource)

    def _record_so_far(self):
        if len(self.looks) > 1:
            return replace(self, looks=self.looks[:-1]).record()
        record = Record(
            execution="one", request=self.request, place=PLACE, started=NOW, deadline=ago(-180), triggers=[]
        )
        record.add_trigger(self.request.trigger)
        return record


def given(
    *things, trigger=None, unattended=False, blind=(), config=(), users=(), users_unknown=(), **request
):
    settings = Config(**{"mode": Power.FINISH, "clusters": ("test-*",), **dict(config)})
    asked = Request(cluster=NAME, trigger=trigger or on("operator", at=None), **request)
    survey = Survey(
        {one.ref: one for one in things}, blind, users=dict(users), users_unknown=dict(users_unknown)
    )
    return Scene(((survey, NOW),), asked, settings, unattended)


def fate_in(plan, resource):
    assert resource.ref in plan.case.survey.resources, "the scene lacks the thing that the row asks about"
    if any(step.resource.ref == resource.ref for step in plan.steps):
        return GOES
    if stay := plan.stays.get(resource.ref):
        return BLOCKS if stay.blocks_clean else KEPT
    return IGNORED
