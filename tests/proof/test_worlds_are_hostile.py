"""A clean soak says nothing of what its seeds never drew."""

import pytest

from tests.cdk.evaluator import DENIED
from tests.harness import REGION, tags
from tests.proof import fence, stories
from tests.proof.drawing import drawn
from tests.proof.events import UNAIDED
from tests.proof.telling import Told, told
from tests.proof.test_random_worlds import SORTS
from tests.proof.trial import Trial


def of_the_soak():
    return [
        story
        for strategy, _, seeds, worlds in SORTS.values()
        for number in range(1, 1 + seeds)
        for story in drawn(strategy, number, worlds)
    ]


def first_arguments(story, name):
    return {event[2] for event in story.events if event[1] == name}


def test_the_tag_index_is_late_with_the_new_and_goes_on_listing_the_gone():
    with Trial() as trial:
        ec2, index = (trial.sim.client(name, REGION) for name in ("ec2", "resourcegroupstaggingapi"))
        marked = [{"ResourceType": "vpc", "Tags": [{"Key": k, "Value": v} for k, v in tags("1").items()]}]
        vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=marked)["Vpc"]["VpcId"]
        assert vpc not in str(index.get_resources())

        trial.sim.clock.sleep(60)
        ec2.delete_vpc(VpcId=vpc)
        trial.sim.clock.sleep(3600)
        assert vpc in str(index.get_resources())


@pytest.mark.soak
def test_the_soak_draws_every_neighbour_slip_and_denial():
    worlds = of_the_soak()
    others = {
        other for story in worlds for other in story.others if story.stacks or other not in stories.IN_A_STACK
    }
    neighbours = (*stories.SHARING_A_MARK, *stories.CLAIMING, *stories.COPIES, *stories.NEEDY)
    assert others == {*neighbours, *stories.IN_A_STACK, *stories.NEIGHBOURS, *stories.OBSTACLES}
    assert {how for story in worlds for how in first_arguments(story, "wish")} == set(stories.HOLDS)
    assert {how for story in worlds for how in first_arguments(story, "retry")} == set(stories.RETRIES)
    assert {story.expires for story in worlds} >= set(stories.EXPIRIES)
    assert {listing for story in worlds for listing in story.denied} == set(stories.LISTINGS)
    for opted_in in (stories.DATA_CLASSES, ()):
        stores = {store for story in worlds if story.delete_data == opted_in for store in story.stores}
        assert stores == set(stories.STORES)
    assert min(story.skew for story in worlds) < 0 < max(story.skew for story in worlds)
    stale = [story for story in worlds if "stale_read" in first_arguments(story, "fault")]
    assert {event[1] for story in stale for event in story.events} >= {"hold", "wish", "nightly", "retry"}


@pytest.mark.soak
def test_a_fenced_world_ends_clean_and_fails_for_want_of_one_right(monkeypatch):
    story = stories.Story(deployed=True, fenced=True, events=((5, "deliver", 0),))
    assert told(story) == Told([], UNAIDED)

    def without_one_right(policies_of, asks, verdicts=fence.verdicts):
        lacking = {ask: next(iter(DENIED)) for ask in asks if ask.action == "ec2:DeleteVpc"}
        return verdicts(policies_of, asks) | lacking

    monkeypatch.setattr(fence, "verdicts", without_one_right)
    [violation] = told(story).violations
    assert violation.startswith("lost request") and "ec2:DeleteVpc" in violation


@pytest.mark.soak
def test_the_soak_draws_every_way_for_terraform_to_fail_and_every_command():
    worlds = [story for story in of_the_soak() if story.commands]
    destroys = [event for story in worlds for event in story.events if event[1] == "destroy"]
    troubles = {*stories.REFUSALS, *stories.UNREACHABLE, *stories.HALFWAY}
    assert {trouble for event in destroys for trouble in event[2]} == troubles
    assert {event[5] for event in destroys} == set(stories.PULLS)
    assert {word for story in worlds for word in story.protects} == {
        *stories.PROTECTED_KINDS,
        "root",
        "module",
    }
    assert {how for story in worlds for how in first_arguments(story, "grow")} == set(stories.GROWTHS)
    of_two = {event[1] for story in worlds if story.spoke for event in story.events}
    assert of_two >= {"check", "reap", "destroy", "run_state"}
    assert any("default network" in story.shared and {*story.others} & {*stories.COPIES} for story in worlds)
