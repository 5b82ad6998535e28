"""AWS refuses a deleted queue's name for a minute, and a read cannot tell that from a free name."""

import math
from collections.abc import Iterable

from eks_teardown.documents.record import Entry
from eks_teardown.operations.listener import Listener
from eks_teardown.policy.names.collisions import bars_on
from eks_teardown.values.times import Clock


def wait_for_barred_names(entries: Iterable[Entry], clock: Clock, listener: Listener) -> None:
    now = clock.now()
    if ends := bars_on(entries, now).values():
        left = (max(ends) - now).total_seconds()
        listener.say(f"Waiting {math.ceil(left)}s, until AWS allows the deleted names to be used again.")
        clock.sleep(left)
