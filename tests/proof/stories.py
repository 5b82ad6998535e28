"""Random worlds. A story is plain data, so a failing one can be pasted into a test.

Adding to one of a story's lists changes what its seeds draw, so give new things a sort of their own.
"""

from dataclasses import dataclass, field

from hypothesis import strategies as st

from eks_teardown.simulator import Switches
from eks_teardown.simulator.worlds.life import PERSON

MINUTE, HOUR, DAY = 60, 3600, 86400
# Mostly short, so that events fall into each other's executions.
DELAYS = (0, 5, 5, 5, MINUTE, MINUTE, 4 * MINUTE, 9 * MINUTE, 21 * MINUTE, 35 * MINUTE, 7 * HOUR)
EXTRAS = (
    "orphan_interface",
    "classic_load_balancer",
    "load_balancer",
    "karpenter",
    "auto_mode",
    "self_managed_group",
    "container_insights",
    "fargate_profiles",
    "pod_identity",
)
# Each of these keeps something of the run's for good.
OBSTACLES = (
    "database",
    "volume",
    "foreign instance",
    "foreign rule",
    "borrowed key",
    "borrowed role",
    "borrowed network",
)
NEIGHBOURS = ("longer name", "shorter name", "twin")
# A living cluster of another name, whose whole root bears our mark.
COPIES = ("copy", "older copy", "copy with our run id", "older copy with our run id")
# What each run's root may have beside its cluster. `stores.py` builds them.
STORES = (
    *("dhcp options", "subnet group", "interruption queue", "empty queue", "full queue"),
    *("database", "public database", "replicated database", "protected database"),
    *("key pair", "placement group", "resource group", "certificate", "endpoint service", "peering"),
    *("function", "function in the vpc"),
    *("aurora", "protected aurora", "bucket", "locked bucket"),
    *("file system", "secret", "parameter", "repository"),
    *("cache", "memcached", "search", "zone"),
)
# `neighbours.py` builds these. Each bears our mark, a tag that the operator gives, or a claim on our cluster.
SHARING_A_MARK = (
    *("twin outside regions", "twin with no cluster yet", "twin with a network here"),
    *("spoke", "shares our tag", "closed regions"),
)
CLAIMING = (
    *("misnamed controller", "misnamed controller next door", "misnamed controller with pods as targets"),
    *("older runners", "newer runners", "security's log group", "restored volume"),
)
NEEDY = ("snapshot", "lambda interface")  # the run's own
IN_A_STACK = ("retained member", "warehouse", "search domain", "cache", "repository", "secret")
# `typing_by_hand.py` has each spelling, and what it means.
HOLDS = (
    *("for good", "for half an hour", "a space after the key", "a slash in the key", "capitals"),
    *("today", "a ticket's number", "false", "last year", "compact"),
)
EXPIRIES = ("today", "last year", "4h", "empty", "milliseconds", "compact", "capitals")
HELD_KINDS = ("eks:cluster", "eks:cluster", "ec2:volume", "autoscaling:group", "ec2:instance", "")
RETRIES = ("says so", "says so", "adds a group", "takes over", "re-tags")
LISTINGS = (
    *(f"ec2 Describe{kind}" for kind in ("Volumes", "Volumes", "Instances", "NetworkInterfaces", "Regions")),
    *("autoscaling Describe*", "autoscaling Describe*", "eks ListClusters", "eks ListNodegroups"),
    *("elbv2 DescribeTargetHealth", "elbv2 Describe*", "resourcegroupstaggingapi *", "iam List*"),
    *("ec2 DescribeSnapshots", "cloudformation ListStackResources"),
)
DATA_CLASSES = (
    "databases",
    "buckets",
    "queues",
    "volumes",
    "file-systems",
    "secrets",
    "repositories",
    "snapshots",
    "caches",
    "search",
    "zones",
)
ENDINGS = ("refused", "stuck", "died", "cluster gone", "alive", "alive with a failed group")
SOURCES = ("schedule", "person", "operator")
FAULTS = ("deny", "throttle", "error500", "lose_reply", "stale_read")
CALLS = (
    *(
        f"{service} {verb}*"
        for service in ("eks", "ec2", "iam", "kms")
        for verb in ("Describe", "List", "De")
    ),
    *("eks DescribeCluster", "eks DeleteCluster", "iam Get*", "logs *", "resourcegroupstaggingapi *", "* *"),
    *(f"ec2 Describe{kind}" for kind in ("Vpcs", "Instances", "NetworkInterfaces", "Subnets", "RouteTables")),
)
STORE_CALLS = (
    *("rds *", "rds Describe*", "rds List*", "rds Delete*", "sqs *", "sqs Get*", "sqs List*", "sqs Delete*"),
    *("s3 GetBucket*", "s3 GetObjectLock*", "s3 List*", "s3 Delete*", "ec2 *DhcpOptions"),
    *("events List*", "events De*", "events RemoveTargets", "resourcegroupstaggingapi *"),
)
OWN_CALLS = (
    *("dynamodb *", "dynamodb GetItem", "dynamodb PutItem", "s3 *", "s3 GetObject", "s3 PutObject"),
    *("sns *", "events *", "stepfunctions StartExecution", "stepfunctions DescribeExecution"),
)
FUNCTIONS = (
    *("intake", "schedule", "cut_short", "admit", "admit", "nodegroups", "cluster", "sweep"),
    *("look_again", "verify", "report", "report", "report"),
)
CALLS_IN = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 50, 80)  # how far a function gets before a blow
# These leave what nobody may repair, or bring a log group back after the watch has ended.
_BEYOND_REPAIR = (("missing_dependency", "fails_forever"), ("log_group_returns", "late"))
_ALL_MOVES = [move for s in Switches.each_moved() for move in s.moved().items() if move not in _BEYOND_REPAIR]
# A longer list would change what every seed draws, so `weather.py` moves the switches after this one.
_DRAWN = _ALL_MOVES.index(("lost_replies", True)) + 1
MOVES, MORE_MOVES = _ALL_MOVES[:_DRAWN], _ALL_MOVES[_DRAWN:]


@dataclass(frozen=True)
class Story:
    ending: str = "refused"  # of the first run
    mode: str = "finish"
    run_ids: str = "distinct"  # or "none", or "same": a re-run with no attempt in its id
    expires: str = "none"  # or "in 4h", "unreadable", or one of EXPIRIES
    marked: bool = True
    shared: tuple = ()  # what the runs use, and a platform team owns
    extras: tuple = ()
    others: tuple = ()
    switches: dict = field(default_factory=dict)
    seed: int = 0
    stacks: bool = False  # CloudFormation's, which may go
    stacked_by: str = "eksctl"  # what then made the first run: this, or one of STACKERS
    deployed: bool = False  # through intake and the state machine, or straight to the stages
    redrive: int | None = None  # a person redrives each stopped execution, this many seconds later
    cap: int = 10
    events: tuple = ()  # each is (seconds after the one before, what happens, its arguments...)
    stores: tuple = ()
    delete_data: tuple = ()
    denied: tuple = ()  # listings, for good
    skew: int = 0  # seconds by which the operator's clock is fast
    fenced: bool = False  # each function has only the rights of its synthesized role
    commands: bool = False  # nothing is deployed, and all goes through the command line
    spoke: bool = False  # the root makes a second cluster
    protects: tuple = ()  # a kind of which one has prevent_destroy, and whether in the "root" or a "module"
    history: str = "answers"  # or "denied", "down" or "flaky". Switches make it late and partial
    standing: tuple = ()  # of STANDING
    logs: str = "the root's"  # or one of LOGS
    users: tuple = ()  # of USERS
    dns_zones: bool = False  # the setting lists the company's zone
    names_buckets: bool = False  # `bucket_names` is set, even with no opt-in
    busy: bool = False  # with all of `routine.py`. Such a world must also see its leaks cleared unaided


def _some(options, most):
    return st.lists(st.sampled_from(options), max_size=most, unique=True).map(tuple)


def _event(name, *arguments):
    delay = st.sampled_from(DELAYS)
    return st.tuples(delay, st.just(name), *arguments)


# Hypothesis mixes numbers from whatever modules are imported into its draws, but none below 100. So all
# here is a choice among fewer than that, and a seed means the same worlds whatever else is edited.
_pick = st.sampled_from(range(60))
_times = st.sampled_from((1, 5, 15, 60))
# Ending a run makes its signals. Only "deliver" passes one on, so they are lost, late and repeated.
_triggers = st.one_of(_event("deliver", _pick), _event("ask", st.sampled_from(SOURCES), st.booleans()))
_events = st.one_of(
    _triggers,
    _event("ask", st.sampled_from(SOURCES), st.just(False)),
    *(_event("nightly") for _ in range(3)),
    _event("end", st.sampled_from(ENDINGS[:4])),
    _event("hold", _pick, st.booleans()),
    _event("pause", st.sampled_from((5 * MINUTE, 4 * HOUR))),
    _event("terraform"),
    _event("plan"),
    _event("kill", st.sampled_from(range(0, 300, 7))),
    _event("fault", st.sampled_from(FAULTS), st.sampled_from(CALLS), _times),
)
_next_night = _event("terraform") | _event("nightly")
_state = _event("state", st.sampled_from(("fresh", "stale")))
_function = st.sampled_from(FUNCTIONS)
_tries = st.sampled_from((1, 1, 2, 4, 4))  # a step has four
# Each lies in wait for its function.
_traps = st.one_of(
    _event("strike", st.just("kill"), _function, st.sampled_from(CALLS_IN), _tries),
    _event("strike", st.just("lose the reply"), _function, st.just(0), _tries),
    _event("strike", st.just("stop"), _function, st.sampled_from(CALLS_IN), st.just(1)),
    _event("fault", st.sampled_from(FAULTS[:4]), st.sampled_from(OWN_CALLS), _times, _function),
)
_meddling = st.one_of(
    _event("stop"),
    _event("ask", st.just("person"), st.booleans()),
    _event("deliver", _pick),
    _event("nightly"),
    _event("fault", st.sampled_from(FAULTS), st.sampled_from(OWN_CALLS), _times),
)


def _stories(before, trigger, after, **fields):
    usual = {
        "ending": st.sampled_from(ENDINGS),
        "mode": st.sampled_from(("finish",) * 6 + ("unblock", "observe")),
        "run_ids": st.sampled_from(("distinct", "distinct", "none", "same")),
        "expires": st.sampled_from(("none", "none", "in 4h", "unreadable")),
        "marked": st.sampled_from((True,) * 15 + (False,)),
        "shared": _some(("network", "key", "role"), 2),
        "extras": _some(EXTRAS, 2),
        "others": _some(NEIGHBOURS * 2 + OBSTACLES, 2),
        "switches": _some(MOVES, 3).map(dict),
        "seed": _pick,
    }
    parts = st.tuples(before, trigger, st.lists(after, min_size=2, max_size=5))
    return st.builds(Story, **usual | fields, events=parts.map(lambda it: (*it[0], it[1], *it[2])))


def _either(*strategies):
    """Each as often as the others. `one_of` would weigh them by their branches."""
    return st.sampled_from(strategies).flatmap(lambda strategy: strategy)


stories = _stories(st.lists(_events, max_size=2), _triggers, _events)
stories_with_a_state = _stories(
    st.lists(_either(_events, _next_night, _next_night), max_size=3),
    _either(_triggers, _state),
    _either(_events, _event("nightly"), _state),
    marked=st.booleans(),
)
stories_with_stacks = _stories(
    st.lists(_either(_events, _next_night), max_size=3), _triggers, _events, stacks=st.just(True)
)
deployed_stories = _stories(
    # With no time between them, or the run would have expired before its event came.
    st.lists(_traps.map(lambda event: (0, *event[1:])), min_size=1, max_size=4),
    _event("deliver", _pick) | _event("ask", st.just("person"), st.booleans()),
    _either(_events, _meddling, _meddling),
    deployed=st.just(True),
    redrive=st.sampled_from((None, None, 5, 4 * MINUTE, 35 * MINUTE, 7 * HOUR)),
    cap=st.sampled_from((10, 10, 1)),
    # What expires is cleared in the end, whether or not a request was lost.
    expires=st.sampled_from(("unreadable", "unreadable", "none", "in 4h")),
)
_around_stores = _either(
    _events,
    _events,
    _event("nightly"),
    _event("write"),
    _event("fault", st.sampled_from(FAULTS), st.sampled_from(STORE_CALLS), _times),
)


def _with_data(stores, delete_data):
    copy = st.tuples(st.sampled_from(COPIES))
    return _stories(
        st.lists(_around_stores, max_size=2),
        _triggers,
        _around_stores,
        stores=stores,
        delete_data=delete_data,
        others=_either(st.just(()), _some(COPIES, 1), copy, _some(NEIGHBOURS + OBSTACLES, 2)),
        deployed=st.sampled_from((False, False, False, False, True)),
    )


stories_with_data = _with_data(
    st.lists(st.sampled_from(STORES), min_size=2, max_size=5, unique=True).map(tuple),
    _either(st.just(DATA_CLASSES), st.just(()), _some(DATA_CLASSES, 3)),
)
# Chance can miss a store under one setting, so each is also dealt into a hand that is played under both.
HANDS = 5
stories_with_dealt_stores = {
    f"hand-{hand + 1}-{fate}": _with_data(st.just(STORES[hand::HANDS]), st.just(opted_in))
    for hand in range(HANDS)
    for fate, opted_in in (("kept", ()), ("opted-in", DATA_CLASSES))
}

_operator = _event("ask", st.just("operator"), st.booleans())
_retry = _event("retry", st.sampled_from(RETRIES))
_wish = _event("wish", st.sampled_from(HOLDS), st.sampled_from(HELD_KINDS), _pick)
_stale = _event("fault", st.just("stale_read"), st.sampled_from(CALLS), _times)
_end = _event("end", st.sampled_from(ENDINGS[:4]))
_around_life = _either(_retry, _retry, _triggers, _triggers, _end, _event("mute", _times), _stale, _events)
_impolite = SHARING_A_MARK + CLAIMING + COPIES[::3]
_denied = _either(st.just(()), st.just(()), _some(LISTINGS, 2))


def _at_least_one(options, most):
    return st.lists(st.sampled_from(options), min_size=1, max_size=most, unique=True).map(tuple)


stories_with_impolite_neighbours = _stories(
    st.lists(_either(_events, _next_night), max_size=2),
    _either(_triggers, _operator, _state),
    _either(_events, _events, _operator),
    others=_at_least_one(_impolite, 3),
    shared=_either(st.just(("network",)), _some(("network", "key", "role"), 2)),
    delete_data=st.sampled_from(((), ("volumes",))),
    denied=_denied,
)
stories_of_revived_runs = _stories(
    st.lists(_either(_retry, _triggers, _event("mute", _times)), max_size=2),
    _triggers,
    _either(_around_life, _around_life, _around_life, _event("mode", st.just("finish")), _event("nightly")),
    ending=st.sampled_from(("refused", "slip", "slip", "died", "died", "alive", "cluster gone")),
    mode=st.sampled_from(("finish", "finish", "finish", "unblock")),
    others=st.just(()),
    skew=st.sampled_from((0, 4 * MINUTE, 4 * MINUTE, -4 * MINUTE)),
)
stories_with_wishes = _stories(
    st.lists(_wish, max_size=2),
    _either(_triggers, _operator, _event("state", st.just("skip_destroy"))),
    _either(_wish, _triggers, _stale, _events),
    expires=st.sampled_from(("none", "none", *EXPIRIES)),
    others=_some(NEEDY + IN_A_STACK, 2),
    stacks=st.sampled_from((False, False, True)),
    denied=_denied,
)
_hostile_and_deployed = {
    "ending": st.sampled_from((*ENDINGS, "slip", "died")),
    "expires": st.sampled_from(("none", "none", "unreadable", "unreadable", *EXPIRIES)),
    "others": _some(_impolite + NEEDY, 2),
    "deployed": st.just(True),
}
hostile_deployed_stories = _stories(
    st.lists(_either(_wish, _retry, _traps, _event("mute", _times)), max_size=2),
    _event("deliver", _pick),
    _either(_around_life, _around_life, _wish, _meddling),
    **_hostile_and_deployed,
    denied=_denied,
)
fenced_stories = _stories(
    st.lists(_wish, max_size=1),
    _event("deliver", _pick) | _event("ask", st.just("person"), st.booleans()),
    _either(_around_life, _events),
    **_hostile_and_deployed,
    mode=st.just("finish"),
    stores=_some(STORES, 2),
    delete_data=st.just(DATA_CLASSES),
    fenced=st.just(True),
)

# The command line's worlds. `stand_in/terraform.py` acts out these troubles.
REFUSALS = ("variable", "lock", "bad flag", "backend", "policy", "declined", "killed at once")
UNREACHABLE = ("helm provider", "helm refresh", "aws provider")
HALFWAY = ("credentials expire", "killed", "interrupted")
PULLS = ("works", "a hook's line", "a hook's words", "fails")
PROTECTED_KINDS = ("kms:key", "logs:log-group", "iam:role", "ec2:vpc", "eks:cluster")
GROWTHS = ("a node group", "a role")


def _one(options):
    return st.tuples(st.sampled_from(options))


def _after(delays, event):
    return st.tuples(st.sampled_from(delays), event).map(lambda it: (it[0], *it[1][1:]))


_troubles = _either(
    st.just(()),
    _one(REFUSALS),
    _one(REFUSALS),
    _one(UNREACHABLE),
    _one(HALFWAY),
    st.tuples(st.sampled_from(REFUSALS), st.sampled_from(UNREACHABLE)),
)
_destroy = _event(
    "destroy",
    _troubles,
    _either(st.none(), st.none(), _troubles),
    st.sampled_from((0, 1, 2, 3, 5, 12, 20)),
    st.sampled_from(("works",) * 5 + PULLS),
    st.sampled_from(("the newest run's",) * 3 + ("the first run's",)),
)
_unattended = _either(_event("check"), _event("reap"), _event("night"))
_overdue = _after((7 * HOUR, 24 * HOUR), _unattended)
_fault = _event("fault", st.sampled_from(FAULTS), st.sampled_from(CALLS), _times)
_kill = _event("kill", st.sampled_from(range(0, 300, 7)))
_hold = _event(
    "wish", st.sampled_from(HOLDS), st.sampled_from((*HELD_KINDS, *PROTECTED_KINDS, "rds:db")), _pick
)
_grow = _event("grow", st.sampled_from(GROWTHS))
_compare = _event("compare")
_around_commands = _either(
    _fault, _fault, _kill, _hold, _hold, _grow, _end, _event("nightly"), _event("terraform")
)
_protects = st.tuples(st.sampled_from(PROTECTED_KINDS), st.sampled_from(("root", "module")))
_careless = tuple(other for other in _impolite if other != "spoke")  # here the root has its own


def _with_commands(before, trigger, after, **fields):
    usual = {
        "commands": st.just(True),
        "mode": st.just("finish"),
        "shared": _either(_some(("network", "key", "role"), 2), st.just(()), st.just(("default network",))),
        "others": _either(st.just(()), _some(NEIGHBOURS + OBSTACLES, 2), _some(_careless, 2), _one(COPIES)),
        "stores": _either(st.just(()), st.just(()), _some(("database", *STORES), 2)),
        "expires": st.sampled_from(("none",) * 5 + ("in 4h", "unreadable")),
        "denied": _either(st.just(()), st.just(()), _denied),
    }
    return _stories(st.lists(before, max_size=2), trigger, after, **usual | fields)


stories_of_destroy = _with_commands(
    _around_commands,
    _after((0, 5, MINUTE, 7 * HOUR), _destroy),
    _either(_around_commands, _around_commands, _overdue, _destroy),
    ending=st.sampled_from(("alive", "alive", "alive with a failed group", "died", "refused", "stuck")),
    protects=_either(st.just(()), st.just(()), _protects),
)
stories_of_check_and_reap = _with_commands(
    _around_commands,
    _overdue,
    _either(_around_commands, _around_commands, _unattended),
    protects=_either(st.just(()), st.just(()), st.just(()), _protects),
)
_run_state = _event("run_state", st.sampled_from(("fresh", "fresh", "stale")))
stories_of_two_clusters = _with_commands(
    _around_commands,
    _either(_run_state, _destroy, _overdue),
    _either(_around_commands, _around_commands, _run_state, _destroy, _unattended),
    spoke=st.just(True),
    marked=st.sampled_from((True, True, True, False)),
    protects=_either(st.just(()), st.just(()), st.just(()), _protects),
)
_late_growth = _after((5 * HOUR, 7 * HOUR, 7 * HOUR), _grow)
stories_of_one_answer = _with_commands(
    _either(_late_growth, _late_growth, _around_commands),
    _after((10 * MINUTE, 10 * MINUTE, 2 * HOUR, 7 * HOUR), _compare),
    _either(_late_growth, _around_commands, _compare, _after((7 * HOUR,), _compare)),
    ending=st.sampled_from(("alive", "alive", *ENDINGS)),
)

# The worlds of an account that has a past and other people. `lasting.py` builds the first two.
STANDING = ("ci role", "network", "key", "one root")  # with the last, each apply tags the network and key
LOGS = ("the root's", "left to EKS", "months", "months, sent on", "months of insights")
USERS = (
    *("reader", "dead letters", "function on a role", "function on an image", "invoker", "rotation"),
    *("template with a key pair", "template with a group", "shared snapshot", "unknown workload"),
    "own reader",
)
STIRS = ("upgrade", "group upgrade", "add-on", "the run's change", "a person's change", "sign-in", "sign-in")
BORROWINGS = ("role", "key", "snapshot")
NEW_READS = (
    *("lambda ListEventSourceMappings", "lambda ListFunctions", "lambda GetPolicy", "sqs ListDeadLetter*"),
    *("ec2 DescribeSnapshotAttribute", "ec2 DescribeLaunchTemplateVersions", "kms GetKeyLastUsage"),
    *("logs DescribeSubscriptionFilters", "logs DescribeLogStreams", "logs FilterLogEvents"),
    "eks ListUpdates",
)
_stir = _event("stir", st.sampled_from(STIRS))
_late_stir = _after((5 * HOUR + 50 * MINUTE, 7 * HOUR, 7 * HOUR), _stir)
_borrow = _after((HOUR, 2 * HOUR, 7 * HOUR), _event("borrow", st.sampled_from(BORROWINGS)))
_SOON = (MINUTE, 10 * MINUTE, 21 * MINUTE, 35 * MINUTE, 2 * HOUR, 7 * HOUR)


def _in_an_old_account(before, trigger, after, **fields):
    usual = {
        "busy": st.just(True),
        "mode": st.just("finish"),
        "marked": st.just(True),
        "expires": st.just("none"),
        "ending": st.sampled_from(("alive", "died", "died", *ENDINGS)),
        "shared": st.just(()),
        "others": _either(st.just(()), st.just(()), _some(NEIGHBOURS[:2], 1)),
        "standing": _either(st.just(()), _at_least_one(STANDING, 4), st.just(STANDING)),
        "logs": st.sampled_from(LOGS),
        "users": _either(st.just(()), _at_least_one(USERS, 3)),
        "stores": st.sampled_from(((), (), (), ("bucket",))),
        "delete_data": st.sampled_from(((), DATA_CLASSES, (*DATA_CLASSES, "logs"))),
        "denied": _either(st.just(()), st.just(()), _some(NEW_READS, 3)),
    }
    first = st.lists(_either(_late_stir, _late_stir, _borrow, before), max_size=2)
    return _stories(first, _after(_SOON, trigger), _either(after, after, _stir, _borrow), **usual | fields)


_expiry = _event("ask", st.just("schedule"), st.just(False))
lasting_stories = _in_an_old_account(_next_night, _either(_triggers, _expiry), _either(_events, _expiry))
lasting_deployed_stories = _in_an_old_account(
    _next_night, _either(_event("deliver", _pick), _expiry), _events, deployed=st.just(True)
)
_good_destroy = _event("destroy")
lasting_stories_of_commands = _in_an_old_account(
    _either(_good_destroy, _event("terraform")),
    _either(_unattended, _unattended, _good_destroy, _compare),
    _either(_unattended, _overdue, _destroy, _fault, _kill),
    commands=st.just(True),
)

# Refusals that only history shows: the run's own, and those of strangers, which prove nothing alone.
STRANGERS = (PERSON, "cleaner/nightly", "user/ci")
_slip = _event("slip", st.sampled_from(STRANGERS))
_REFUSED = ("refused", "refused", "stuck", "slip", "alive", "alive", "alive with a failed group")
_WITHIN_HOURS = (MINUTE, 10 * MINUTE, 21 * MINUTE, 35 * MINUTE, HOUR, 4 * HOUR)
_after_a_refusal = _either(_slip, _slip, _slip, _stir, _grow, _hold)
stories_of_refusals = _with_commands(
    _after_a_refusal,
    _after(_WITHIN_HOURS, _unattended),
    _either(_after_a_refusal, _around_commands, _after(_WITHIN_HOURS, _unattended)),
    ending=st.sampled_from(_REFUSED),
    marked=st.just(True),
)
stories_with_no_trail = _stories(
    st.lists(_either(_slip, _slip, _stir, _retry), max_size=2),
    _after(_WITHIN_HOURS, _expiry),
    _either(_slip, _stir, _retry, _wish, _event("nightly"), _after(_WITHIN_HOURS, _expiry)),
    ending=st.sampled_from(_REFUSED),
    deployed=st.booleans(),
)

# Jobs that have their CI system's lock. So only a job applies, or a person, who takes no lock.
STEPS = ("the next job's first", "a later one of the last job's")
_job = _event("job", st.sampled_from((STEPS[0], *STEPS)))
_beside_the_lock = _either(_hold, _stir, _slip, _fault, _kill, _good_destroy, _event("by_hand"))
_left_free = st.tuples(_after((5,), _good_destroy), _after((HOUR,), _event("by_hand")))
_with_distinct_ids = st.sampled_from(("distinct",) * 4 + ("same", "none"))
stories_under_a_lock = _with_commands(
    _beside_the_lock,
    _job,
    _either(_beside_the_lock, _job),
    run_ids=_with_distinct_ids,
    protects=_either(st.just(()), st.just(()), st.just(()), _protects),
)
lasting_stories_under_a_lock = _in_an_old_account(
    _beside_the_lock,
    _job,
    _either(_beside_the_lock, _job),
    commands=st.just(True),
    run_ids=_with_distinct_ids,
)
stories_of_a_persons_cluster = _stories(
    _left_free,
    _after(_WITHIN_HOURS, _job),
    _either(_beside_the_lock, _job),
    commands=st.just(True),
    mode=st.just("finish"),
    marked=st.just(True),
    ending=st.just("alive"),
    others=st.just(()),
    switches=st.just({"log_group_returns": "never"}),
)

# The worlds of roots that have more than a cluster needs. Each list is apart, so that no other seed changes.
CLEARED = (
    *("alarm", "topic", "alerts", "user", "prefix list", "mapping", "record", "ingress"),
    *("transit attachment", "peering with the runners", "empty bucket", "empty repository", "empty zone"),
)
OPTED_IN = ("secret with a window", "table", "table with a reader", "multi-az database", "failed database")
STUBBORN = ("stream", "vault", "mesh", "protected table", "lock table", "stopped aurora", "cut-off cache")
MORE_STORES = (*CLEARED, *OPTED_IN, *STUBBORN)
EVERY_CLASS = (*DATA_CLASSES, "tables")
MORE_USERS = (
    *("subscriber", "subscriber elsewhere", "on call", "alarm on a topic", "composite alarm"),
    *("rule on a prefix list", "shared prefix list", "person at the console"),
)
MORE_CALLS = (
    *("cloudwatch *", "cloudwatch Describe*", "sns List*", "sns Get*", "iam *AccessKey*", "iam *User*"),
    *("route53 List*", "route53 Change*", "ec2 *PrefixList*", "ec2 *TransitGateway*", "ec2 *Peering*"),
    *(
        "s3 List*",
        "ecr *",
        "dynamodb De*",
        "kinesis *",
        "lambda *Mapping*",
        "secretsmanager *",
        "resourcegroupstaggingapi *",
    ),
)
MORE_HELD = ("elbv2:loadbalancer", "sns:", "cloudwatch:", "iam:user", "ec2:transit", "ec2:prefix", "s3:", "")
IN_THE_VPC = ("foreign instance", "foreign rule", "tagged foreign rule", "borrowed network")
_none = st.just(())
_around_a_full_root = _either(
    _event("write"),
    _event("repoint"),
    _event("nightly"),
    _event("wish", st.sampled_from(HOLDS[:2]), st.sampled_from(MORE_HELD), _pick),
    _event("fault", st.sampled_from(FAULTS), st.sampled_from(MORE_CALLS), _times),
    _after((7 * HOUR,), _event("borrow", st.just("user"))),
)


def _with_a_full_root(before, trigger, after, **fields):
    stubborn = _either(_none, _at_least_one(STUBBORN, 2))
    cleared = st.lists(st.sampled_from(CLEARED), min_size=3, max_size=6, unique=True).map(tuple)
    usual = {
        "mode": st.just("finish"),
        "marked": st.just(True),
        "expires": st.just("none"),
        "shared": st.sampled_from(((), (), (), ("network",))),
        "stores": st.tuples(cleared, _some(OPTED_IN, 2), stubborn).map(lambda some: sum(some, ())),
        "users": _either(_none, _at_least_one(MORE_USERS, 3)),
        "others": _either(_none, _none, _one(COPIES), _one(IN_THE_VPC)),
        "standing": st.sampled_from(((), (), ("ci's stores",))),
        "delete_data": st.sampled_from(((), DATA_CLASSES, EVERY_CLASS, EVERY_CLASS)),
        "dns_zones": st.sampled_from((True, True, False)),
        "names_buckets": st.booleans(),
    }
    # With nothing that must stay, the oracle demands `clean`.
    unhindered = {"stores": cleared, "users": _none, "others": _none}
    first = st.lists(_either(_around_a_full_root, _around_a_full_root, before), max_size=2)
    later = _either(_around_a_full_root, after)
    return _either(*(_stories(first, trigger, later, **usual | some | fields) for some in ({}, unhindered)))


stories_of_full_roots = _with_a_full_root(_next_night, _either(_triggers, _operator, _state), _events)
deployed_stories_of_full_roots = _with_a_full_root(
    _next_night,
    _event("deliver", _pick) | _event("ask", st.just("person"), st.booleans()),
    _events,
    deployed=st.just(True),
    fenced=st.sampled_from((False, False, True)),
)
stories_of_commands_on_full_roots = _with_a_full_root(
    _either(_good_destroy, _kill),
    _either(_overdue, _job, _destroy),
    _either(_overdue, _job, _kill),
    commands=st.just(True),
)

# As above, so that each way in meets every store and every user.
stories_of_dealt_roots = {
    f"full-root-{hand + 1}-{way_in}": _with_a_full_root(
        _next_night,
        trigger,
        after,
        stores=st.just(MORE_STORES[hand::3]),
        users=st.just(MORE_USERS[hand::3]),
        delete_data=st.just(EVERY_CLASS),
        **dict.fromkeys(flags, st.just(True)),
    )
    for hand in range(3)
    for way_in, flags, trigger, after in (
        ("fenced", ("deployed", "fenced"), _event("deliver", _pick), _events),
        ("commands", ("commands",), _overdue, _job),
    )
}
STACKERS = ("cdk", "cdk's second version", "pulumi")
stories_with_other_stacks = _stories(
    st.lists(_either(_events, _wish), max_size=2),
    _either(_triggers, _operator),
    _events,
    stacks=st.just(True),
    stacked_by=st.sampled_from(STACKERS),
    marked=st.just(True),
    shared=st.sampled_from(((), (), ("network",))),
    deployed=st.sampled_from((False, False, False, True)),
)
