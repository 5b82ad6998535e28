"""What no tool could have known, because AWS answered from the past."""

from datetime import timedelta

ONE_LOOK = timedelta(seconds=90)  # the oldest read on which a write may rest
INDEX = "resourcegroupstaggingapi"
# An account can have any number of these, and a denied listing blocks. So only the index finds them.
ONLY_INDEXED = ("kms:key", "rds:", "s3:", "sqs:", "events:", "efs:", "ec2:snapshot", "ec2:dhcp-options")
ONLY_INDEXED += ("secretsmanager:", "ssm:", "ecr:", "elasticache:", "opensearch:", "route53:")
# If their own service does not answer, nothing else does, and so they must be kept.
NO_SECOND_WITNESS = ("eks:", "autoscaling:group", "iam:role")


class Knowable:
    def __init__(self, sim):
        self._sim = sim

    def hides(self, moment, *services):
        """Whether one of these has just answered as things stood before `moment`. Any, if none is named."""
        return any(
            call.stale_since and call.stale_since <= moment and call.service in (services or [call.service])
            for call in self._calls_since(self._sim.clock.now() - ONE_LOOK)
        )

    def hides_a_tag(self, thing):
        """Its service's answer was stale. Or that failed, and the index, the second witness, was late."""
        service, changed = thing.kind.partition(":")[0], thing.tags.past[-1][0]
        if self.hides(changed, service):
            return True
        calls = list(self._calls_since(self._sim.clock.now() - ONE_LOOK))
        is_late = any(call.service == INDEX and self._as_of(call) <= changed for call in calls)
        has_failed = any(call.service == service and call.met_a_fault and not call.is_write for call in calls)
        return is_late and has_failed and not thing.kind.startswith(NO_SECOND_WITNESS)

    def hid(self, thing):
        """Whether a look ever missed it. Whatever shows up only later may well be the next run's."""
        service, is_only_indexed = thing.kind.partition(":")[0], thing.kind.startswith(ONLY_INDEXED)
        return any(
            self._as_of(call) <= thing.made_at
            for call in self._calls_since(thing.made_at)
            if (call.service == INDEX and is_only_indexed) or (call.service == service and call.stale_since)
        )

    def _as_of(self, call):
        lag = self._sim.durations.tag_index_lag if call.service == INDEX else 0
        return (call.stale_since or call.time) - timedelta(seconds=lag)

    def _calls_since(self, moment):
        for call in reversed(self._sim.calls):
            if call.time < moment:
                return
            yield call
