"""Each rendering tells the same story, fits its limits, and keeps other people's text as text."""

import io
import json
import re
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from eks_teardown.documents.report import Action, Cause, Row, Subject
from eks_teardown.model import Outcome
from eks_teardown.reporting.chat import amazon_q_message, slack_message
from eks_teardown.reporting.html import html_of
from eks_teardown.reporting.links import console_url, object_url
from eks_teardown.reporting.markdown import markdown_of
from eks_teardown.reporting.plain import subject_of, text_of
from eks_teardown.reporting.terminal import console_on, print_report
from eks_teardown.reporting.text import printable
from eks_teardown.reporting.view import view_of
from tests.reporting.samples import (
    HOSTILE,
    huge,
    out_of_time,
    plan_with_a_denied_read,
    real,
    saying,
    with_a_database,
    with_data,
)

pytestmark = pytest.mark.xdist_group("reports")
OUR_LINK = re.compile(r"https://us-east-1\.console\.aws\.amazon\.com/[\w/?=&#%:;.~-]+")


def terminal(report):
    print_report(report, console_on(stream := io.StringIO()), whole=True)
    return stream.getvalue()


def texts_in(data):
    if isinstance(data, str):
        return [data]
    values = data.values() if isinstance(data, dict) else data if isinstance(data, list) else []
    return [text for value in values for text in texts_in(value)]


RENDERINGS = {
    "terminal": terminal,
    "email": text_of,
    "markdown": markdown_of,
    "html": lambda report: unescape(re.sub("</?span>", "", html_of(report).partition("<body>")[2])),
    "amazon q": lambda report: "\n".join(texts_in(amazon_q_message(report)["content"])),
    "slack": lambda report: "\n".join(texts_in(slack_message(report))),
}
each_rendering = pytest.mark.parametrize("render", RENDERINGS.values(), ids=RENDERINGS)


@pytest.mark.parametrize("name", [name for name in RENDERINGS if name != "terminal"])
def test_the_lead_comes_first_and_nothing_is_missing(name):
    report = real()["blocked"]
    text = " ".join(RENDERINGS[name](report).split())

    parts = ["blocked", "next run can start", "NodeCreationFailure", report.next_command, "EKS lists it"]
    parts += ["network is still in use", "in all since", "cancel-key-deletion", "command line", "eks/home"]
    position = 0
    for part in parts:
        position = text.lower().index(part.lower(), position)
    assert report.cost.prices_date in text and "estimate" in text


def flat(text):
    return " ".join(text.replace("`", "").split())


@each_rendering
def test_a_blocked_report_leads_with_the_names_what_remains_and_its_cost(render):
    lead = flat(render(with_a_database())).partition("Next, once")[0]

    assert re.search("collide with .*database aws-test-dev-db.*Still there: database, .*VPC", lead)
    assert "$0.023 an hour is still being billed" in lead


def test_the_first_tile_shows_the_rate_that_is_still_billed():
    assert "<b>$0.023</b>An hour, still billed" in html_of(with_a_database())
    assert "still billed" not in html_of(real()["clean"])


@each_rendering
def test_what_has_no_price_is_not_said_to_be_free(render):
    report = with_a_database()
    text = flat(render(replace(report, cost=replace(report.cost, hourly_remaining=0))))

    assert "may still be billed" in text and "has stopped" not in text


@each_rendering
def test_what_aws_is_still_deleting_has_not_failed(render):
    assert "AWS is still deleting" in flat(render(out_of_time()))
    assert not [row for row in out_of_time().resources if row.action is Action.FAILED]


@each_rendering
def test_a_plan_with_a_denied_read_says_that_it_is_a_plan(render):
    text = flat(render(plan_with_a_denied_read())).lower()

    assert "blocked plan" in text and "it is incomplete" in text and "no write was made" in text
    assert "1 more read failed" in text


def test_what_check_began_is_not_put_down_to_the_schedule():
    causes = [Cause("schedule", detail="check --clear"), Cause("schedule", detail="it has expired")]

    told = view_of(replace(real()["clean"], triggers=causes)).triggers

    assert told == ["The command line: check --clear", "The schedule: it has expired"]


@each_rendering
def test_a_check_that_passes_is_headed_so(render):
    text = render(replace(real()["not_found"], is_check=True)).lower()

    assert "check passed" in text and "not found" not in text


@each_rendering
def test_a_plan_names_each_resource_and_folds_rules_into_their_groups(render):
    def row(kind, name, **more):
        return Row(kind=kind, id=name, action=Action.WOULD_DELETE, reason="marked", **more)

    rows = [
        *(row("rule", f"sgr-{n}", part_of="group sg-1") for n in (1, 2)),
        row("rule", "sgr-3", part_of="group sg-that-stays"),
        row("group", "sg-1", name_tag="the-nodes"),
        row("vpc", "vpc-1", name_tag="unshown", address="aws_vpc"),
    ]
    text = flat(render(replace(real()["planned"], resources=rows)))

    assert re.search("sgr-3.*in sg-that-stays.*sg-1.*the-nodes.*with 2 rules.*vpc-1.*aws_vpc", text)
    assert not re.search(r"sgr-[12]|unshown|\[\d\]|and \d more</", text)


@each_rendering
def test_every_outcome_is_told(render):
    for outcome in Outcome:
        assert outcome.replace("_", " ") in render(real()[outcome]).lower()


@each_rendering
@pytest.mark.parametrize("outcome, title", [("planned", "Would delete data"), ("clean", "Deleted data")])
def test_data_that_goes_is_set_apart_with_its_size_before_the_rest(render, outcome, title):
    text = " ".join(render(with_data(outcome)).replace("`", "").split())

    before, warning, after = text.partition("This cannot be undone.")
    apart, _, rest = after.partition(title.removesuffix(" data"))
    assert warning and title in before
    assert re.search("aws-test-dev-db.*databases, 50 GB.*aws-test-dev-data.*buckets, 1,200 objects", apart)
    assert (
        "aws-test-dev-audit" in (before if render is terminal else rest) and "aws-test-dev-audit" not in apart
    )
    assert "aws-test-dev-db" not in rest


@each_rendering
def test_data_that_stays_brings_no_warning(render):
    report = with_data("planned")

    assert "cannot be undone" not in render(replace(report, resources=report.resources[-1:]))


@each_rendering
def test_no_control_character_or_line_of_theirs_gets_through(render):
    text = render(saying(HOSTILE))

    assert "alert" in text
    assert text.replace("\n", "").isprintable()
    assert not re.search("^# Clean", text, re.MULTILINE)


def test_hostile_text_adds_no_tag_or_attribute_to_the_page():
    def shape(report):
        found, parser = [], HTMLParser()
        parser.handle_starttag = lambda tag, attributes: found.append((tag, [name for name, _ in attributes]))
        parser.feed(html_of(report))
        return found

    assert shape(saying(HOSTILE)) == shape(saying(re.sub(r"\S", "x", HOSTILE)))


@pytest.mark.parametrize("text", [HOSTILE, "1. one", "# big", "---", "a`b``", "`", "\\", "> q", "~~~"])
def test_hostile_text_adds_no_markdown(text):
    def parsed(report):
        blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown_of(report))
        tokens = [token for block in blocks for token in (block, *(block.children or ()))]
        prose = " ".join(token.content for token in tokens if token.type == "text")
        return [token.type for token in tokens if token.type not in ("text", "code_inline")], prose

    shape, prose = parsed(saying(text))

    assert shape == parsed(saying("harmless"))[0]
    assert not re.search(r"@|#|://|www\.|:smile:|\$x", prose)  # what GitHub itself finds in plain text
    assert f"\n{printable(text)}\n" in markdown_of(saying(text))


@pytest.mark.parametrize("name", ["email", "amazon q", "slack"])
def test_a_message_links_only_to_the_console(name):
    text = OUR_LINK.sub("", RENDERINGS[name](saying(HOSTILE[80:])))

    assert "evil[.]example" in text
    assert not re.search(r"://|evil\.example", text)


def test_chat_gets_no_mention_or_markup():
    report = saying(HOSTILE[80:])
    description = amazon_q_message(report)["content"]["description"]
    slack = slack_message(report)
    *blocks, links = slack["blocks"]

    for text in (description, slack["text"], *texts_in(blocks)):
        assert not re.search("[<>@]|&lt;", text)
    outside_code = re.sub("```.*```|`[^`\n]*`", "", OUR_LINK.sub("", description))
    assert not re.search(r"\*b\*|[_~`\[]|:smile:", outside_code)
    assert "mrkdwn" not in texts_in(blocks) and slack["mrkdwn"] is False
    assert [OUR_LINK.sub("", link["text"]) for link in links["elements"]] == ["<|AWS console>"]


@pytest.mark.parametrize(
    "text", ["\N{BOMB}" * 1000, "a.bc " * 129, "`" * 999], ids=["wide", "links", "fences"]
)
def test_the_longest_report_fits_each_limit(text):
    report = saying(text, rows=101)
    content, blocks = amazon_q_message(report, "s3://b/k")["content"], slack_message(report)["blocks"]

    assert len(subject_of(report)) < 100
    assert len(text_of(report, "s3://b/k", "s3://b/k").encode()) <= 262_144
    assert len(markdown_of(report).encode()) <= 2**20
    assert len(content["title"]) <= 250 and len(content["description"]) <= 8000
    assert content["description"].count("`") % 2 == 0 and "s3/object/b" in content["description"]
    assert len(blocks) <= 50 and len(blocks[0]["text"]["text"]) <= 150
    assert all(0 < len(text) <= 3000 for text in texts_in(blocks))


def test_a_live_runs_bill_is_not_said_to_have_stopped():
    assert "left alone is billed too" in text_of(real()["unblocked"])
    assert "left alone" not in text_of(real()["clean"])


def test_an_instance_type_is_no_link():
    assert "t3.medium, a.medium[.]example" in text_of(saying("t3.medium, a.medium.example"))


def test_a_command_is_whole_or_withheld():
    report = replace(real()["blocked"], next_command="aws ec2 delete-vpc " + "x" * 3000)

    for name in ("email", "markdown", "amazon q", "slack"):
        assert "delete-vpc x" not in RENDERINGS[name](report)
        assert "see the whole report" in RENDERINGS[name](report)


def test_what_is_left_out_is_counted():
    report = huge(500)

    assert "and 400 more" in markdown_of(report) and "and 470 more" in text_of(report)
    assert "and 497 more" in json.dumps(slack_message(report))


@pytest.mark.parametrize(
    ("partition", "region", "host"),
    [
        ("aws", "eu-west-1", "eu-west-1.console.aws.amazon.com"),
        ("aws-cn", "cn-north-1", "console.amazonaws.cn"),
        ("aws-us-gov", "us-gov-west-1", "console.amazonaws-us-gov.com"),
    ],
)
def test_links_lead_to_the_partitions_own_console(partition, region, host):
    subject = Subject("c", region, "1" * 12, partition=partition)
    arn = f"arn:{partition}:states:{region}:{subject.account}:execution:m:e"

    assert (
        console_url(subject, arn)
        == f"https://{host}/states/home?region={region}#/v2/executions/details/{arn}"
    )
    assert (
        object_url(subject, "s3://b/r/k.html")
        == f"https://{host}/s3/object/b?region={region}&prefix=r/k.html"
    )


@pytest.mark.parametrize(("partition", "region"), [("aws-iso", "us-iso-east-1"), ("aws", "evil.example/")])
def test_no_link_is_guessed(partition, region):
    assert console_url(Subject("c", region, "", partition=partition), "") == ""


@each_rendering
def test_a_reminder_is_shown_once_though_a_warning_says_it_too(render):
    remark = "The cluster is held until the tag is removed."
    warnings = [f"{remark} The same goes for 3 more.", "Mind the gap."]
    text = " ".join(render(replace(real()["planned"], reminders=[remark], warnings=warnings)).split())
    assert (text.count(remark), text.count("Kept past max_runtime"), text.count("Mind the gap")) == (1, 1, 1)


@each_rendering
def test_a_notice_does_not_read_as_an_outcome(render):
    plan = real()["planned"]
    text = " ".join(render(replace(plan, reason="Soon.", due=plan.ended)).split()).lower()
    assert all(part in text for part in ("notice", "to stop it", "will be deleted"))
    assert not any(part in text for part in ("planned:", "would delete (", "the next run can"))


def test_no_price_has_an_exponent():
    prices = [price for _, price in view_of(real()["clean"]).bill.prices]
    assert all(re.fullmatch(r"\$\d+\.\d{2,}", price) for price in prices), prices
    assert [float(price[1:]) for price in prices] == list(real()["clean"].cost.prices.values())


def test_a_long_name_tag_does_not_push_the_reason_out_of_an_email():
    report = with_a_database()
    rows = [replace(row, name_tag="\N{ZERO WIDTH SPACE}" * 256) for row in report.resources]
    assert "(databases, 20 GB): it counts as data" in text_of(replace(report, resources=rows))


def test_what_remains_with_no_price_is_not_left_to_seem_free():
    assert "may still be billed" in view_of(replace(with_a_database(), cost=None)).remains


def test_a_tally_has_no_label_that_needs_an_id():
    tallies = [dict(section.tally) for section in view_of(out_of_time()).sections]
    assert tallies[0]["suspension of Terminate"] == 1


def test_what_an_earlier_execution_deleted_is_not_told_as_this_ones_work():
    (deleted,) = (section for section in view_of(real()["clean"]).sections if section.key == "deleted")
    earlier = {item.label for item in deleted.items if "in an earlier execution" in item.aside}

    assert "cluster" in earlier and "VPC" in {item.label for item in deleted.items} - earlier
    assert "earlier execution" not in terminal(with_a_database())
