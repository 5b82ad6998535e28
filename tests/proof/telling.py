"""Builds a story's world, lets its events happen, and returns what the oracle disliked."""

from contextlib import suppress
from datetime import timedelta

from botocore.exceptions import ClientError

from eks_teardown.simulator import Switches, worlds
from eks_teardown.simulator.worlds.builder import Owner, allow
from tests.harness import NAME, tags
from tests.proof import stores, truth
from tests.proof.deployed_trial import DeployedTrial
from tests.proof.oracle import State
from tests.proof.stories import COPIES, OBSTACLES
from tests.proof.trial import Trial
from tests.proof.truth import EXPIRES, HOLD, MARK, RUN
from tests.terraform import states

NEEDED_BY_NO_STORE = ("eks:", "iam:", "events:", "kms:alias", "elb", "autoscaling:")
NEEDED_BY_NO_STORE += ("ec2:instance", "ec2:natgateway", "ec2:elastic-ip", "ec2:vpc-endpoint")


def violations_in(story):
    stage, teller = (DeployedTrial, DeployedTelling) if story.deployed else (Trial, Telling)
    options = {"seed": story.seed, "mode": story.mode, "poll": 120, "max_clusters_per_hour": story.cap}
    options |= dict.fromkeys(("delete_stacks", "lift_termination_protection"), story.stacks)
    if story.delete_data:
        options["delete_data"] = list(story.delete_data)
    if "buckets" in story.delete_data:
        options["bucket_names"] = ["*-data", "*-bucket"]  # a neighbour's too: names are no excuse
    with stage(Switches(**story.switches), **options) as trial:
        telling = teller(trial, story)
        trial.start(telling.events())
        trial.play()
        telling.clear_up()
        return trial.oracle.violations


class Telling:
    def __init__(self, trial, story):
        self.trial, self.story, self.sim = trial, story, trial.sim
        self.runs, self.alive, self.signals = [], [], []
        self._applied = []  # each run's state, as its apply left it
        self._options = self._shared()
        for copy in (other for other in story.others if other.startswith("older copy")):
            self._add_a_copy(copy)
        first = self.nightly()
        for extra in story.extras:
            getattr(worlds, extra)(first)
        for other in story.others:
            if other not in COPIES:
                self._add(other, first)
            elif not other.startswith("older"):
                self._add_a_copy(other)
        if story.ending == "alive with a failed group":
            first.fail_nodegroup()
        elif story.ending != "alive":
            self.end(story.ending)

    def events(self):
        for delay, name, *arguments in self.story.events:
            yield delay
            getattr(self, name)(*arguments)

    def nightly(self):
        story = self.story
        run_id = {"distinct": str(100 + len(self.runs)), "same": "100", "none": None}[story.run_ids]
        expiry = {"in 4h": self._in(hours=4), "unreadable": "tomorrow"}.get(story.expires)
        run_tags = tags(run_id, **({EXPIRES: expiry} if expiry else {})) if story.marked else {"Team": "ci"}
        build = {"build": worlds.eksctl} if story.stacks and not self.runs else {}
        self.runs.append(run := self.trial.nightly(run_tags, **build, **self._options))
        stores.add(run, story.stores)
        self.alive.append(run)
        self._applied.append(_state_of(run))
        return run

    def end(self, how):
        """The newest run that is still alive fails, and says so."""
        if not self.alive:
            return
        run = self.alive.pop()
        cluster = self.trial.oracle.cluster_of(run)
        if cluster and cluster.data["status"] == "ACTIVE" and not cluster.gone and self._is_whole(run):
            self._fail(run, how)
        if RUN in run.tags:
            self.signals += [self.trial.signal(s, run.tags[RUN]) for s in ("ci-failure", "run-over")]

    def deliver(self, pick):
        if self.signals:
            self.trial.deliver(self.signals[pick % len(self.signals)])
        else:
            self.ask("schedule", False)

    def ask(self, source, names_run):
        run = self.runs[0].tags.get(RUN) if names_run and source != "schedule" else None
        self.trial.deliver(self.trial.signal(source, run))

    def state(self, which):
        """An operator gives the newest run's state as it is now, or an old copy of the run's before."""
        state = _state_of(self.runs[-1]) if which == "fresh" else self._applied[-2:][0]
        self.trial.deliver(self.trial.signal("operator", state=state))

    def plan(self):
        self.trial.deliver(self.trial.signal("person"), dry_run=True)

    def hold(self, pick, lapses):
        made = (thing for run in self.runs for thing in self.sim.cloud.made[run])
        things = [t for t in made if t.tags and truth.exists(t) and not truth.is_going(t)]
        if things:
            thing = things[pick % len(things)]
            thing.tags[HOLD] = self._in(minutes=30) if lapses else "debugging"
            self.trial.oracle.was_held |= thing.kind == "eks:cluster"

    def write(self):
        stores.write_to_all(self.sim)

    def pause(self, seconds):
        self.trial.pause(seconds)

    def terraform(self):
        for run in [run for run in self.runs if run not in self.alive][-1:]:
            self.trial.start(self.trial.terraform(run))

    def kill(self, after_calls):
        self.trial.kill(after_calls)

    def fault(self, kind, calls, times, caller=None):
        # Nothing can see through a read that hides a hold, the next run or a new message.
        hides = any(event[1] in ("hold", "nightly", "write") for event in self.story.events)
        if kind != "stale_read" or not hides:
            self.sim.faults.add(
                *calls.split(), kind, times=times, caller=caller, when=lambda call: _can_meet(call, kind)
            )

    def clear_up(self):
        """All is calm and every run is over: a person's plan must come true, and leave nothing."""
        trial, oracle = self.trial, self.trial.oracle
        self._calm()
        self.sim.clock.sleep(3600)
        if MARK not in self.runs[0].tags or not any(map(oracle.left_of, self.runs)):
            return
        plan = trial.attempt(trial.signal("operator"), dry_run=True)
        oracle.writes.clear()
        before = truth.everything(self.sim)
        report = trial.attempt(trial.signal("operator"))
        oracle.judge_plan([row.id for row in plan.resources if row.action == "would_delete"], before)
        if report.outcome != "clean" and not self._has_obstacle():
            oracle.wrong(f"no recovery: {report.outcome}, {report.reason}")
        if self.story.stores:
            self._judge_what_is_left(report.outcome)
        if report.outcome == "clean" and "twin" not in self.story.others and self.nightly().collisions:
            oracle.wrong(f"false clean: the next apply fails with {self.runs[-1].collisions[0]}")

    def _judge_what_is_left(self, outcome):
        """Once RDS has written its last logs. A kept store or a copy is no reason to keep everything."""
        self.sim.clock.sleep(600)
        oracle = self.trial.oracle
        oracle.judge_report(outcome, self.runs)
        if self._has_a_foreign_obstacle():
            return
        must_go = ("eks:",) if set(COPIES).intersection(self.story.others) else NEEDED_BY_NO_STORE
        if left := [t.key for run in self.runs for t in oracle.left_of(run) if t.kind.startswith(must_go)]:
            oracle.wrong(f"kept too much: {sorted(left)[:4]} of {len(left)}")

    def _has_obstacle(self):
        oracle = self.trial.oracle
        keeps_data = any(oracle.is_kept_store(thing) for run in self.runs for thing in oracle.left_of(run))
        return (
            keeps_data or self._has_a_foreign_obstacle() or bool(set(COPIES).intersection(self.story.others))
        )

    def _has_a_foreign_obstacle(self):
        story = self.story
        # Karpenter's instance profile may be the twin's, and holds a role without which no stack can go.
        holds_a_stack = story.stacks and "twin" in story.others and "karpenter" in story.extras
        lends_options = "network" in story.shared and "dhcp options" in story.stores
        return (
            holds_a_stack
            or lends_options
            or bool(set(OBSTACLES).intersection(story.others) - {"database", "volume"})
        )

    def _calm(self):
        self.trial.calm()
        for thing in truth.everything(self.sim):
            thing.tags.pop(HOLD, None)

    def _is_whole(self, run):
        return all(truth.exists(thing) and not truth.is_going(thing) for thing in run.state)

    def _fail(self, run, how):
        if how == "cluster gone":
            for group in run.client("eks").list_nodegroups(clusterName=NAME)["nodegroups"]:
                with suppress(ClientError):
                    run.client("eks").delete_nodegroup(clusterName=NAME, nodegroupName=group)
            self.sim.clock.sleep(300)
        elif how != "died":
            group = run.fail_nodegroup("last", remote_access=how == "stuck")
            if how == "stuck":
                worlds.hold_by_interface(run, group)
                worlds.hold_by_rule(run, group)
        if how != "died" and run.delete_cluster():
            self.signals.append(self.trial.signal("refused-delete"))
        elif how != "died":
            self.sim.clock.sleep(600)

    def _shared(self):
        platform, options, cluster = Owner(self.sim, "us-east-1", {"Team": "platform"}), {}, {}
        if "network" in self.story.shared:
            options["vpc"] = worlds.shared_network(self.sim)
        if "key" in self.story.shared:
            cluster |= _encrypted_by(platform.client("kms").create_key()["KeyMetadata"]["Arn"])
        if "role" in self.story.shared:
            cluster["roleArn"] = platform.create_role(f"{NAME}-shared", {"Service": "eks.amazonaws.com"})
        return {**options, "cluster": cluster}

    def _add(self, other, run):
        def neighbour(name, **options):
            options = {"prefix": other.replace(" ", "-"), "nodegroups": False, **options}
            return worlds.nightly(self.sim, name, tags=tags("100", name), **options)

        {
            "longer name": lambda: worlds.container_insights(neighbour(f"{NAME}-2", **self._options)),
            "shorter name": lambda: neighbour(NAME[:-1]),
            "twin": lambda: neighbour(NAME, region="eu-west-1", iam_suffix="-eu"),
            "borrowed key": lambda: neighbour("prod-a", cluster=_encrypted_by(run.key_arn)),
            "borrowed role": lambda: neighbour(
                "prod-b", region="eu-west-1", cluster={"roleArn": run.cluster_role_arn}
            ),
            "borrowed network": lambda: neighbour("prod-c", vpc=run),
            "foreign instance": lambda: worlds.foreign_instance(run, groups=[run.node_security_group_id]),
            "foreign rule": lambda: _foreign_rule(run),
            "database": lambda: _database_by_hand(run),
            "volume": lambda: worlds.csi_volume(run),
        }[other]()

    def _add_a_copy(self, which):
        """Someone pasted our `default_tags` into another root."""
        run_id = "100" if which.endswith("our run id") else "900"
        its_tags = tags(None if self.story.run_ids == "none" else run_id)
        copy = worlds.nightly(self.sim, "staging-eks", tags=its_tags, nodegroups=False, **self._options)
        worlds.with_data(copy)
        worlds.load_balancer(copy, "network", tags=its_tags)
        copy.create_role("staging-uploader", {"Service": "pods.eks.amazonaws.com"})
        with copy.owning():
            worlds.foreign_instance(copy, tags=its_tags)
        self.sim.clock.sleep(60)

    def _in(self, **span):
        return (self.sim.clock.now() + timedelta(**span)).isoformat()


class DeployedTelling(Telling):
    def __init__(self, trial, story):
        super().__init__(trial, story)
        trial.redrive_after = story.redrive

    def strike(self, blow, function, after_calls, times):
        self.trial.strike(blow, function, after_calls, times)

    def stop(self):
        self.trial.stop()

    def clear_up(self):
        """With no help from anyone, the schedule must first finish what was earned."""
        story = self.story
        self._calm()
        can_finish = story.mode == "finish" and story.marked and not self._has_obstacle()
        self.trial.leave_to_the_schedule(can_finish)
        super().clear_up()


def _can_meet(call, fault):
    return fault != "stale_read" or call.service not in ("s3", "dynamodb")  # their reads are consistent


def _state_of(run):
    text = states.as_json(states.resources_of(run))
    return State(run, tuple(filter(truth.exists, run.state)), text)


def _encrypted_by(key_arn):
    return {"encryptionConfig": [{"resources": ["secrets"], "provider": {"keyArn": key_arn}}]}


def _database_by_hand(run):
    """The run's own, but not in its state, so that no destroy removes it."""
    worlds.database(run, protected=False)
    run.state[:] = [thing for thing in run.state if not thing.kind.startswith("rds:")]


def _foreign_rule(run):
    names = {"GroupName": "monitoring", "Description": "Another team's", "VpcId": run.vpc_id}
    allow(run, run.client("ec2").create_security_group(**names)["GroupId"], run.node_security_group_id)
