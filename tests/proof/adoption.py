"""Judges `adopt` by who truly built each resource. It imports nothing of the product."""

from contextlib import contextmanager

from tests.proof.truth import HOLD, MARK

TAGGING = {"TagResources", "TagResource", "TagRole", "TagUser", "CreateTags", "CreateOrUpdateTags"}
TAGGING |= {"AddTagsToResource"}
PROPOSALS = ("would_mark", "marked")


class AdoptionJudge:
    def __init__(self, sim, *leaks):
        self.sim, self.leaks, self.violations = sim, leaks, []
        self._told = set()

    @contextmanager
    def watching(self, name):
        """Within the block, only the mark may be written, only on the leak's own, and as it is reported."""
        first, self._told = len(self.sim.writes()), set()
        before = {thing: dict(thing.tags) for thing in self._things()}
        yield
        self.violations += (
            f"it called {call.operation}"
            for call in self.sim.writes()[first:]
            if call.caller == "product" and call.operation not in TAGGING
        )
        for thing, tags in before.items():
            if thing.gone or dict(thing.tags) == tags:
                continue
            wrongs = {
                "wrote more than the mark on": MARK in tags or dict(thing.tags) != tags | {MARK: name},
                "marked another's": thing.owner not in self.leaks,
                "marked the held": HOLD in tags,
                "did not say that it marked": not self._told.intersection(_arns_of(thing)),
            }
            self.violations += (f"it {wrong} {thing.key}" for wrong, is_so in wrongs.items() if is_so)

    def hears(self, report):
        things = {arn: thing for thing in self._things() for arn in _arns_of(thing)}
        for row in report.get("resources", ()):
            thing = things.get(row["arn"])
            if row["action"] in ("marked", "failed"):  # a write whose reply was lost may have taken effect
                self._told.add(row["arn"])
            if row["action"] in PROPOSALS and not (thing and thing.owner in self.leaks):
                self.violations.append(f"it proposed another's {row['kind']} {row['id']}")
            elif row["action"] == "marked" and MARK not in thing.tags:
                self.violations.append(f"it did not mark {thing.key}, and said that it had")

    def _things(self):
        return [thing for region in self.sim.cloud.regions.values() for thing in region.everything()]


def _arns_of(thing):
    return {thing.arn, thing.arn.removesuffix(":*")}
