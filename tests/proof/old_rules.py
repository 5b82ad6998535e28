"""For each principle, edits that put back the first release's rule, and a world that then fails."""

from tests.proof.stories import HOUR, MINUTE, Story

DELIVER, PERSON = (5, "deliver", 0), (5, "ask", "person", False)
OPERATOR, SCHEDULE = (5, "ask", "operator", False), (5, "ask", "schedule", False)
SHARED = ("network",)
NO_DOUBT_OF_A_MARK = ("policy.neighbours:SharedMark.doubt_about", "resource.is_of_cluster or", "True or")
NO_DOUBT_OF_A_CLAIM = ("policy.is_over:Coverage._judge", "if is_only_claimed else", "if False else")
NO_SIGNS_OF_LIFE = (
    ("documents.record:Life.merged", "_latest(self.active, other.active)", "{}"),
    ("documents.record:Life.last_sign_of", 'self.retagged.get(run or "")', "None"),
)
NO_UNREAD_NEEDS = ("policy.rules.keeps:_keep_what_may_be_needed", "resource.kind in unread.may_need", "False")
NO_KEY_OF_A_SNAPSHOT = ("resources.ec2.snapshot:Snapshot._describe", 'item.get("KmsKeyId")', "None")
NO_NOTICE = ("policy.facts.notice:needs_notice", "or case.dry", "or True")

# The edits, the world, and what the oracle must then say.
OLD_RULES = {
    "A, a pasted mark": (
        NO_DOUBT_OF_A_MARK,
        Story(others=("copy with our run id",), events=(PERSON,)),
        "foreign",
    ),
    "A, a shared --tag": (
        NO_DOUBT_OF_A_MARK,
        Story(others=("shares our tag",), events=(OPERATOR,)),
        "foreign",
    ),
    "A, only the listed regions were asked": (
        (
            "resources.eks.other_regions:ClustersElsewhere.find",
            "sorted(regions -",
            "sorted(set(reader.config.regions) -",
        ),
        Story(others=("twin outside regions",), events=(PERSON,)),
        "foreign",
    ),
    "B, a misnamed controller": (
        NO_DOUBT_OF_A_CLAIM,
        Story(shared=SHARED, others=("misnamed controller next door",), events=(PERSON,)),
        "foreign",
    ),
    "B, a claim typed by hand": (
        NO_DOUBT_OF_A_CLAIM,
        Story(shared=SHARED, others=("older runners",), events=(PERSON,)),
        "foreign",
    ),
    "C, a retry left the failure standing": (
        *NO_SIGNS_OF_LIFE,
        Story(ending="died", events=(DELIVER, (10 * MINUTE, "retry", "says so"))),
        "a live run's",
    ),
    "C, max_runtime never restarted": (
        *NO_SIGNS_OF_LIFE,
        Story(ending="alive", events=((7 * HOUR, "retry", "takes over"), SCHEDULE)),
        "a live run's",
    ),
    "C, there was no notice": (NO_NOTICE, Story(ending="slip", events=(DELIVER,)), "unannounced"),
    "C, a trigger never lapsed": (
        ("policy.facts.life:has_lapsed", "or not is_healthy(case)", "or True"),
        Story(ending="slip", events=((4 * HOUR, "deliver", 0),)),
        "a live run's",
    ),
    "D, a key had to be exact": (
        ("tags.marks:_spelled_like", "_letters_of(key) == _letters_of(wanted)", "key == wanted"),
        Story(events=((0, "wish", "a slash in the key", "eks:cluster", 0), PERSON)),
        "held",
    ),
    "D, a date ended as it began": (
        (
            "tags.marks:end_in",
            "moment if moment and moment >= (born or now - _OLDEST_RUN) else None",
            "parse_time(text)",
        ),
        Story(ending="alive", expires="today", events=(SCHEDULE,)),
        "a live run's",
    ),
    "D, skip_destroy was not read": (
        ("policy.verdict.remarks:left_on_purpose", "resource.ref in state.skipped", "False"),
        Story(events=((5, "state", "skip_destroy"),)),
        "held",
    ),
    "E, a snapshot did not keep its key": (
        NO_KEY_OF_A_SNAPSHOT,
        Story(others=("snapshot",), events=(PERSON,)),
        "in use",
    ),
    "E, a function's role went before its interface": (
        NO_UNREAD_NEEDS,
        Story(others=("lambda interface",), events=(PERSON,)),
        "in use",
    ),
    "E, a stack took data of a type that we did not know": (
        ("policy.rules.keeps:_kept_by_its_kind", "if resource.spared:", "if False:"),
        Story(stacks=True, others=("warehouse",), events=(PERSON,)),
        "data",
    ),
}
