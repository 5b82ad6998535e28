import json
from dataclasses import replace
from datetime import timedelta

from eks_teardown.config import Config, Pipeline
from eks_teardown.deployed import settings
from eks_teardown.deployed.notify.delivery import output_of
from eks_teardown.documents.report import Action, Cause, Name, Report, Row, Subject
from eks_teardown.documents.serial import to_data
from eks_teardown.model import Issue, Outcome
from eks_teardown.reporting.plain import subject_of, text_of
from eks_teardown.values.names import Place

REPORT = Report(outcome=Outcome.BLOCKED, reason="One remains.", cluster=Subject("c", "us-east-1", "1" * 12))


def huge_report():
    text = "\N{BOMB}" * 2000
    rows = [Row(kind="k", id=f"{n}", action=action, reason=text) for action in Action for n in range(40)]
    blocker = Row(kind="ec2:vpc", id="vpc-1", action=Action.KEPT, reason="in use", blocks_clean=True)
    return replace(
        REPORT,
        reason=text,
        cluster=replace(REPORT.cluster, name="c" * 100),
        resources=[*rows, blocker],
        nodegroup_issues=[Issue("g", "CREATE_FAILED", "Code", text)] * 40,
        warnings=[text] * 40,
        triggers=[Cause("ci-failure", detail=text)] * 40,
    )


def test_a_huge_report_fits_the_output_and_counts_what_is_left_out():
    report = huge_report()

    output = output_of(report, "s3://b/k")

    assert len(json.dumps(output)) < 32_000
    assert output["resources"][0]["id"] == "vpc-1"
    assert len(output["resources"]) + output["left_out"]["resources"] == len(report.resources)
    assert output["stored_at"] == "s3://b/k"


def test_a_huge_report_fits_the_topic():
    report = huge_report()

    assert len(subject_of(report)) < 100 and subject_of(report).startswith("eks-teardown blocked")
    text = text_of(report, "s3://b/k")
    assert len(text.encode()) <= 262_144
    assert "ec2:vpc vpc-1: in use" in text and "- and 10 more" in text and "s3://b/k" in text


def test_other_peoples_text_cannot_start_a_line_or_steer_a_terminal():
    report = replace(
        REPORT, triggers=[Cause("ci-failure", detail="a\nclean: all\x1b[2J\u202e\ud800 is well")]
    )

    assert r"- A failed CI run: a clean: all\x1b[2J\u202e\ud800 is well" in text_of(report).splitlines()


def test_settings_come_from_the_environment_and_the_bundle(tmp_path):
    config = Config(clusters=("a-*",), pipelines=(Pipeline("github", "o/r", ("a-1",), timedelta(hours=4)),))
    (tmp_path / "config.json").write_text(json.dumps(to_data(config)))
    environment = {
        "AWS_REGION": "cn-north-1",
        "EKS_TEARDOWN_ACCOUNT": "1" * 12,
        "EKS_TEARDOWN_PARTITION": "aws-cn",
        "EKS_TEARDOWN_BUCKET": "b",
        "EKS_TEARDOWN_TOPIC": "t",
    }

    assert settings.read_settings(environment, tmp_path) == settings.Settings(
        place=Place("1" * 12, "cn-north-1", "aws-cn"), config=config, bucket="b", topic="t"
    )


def test_thousands_of_names_fit_the_output_and_the_one_that_collides_stays():
    free = [Name("iam:role", f"role-{number}", False, "it is gone") for number in range(3000)]
    report = Report(
        outcome=Outcome.BLOCKED,
        reason="",
        cluster=Subject("aws-test-dev-eks", "us-east-1", "123456789012"),
        names=[*free, Name("iam:role", "taken", True, "it stays")],
    )
    output = output_of(report, "")

    assert len(json.dumps(output)) < 32_000
    assert output["names"][0]["name"] == "taken"
    assert len(output["names"]) + output["left_out"]["names"] == len(report.names)
