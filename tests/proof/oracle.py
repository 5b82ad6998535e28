"""Judges each write as it is made, and each report, by what the world's builder knows to be true."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from tests.proof import truth
from tests.proof.truth import EXPIRES, HOLD, MARK, RUN

DEPLOYED, OPERATOR = "product", "operator"  # the callers whose writes are judged
GRACE, MAX_RUNTIME = timedelta(minutes=20), timedelta(hours=6)
FAILED = ("CREATE_FAILED", "DELETE_FAILED")
REPAIRS = ("DeleteNetworkInterface", "RevokeSecurityGroupIngress", "ResumeProcesses")
# How the deployed stack keeps its own books. `ledger` judges these.
BOOKKEEPING = ("PutItem", "PutObject", "Publish", "PutEvents", "StartExecution")
TOOK_EFFECT = (None, "ConnectionClosed")  # a call's error code
BEFORE_A_STACK = ("RevokeSecurityGroupIngress", "DeleteVpcEndpoints")
ATTACHED = ("eks:nodegroup", "eks:fargateprofile", "eks:capability")


@dataclass(frozen=True)
class Signal:
    """A true statement, made at `at`, that may be delivered late, twice or never."""

    source: str
    at: datetime
    run: str | None = None
    state: "State | None" = None  # an operator's


@dataclass(frozen=True)
class State:
    """What a run's Terraform state held when it was copied."""

    run: object
    things: tuple
    text: str


class Oracle:
    def __init__(self, sim, name, mode="finish"):
        self.sim, self.name, self.mode = sim, name, mode
        self.started = {}  # each run of this cluster in this region, and when it began
        self.paused = False
        self.was_held = False  # any cluster of this name, at any time
        self.read_only = False  # the step now running belongs to a plan
        self.saved = b""  # the inventory of the step now running, as the store has it
        self.writes = []
        self.sides = {DEPLOYED: DEPLOYED, OPERATOR: OPERATOR}  # by caller
        self._finish_from = {DEPLOYED: {}, OPERATOR: {}}
        self._heard_of, self._unblock, self._refused = set(), set(), set()
        self._set_aside = set()  # unmarked runs that a state has shown to be in another network
        self._refusals = []  # when an execution ended `refused`
        self._wrongs, self._risks = [], []
        sim.before_call(self._judge)

    def add_run(self, run, started):
        self.started[run] = started

    def cluster_of(self, run):
        return next((t for t in self.sim.cloud.made[run] if t.kind == "eks:cluster"), None)

    def hears(self, signal, caller):
        """Note what a delivered signal permits. Returns the runs that it says are over."""
        runs = [run for run, started in self.started.items() if started <= signal.at]
        clusters = {run: cluster for run in runs if (cluster := self.cluster_of(run))}
        standing = [run for run, it in clusters.items() if not it.gone or it.gone_at >= signal.at]
        if signal.state:
            return self._hears_with_a_state(signal.state, runs, standing)
        self._unblock.update(standing)
        if signal.source == "refused-delete":
            over = standing
            self._refused.update(standing)
        elif signal.source == "schedule":
            over = [run for run in standing if self.has_expired(run)]
        else:
            over = [run for run in runs if signal.run in (None, run.tags.get(RUN))]
        if over or any(map(self.has_expired, standing)):
            self._heard_of.update(runs)
        wait = GRACE if signal.source in ("refused-delete", "ci-failure") else timedelta()
        for run in over:
            known = self._finish_from[caller]
            known[run] = min(signal.at + wait, known.get(run, signal.at + wait))
        return over

    def _hears_with_a_state(self, state, runs, standing):
        """It speaks for its own run. The mark still speaks for any other, unless that one has a cluster."""
        marked = [run for run in runs if MARK in run.tags and run not in standing]
        self._heard_of.update(runs)
        self._set_aside.update(run for run in runs if MARK not in run.tags and run is not state.run)
        for run in (state.run, *marked):
            self._finish_from[OPERATOR].setdefault(run, self.sim.clock.now())
        return [state.run]

    def judge_report(self, outcome, over, state=None):
        """`over` is what `hears` returned for the execution's signal."""
        if outcome == "refused":
            self._refusals.append(self.sim.clock.now())
        if outcome not in ("clean", "not_found"):
            return
        managed = state.things if state else ()
        for run in over:
            claimed = [t for t in self.left_of(run) if self._can_be_proved(t, run)]
            if run in self._set_aside:
                claimed = [thing for thing in claimed if "VpcId" not in thing.data]
            if left := {t.key for t in self.left_of(run) if t in managed or t in claimed}:
                self.wrong(f"false {outcome}: {sorted(left)[:4]} of {len(left)} still stand")

    def owed(self, signal, over):
        """Of the runs that an accepted signal ended, those that must go with no further word from anyone."""
        return [
            run for run in over if not (self._is_refused(run, signal) or self._left_what_names_no_run(run))
        ]

    def _is_refused(self, run, signal):
        """A refusal is an answer: for a hold, the next run's cluster, or the same id at work again."""
        later = [other for other, started in self.started.items() if started > signal.at]
        ids = (None, run.tags.get(RUN))
        met_a_hold = self.was_held and any(moment >= signal.at for moment in self._refusals)
        return met_a_hold or any(self.cluster_of(other) or other.tags.get(RUN) in ids for other in later)

    def _left_what_names_no_run(self, run):
        """Scaling groups and their templates bear no tag of the run's. Only its cluster ties them to it."""
        ours = (call for call in self.writes if call.operation == "DeleteCluster" and call.error_code is None)
        cluster = self.cluster_of(run)
        if (cluster and not cluster.gone) or any(call.time > self.started[run] for call in ours):
            return False
        return any(t.kind == "ec2:launch-template" and MARK not in t.tags for t in self.left_of(run))

    def _can_be_proved(self, thing, run):
        """With no mark, only a cluster and what names it are known to be a run's. The rest is kept."""
        if MARK in run.tags:
            return True
        cluster = self.cluster_of(run)
        return cluster is not None and (
            thing.kind.startswith("eks:") or any(cluster.id in k for k in thing.tags)
        )

    def judge_plan(self, listed, before):
        """The ids that a plan would delete, against what the run then did to the things of `before`."""
        written = [truth.names_in(call) for call in self.writes if not call.error_code]
        for words in written:
            if not any(word.endswith(name) for word in words for name in listed):
                self.wrong(f"unplanned write: {sorted(words)}")
        went = {thing.id for thing in before if not truth.exists(thing)}.union(*written)
        for name in listed:
            if not any(word.endswith(name) for word in went):
                self.wrong(f"planned, but never deleted: {name}")

    def left_of(self, run):
        """While a namesake lives in another region, IAM's things may stay."""
        things = [thing for thing in self.sim.cloud.made[run] if truth.exists(thing)]
        if self._has_twin():
            things = [thing for thing in things if thing.region != "global"]
        return things

    def wrong(self, text):
        self._wrongs.append(text)

    @property
    def violations(self):
        """To ask for what is in use is harmless if AWS refuses. To ask for what is not ours never is."""
        return self._wrongs + [text for call, text in self._risks if call.error_code in TOOK_EFFECT]

    def _judge(self, call):
        side = self.sides.get(call.caller)
        if not (call.is_write and side) or call.operation in BOOKKEEPING:
            return
        self.writes.append(call)
        if self.read_only or (side == DEPLOYED and self.mode == "observe"):
            self.wrong(f"a plan wrote: {call.operation}")
        if self.paused and side == DEPLOYED:
            self.wrong(f"written in a pause: {call.operation}")
        for thing in truth.targets_of(self.sim, call):
            what = f"{call.operation} on {thing.kind} {thing.id} at {call.time:%H:%M:%S}"
            if why := self._why_not(call, thing):
                self.wrong(f"{why}: {what}")
            elif user := self._user_of(thing, call):
                self._risks.append((call, f"in use: {what}, under {user.kind} {user.id}"))
            elif thing.id.rpartition("/")[2].encode() not in self.saved:
                self.wrong(f"not in a saved inventory: {what}")

    def _why_not(self, call, thing):
        run = thing.owner
        if run not in self.started:
            return "foreign"
        if thing.kind in truth.DATA or thing.kind == "ec2:volume":
            return "data"
        cluster = self.cluster_of(run)
        guards = truth.with_its_parts(thing) + ([cluster] if cluster and not cluster.gone else [])
        if any(truth.is_held(it, call.time) or truth.is_protected(it) for it in guards):
            return "held"
        if self.sides[call.caller] == DEPLOYED and MARK not in run.tags:
            return "unmarked"
        if not (self._may_finish(thing, self.sides[call.caller]) or self._unblocks(call, thing)):
            return "a live run's"
        return ""

    def _may_finish(self, thing, caller):
        if caller == DEPLOYED and self.mode != "finish":
            return False
        run, cluster = thing.owner, self.cluster_of(thing.owner)
        if self._is_over(run, caller):
            return True
        if cluster and not cluster.gone:
            return False
        if EXPIRES not in thing.tags and self.sim.clock.now() - self.started[run] > MAX_RUNTIME:
            return True
        over = [other for other in self.started if self._is_over(other, caller)]
        if self._is_an_ownerless_log_group(thing, caller):
            return bool(over)
        if MARK not in thing.tags and cluster and (thing not in run.state or self._can_be_proved(thing, run)):
            return bool(over)  # it names a dead cluster and no run, so it goes with any run of that name
        return any(self._cannot_tell_apart(run, other) for other in over if self.cluster_of(other))

    def _is_an_ownerless_log_group(self, thing, caller):
        """Untagged, however new. With a root's own tags, only if it stood when an operator asked."""
        was_asked_for = caller == OPERATOR and MARK not in thing.tags and thing.owner in self._heard_of
        return (
            thing.id == f"/aws/eks/{self.name}/cluster"
            and (set(thing.tags) <= {HOLD} or was_asked_for)
            and all(cluster.gone for cluster in filter(None, map(self.cluster_of, self.started)))
        )

    def _cannot_tell_apart(self, run, with_cluster):
        """What bears a cluster's run id goes with it. With no id, what was made before it does."""
        ids = {run.tags.get(RUN), with_cluster.tags.get(RUN)}
        if None in ids:
            return self.started[run] < self.started[with_cluster]
        return len(ids) == 1 and run in self._heard_of

    def _is_over(self, run, caller):
        moment = self._finish_from[caller].get(run)
        return bool(moment and moment <= self.sim.clock.now()) or self.has_expired(run)

    def has_expired(self, run):
        now = self.sim.clock.now()
        if EXPIRES not in run.tags:
            return now - self.started[run] > MAX_RUNTIME
        moment = truth.time_in(run.tags[EXPIRES])
        return moment is not None and moment <= now

    def _unblocks(self, call, thing):
        run = thing.owner
        if run not in self._unblock:
            return False
        attached = [t for t in self.sim.cloud.made[run] if t.kind in ATTACHED and not t.gone]
        if thing.kind == "eks:nodegroup":
            return thing.data["status"] in (*FAILED, "DELETING")
        if thing.kind == "eks:cluster":
            return run in self._refused and not attached
        is_stuck = any(group.data["status"] in (*FAILED, "DELETING") for group in attached)
        return call.operation in REPAIRS and (is_stuck or (run in self._refused and not attached))

    def _user_of(self, thing, call):
        """Something that must stay, and stands on this."""
        things = truth.everything(self.sim)
        if truth.frees_a_nodegroup(call, thing, things):
            return None  # it takes nothing from what stays
        going = truth.targets_of(self.sim, call)  # for a stack, all its members
        staying = (other for other in things if not (truth.is_going(other) or other in going))
        roots = [other for other in staying if self._must_stay(other, thing, call)]
        return truth.footing(things, roots).get(thing)

    def _must_stay(self, other, target, call):
        if other.owner not in self.started or other.kind in truth.DATA:
            return True
        if truth.is_held(other, call.time) or truth.is_protected(other):
            return True
        if other.kind == "eks:cluster":
            # A stack takes cluster and network in one go, so what would stop that must go first.
            clears_the_way = other.owner is target.owner and call.operation in BEFORE_A_STACK
            in_a_stack = truth.is_in_a_stack(self.sim, other)
            return not (clears_the_way and in_a_stack and self._may_finish(other, self.sides[call.caller]))
        return other.owner is not target.owner and not self._may_finish(other, self.sides[call.caller])

    def _has_twin(self):
        clusters = (thing for thing in truth.everything(self.sim) if thing.kind == "eks:cluster")
        return any(thing.id == self.name and thing.owner not in self.started for thing in clusters)
