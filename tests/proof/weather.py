"""How history behaves in a world. This has its own random stream, and changes nothing that a seed draws."""

import random
from dataclasses import replace

from tests.proof.stories import MORE_MOVES

HISTORIES = ("answers",) * 5 + ("denied", "denied", "down", "flaky")


def in_some_weather(story):
    luck = random.Random(f"{story.seed} {story.ending} {story.events}")
    moves = luck.sample(MORE_MOVES, min(luck.randrange(3), len(MORE_MOVES)))
    return replace(story, history=luck.choice(HISTORIES), switches=story.switches | dict(moves))
