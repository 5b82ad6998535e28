"""What holds of every decision, tried on seeded jumbles of runs, neighbours, holds and failed reads."""

import random
from dataclasses import replace

import pytest

from eks_teardown.model import OTHER_CLUSTERS, OTHER_REGIONS, DataClass, Takeover
from eks_teardown.policy.decide import decide
from eks_teardown.policy.finding import Finding, Standing
from eks_teardown.policy.rules.table import Rule
from eks_teardown.policy.rules.vetoes import VETOES
from eks_teardown.policy.verdict.outcome import verdict_of
from tests.policy.rule_cases import CASES
from tests.policy.scenes import (
    AFTER_CLUSTER,
    AFTER_TRIGGER,
    BEFORE_CLUSTER,
    BLOCKS,
    GOES,
    KEPT,
    ago,
    blind_to,
    claimed,
    cluster,
    fate_in,
    given,
    held,
    marked,
    nodegroup,
    on,
    other_cluster,
    thing,
    vpc,
)
from tests.proof.dropping import instead_of

SEEDS = range(400)
TRAITS = (
    *(
        {name: True}
        for name in ("fixture", "tenant", "is_global", "holds_name", "reusable_id", "holds_name_in_vpc")
    ),
    {"data_class": DataClass.BUCKETS},
    {"takeover": Takeover.OVERWRITES},
    {"spared": "by a setting", "spared_by_choice": True},
    {"claimed_by_name": True, "as_aws_left_it": True},
)
TRIGGERS = (on("operator", at=None), on("schedule"), on("refused-delete"), on("ci-failure", "100"))


def jumble(seed):
    draw = random.Random(seed)
    networks = [vpc(f"vpc-{n}", draw.choice([{}, marked(), marked("99"), marked(None)])) for n in range(2)]
    refs = [thing(f"r{n}").ref for n in range(8)]

    def place():
        return draw.choice(["", *(network.ref for network in networks)])

    def some(references):
        return tuple(draw.sample(references, min(len(references), draw.choice([0, 0, 1, 2]))))

    def resource(number):
        earlier, tags = refs[:number], draw.choice([{}, marked(), marked(), marked("99"), marked(None)])
        fields = {
            "created": draw.choice([None, ago(600), BEFORE_CLUSTER, AFTER_CLUSTER, AFTER_TRIGGER]),
            "vpc": place(),
            "uses": some(earlier),
            **draw.choice([{}, {}, {}, {"follows": some(earlier)}, {"serves": some(earlier)}]),
            **draw.choice([{}] * 6 + [{"part_of": reference} for reference in some(earlier)]),
            **draw.choice(TRAITS),
            **draw.choice(TRAITS),
        }
        one = claimed(f"r{number}", **fields) if draw.random() < 0.3 else thing(f"r{number}", tags, **fields)
        return held(one) if draw.random() < 0.05 else one

    ours = cluster(vpc=place(), uses=some(refs))
    clusters = draw.choice([[], [ours], [ours, nodegroup(uses=some(refs))], [held(ours)]])
    for name, region in (("near", "us-east-1"), ("next", "us-east-1"), ("far", "eu-west-1")):
        if draw.random() < 0.15:
            tags = marked(draw.choice(["100", "7"]))
            clusters.append(other_cluster(tags, name, vpc=place(), relies_on=some(refs), neighbour_in=region))
    things = [*networks, *map(resource, range(len(refs))), *clusters]
    blind = draw.choice([()] * 6 + [blind_to(OTHER_REGIONS), blind_to(OTHER_CLUSTERS)])
    options = {"trigger": draw.choice(TRIGGERS), "blind": blind, "dry_run": draw.random() < 0.5}
    if draw.random() < 0.6:
        return given(*things, **options)
    first, second = ([one for one in things if draw.random() < 0.85] for _ in range(2))
    return given(*first, **options).then(*second, blind=blind)


SCENES = [*map(jumble, SEEDS), *(row[0] for rows in CASES.values() for row in rows.values())]


def shuffled(scene, seed):
    def shuffle(survey):
        resources = random.Random(seed).sample(list(survey.resources.items()), len(survey.resources))
        return replace(survey, resources=dict(resources))

    return replace(scene, looks=tuple((shuffle(survey), now) for survey, now in scene.looks))


def in_full(scene):
    plan = scene.plan()
    return plan.steps, list(plan.stays.items()), plan.refusal, plan.run, verdict_of(plan), scene.record()


def in_effect(scene):
    plan = scene.plan()
    fates = {reference: fate_in(plan, one) for reference, one in plan.case.survey.resources.items()}
    order = {step.resource.ref: step.after for step in plan.steps}
    return fates, order, verdict_of(plan).outcome, plan.run.is_over, plan.run.is_due


def test_the_jumbles_have_every_fate_in_plenty():
    fates = [fate for scene in SCENES for fate in in_effect(scene)[0].values()]
    assert min(map(fates.count, (GOES, KEPT, BLOCKS))) > len(SEEDS) / 2


def test_shuffling_the_survey_changes_nothing():
    assert [n for n, scene in enumerate(SCENES) if in_full(shuffled(scene, n)) != in_full(scene)] == []


def test_only_the_words_need_the_survey_sorted(monkeypatch):
    """Otherwise a resource's fate would hang on its name."""
    instead_of("policy.decide:in_one_order", lambda _, survey: survey)(monkeypatch)
    assert [n for n, scene in enumerate(SCENES) if in_effect(shuffled(scene, n)) != in_effect(scene)] == []


def test_a_new_veto_can_only_delete_less(monkeypatch):
    vetoed = set()

    def veto(resource, facts):
        return Finding(Standing.UNSURE, "vetoed") if resource.ref in vetoed else None

    def going(case):
        return {step.resource.ref for step in decide(case)[0].steps}

    monkeypatch.setattr(VETOES, "rules", [*VETOES.rules, Rule("new", "Any.", veto)])
    fewer = 0
    for number, scene in enumerate(SCENES):
        vetoed.clear()
        case = scene.case()
        before = going(case)
        vetoed.update(r for r in case.survey.resources if random.Random(f"{number} {r}").random() < 0.25)
        assert going(case) <= before, number
        fewer += going(case) < before
    assert fewer > len(SEEDS) / 5


@pytest.mark.parametrize("order", [1, -1])
def test_beside_a_held_cluster_an_old_runs_vpc_does_not_take_its_untagged_subnet(order):
    old = vpc("old", marked("99"))
    subnet = thing("subnet", marked(None), created=None, vpc=old.ref, uses=(old.ref,))
    assert given(held(cluster()), *[old, subnet][::order]).plan().steps == []


@pytest.mark.parametrize("name", ["a", "z"])
def test_any_later_sign_of_a_run_keeps_what_it_may_have_made_again(name):
    it, tags = thing("it", marked(None), created=None, reusable_id=True), marked(None)
    first, second = thing("m", tags, created=AFTER_TRIGGER), thing(name, tags, created=ago(-1))
    old = thing("old", tags)
    scene = given(cluster(tags, uses=(it.ref,)), it, old, first, trigger=on("person"))
    assert scene.then(it, old, first, second).fate_of(it) == BLOCKS


def test_a_queue_does_not_make_an_unread_region_matter():
    role, queue = thing("role", marked("101"), is_global=True), thing("queue", takeover=Takeover.ADOPTS)
    for things in ([role], [role, queue]):
        scene = given(thing("key"), *things, trigger=on("ci-failure", "100"), blind=blind_to(OTHER_REGIONS))
        assert verdict_of(scene.plan()).outcome == "clean"
