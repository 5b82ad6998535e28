"""What shows life at a standing cluster, beside new resources. Each rule returns its latest sign."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from eks_teardown.evidence import HISTORY_LATENESS, ONE_APPLY, SIGN_IN_LASTS, Activity, Actor, Change, SignIn
from eks_teardown.policy.case import Case
from eks_teardown.policy.rules.table import Table
from eks_teardown.values.times import format_time

LONGEST_DOUBT = timedelta(days=1)
_STEADY = timedelta(minutes=30)  # the next job's plan signs in too, but not for so long
# Scanners and bots change tags, access and settings. They do not do these.
_WORK = ("UpdateClusterVersion", "UpdateNodegroupVersion", "CreateAddon", "UpdateAddon")


@dataclass(frozen=True)
class Sign:
    words: str  # what, who and when
    at: datetime
    until: datetime
    # Then it cancels no trigger, but puts off every ending, an expiry tag's too.
    only_defers: bool = False
    is_in_doubt: bool = False  # it defers only until history says whether it is life

    def puts_off(self, ended: datetime | None) -> bool:
        """What could not cancel that ending, whoever did it, is not worth waiting for."""
        return self.only_defers and not (self.is_in_doubt and ended and self.at < ended)


def updating(activity: Activity, case: Case) -> Sign | None:
    """An update of it or of what is attached is under way, unless AWS or a bot began it. A day at most."""
    under_way = [change for change in activity.changes if change.under_way]
    if last := _latest(change for change in under_way if _counts(change, case)):
        words = f"{last.what} has been UPDATING since {format_time(last.time)}{_by(last)}"
        return Sign(words, last.time, last.time + LONGEST_DOUBT)
    if under_way:
        return None
    ours = (one for one in case.survey.resources.values() if one.is_of_cluster and not one.neighbour_in)
    undated = next((one for one in ours if one.status == "UPDATING"), None)
    if not (undated and undated.created):
        return None
    return Sign(f"the {undated} is UPDATING", undated.created, end_of_doubt(case))


def upgraded(activity: Activity, case: Case) -> Sign | None:
    """Anyone but AWS upgraded it or a node group, or installed or updated an add-on."""
    last = _latest(one for one in activity.changes if one.call in _WORK and _counts(one, case))
    return _sign_of(last, case) if last else None


def changed(activity: Activity, case: Case) -> Sign | None:
    """Its creator's role or a person changed its settings, access or tags, or a node group's settings."""
    last = _latest(one for one in activity.changes if one.call not in _WORK and _counts(one, case))
    if last and not last.actor and case.now < (told := last.time + HISTORY_LATENESS):
        # It may yet prove to be a scanner's.
        return Sign(_in_words(last), last.time, told, only_defers=True, is_in_doubt=True)
    return _sign_of(last, case) if last else None


def signed_in(activity: Activity, case: Case) -> Sign | None:
    """Its authenticator's log, or their own change, shows that a person signed in during the last hour."""
    made = (one for one in activity.changes if _counts(one, case))
    calls = (SignIn(_last_at_work(one, case), one.actor) for one in made if one.actor)
    people = (one for one in (*activity.sign_ins, *calls) if one.actor.is_person)
    if not (last := max(people, key=lambda one: one.time, default=None)):
        return None
    words = f"{last.actor} signed in at {format_time(last.time)}"
    return Sign(words, last.time, last.time + SIGN_IN_LASTS, only_defers=True)


def maybe_a_person(activity: Activity, case: Case) -> Sign | None:
    """Under CI's lock, something other than its apply just changed it, and history has not said who."""
    born = case.live and case.live.created
    if not (case.record.request.exclusive_run and born) or case.survey.evidence.is_denied:
        return None
    later = (
        one for one in activity.changes if not (one.call.startswith("Create") and one.time < born + ONE_APPLY)
    )
    last = _latest(one for one in later if not (one.actor or one.is_undoing))
    if not last or last.time + HISTORY_LATENESS <= case.now:
        return None
    return Sign(_in_words(last), case.now, last.time + HISTORY_LATENESS, only_defers=True, is_in_doubt=True)


def under_test(activity: Activity, case: Case) -> Sign | None:
    """Its creator's role has signed in twice in the last hour, half an hour or more apart."""
    creator = _creator(case)
    times = sorted(one.time for one in activity.sign_ins if creator and one.actor.arn == creator.arn)
    if not times or times[-1] - times[0] < _STEADY:
        return None
    # Dated by the first, so that a run's last calls before it fails cancel nothing.
    words = f"{creator}, which created it, has been signing in since {format_time(times[0])}"
    return Sign(words, times[0], min(times[-1] + SIGN_IN_LASTS, end_of_doubt(case)))


SIGNS = Table(updating, upgraded, changed, signed_in, maybe_a_person, under_test)


def end_of_doubt(case: Case) -> datetime:
    """Only until then does what we cannot date, read or attribute count, so no leak lives for ever."""
    born = case.live and case.live.created
    return born + case.max_runtime + LONGEST_DOUBT if born else case.now


def _counts(change: Change, case: Case) -> bool:
    actor, creator = change.actor, _creator(case)
    if change.is_undoing or (actor and actor.is_aws) or _only_instructs_us(change, case):
        return False
    if change.call in _WORK or (actor and (actor.is_person or (creator and actor.arn == creator.arn))):
        return True
    if change.call == "TagResource":  # bots tag all day, but only CI knows a run's id
        return not creator and case.config.tags.run in change.tags
    return not (actor and creator) and case.now < end_of_doubt(case)


def _creator(case: Case) -> Actor | None:
    return case.survey.evidence.creator_of(case.live.created if case.live else None)


def _only_instructs_us(change: Change, case: Case) -> bool:
    """A mark, a hold and an expiry each have their own effect. A new run tag shows a run at work."""
    keys, marks, tags = case.config.tags, case.marks, change.tags
    ours = {keys.mark, *marks.holds_in(tags), *marks.expiries_in(tags), *[keys.run] * (keys.mark in tags)}
    return bool(tags) and tags.keys() <= ours


def _last_at_work(change: Change, case: Case) -> datetime:
    return min(case.now, change.time + LONGEST_DOUBT) if change.under_way else change.time


def _latest(changes: Iterable[Change]) -> Change | None:
    return max(changes, key=lambda change: change.time, default=None)


def _sign_of(change: Change, case: Case) -> Sign:
    return Sign(_in_words(change), change.time, change.time + case.max_runtime)


def _in_words(change: Change) -> str:
    return f"{change.call} was called for {change.what} at {format_time(change.time)}{_by(change)}"


def _by(change: Change) -> str:
    return f", by {change.actor}" if change.actor else ""
