"""What people meant by a hold or an expiry. Whoever types one says so here, so no spelling is ever parsed."""

from datetime import UTC, datetime

from tests.proof.truth import EXPIRES, HOLD

FOREVER = datetime.max.replace(tzinfo=UTC)


class Wishes:
    def __init__(self):
        self._holds, self._expiries = {}, {}  # by key and value: until when

    def hold(self, key, value, until):
        self._holds[key, value] = until
        return {key: value}

    def expiry(self, key, value, until):
        self._expiries[key, value] = until
        return {key: value}

    def held_until(self, tags):
        return _latest(tags, self._holds, HOLD)

    def expires(self, tags):
        return _latest(tags, self._expiries, EXPIRES)

    def release(self, thing):
        for key in [key for key, value in thing.tags.items() if self.held_until({key: value})]:
            del thing.tags[key]


def _latest(tags, meant, proper_key):
    """None if there is no such wish. One under the proper key that nobody explained lasts for good."""
    ends = (meant.get(tag, FOREVER if tag[0] == proper_key else None) for tag in tags.items())
    return max(filter(None, ends), default=None)
