"""Arguments and options that commands share. All are text: `inputs` reads them, and words the errors."""

from typing import Annotated, Any

import typer

from eks_teardown.model import DataClass


def valued(name: str, metavar: str, text: str) -> Any:
    """An option that takes a value. Its `text` tells any default."""
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


Cluster = Annotated[str, typer.Argument(metavar="CLUSTER", help="The cluster's name or ARN.")]
OptionalCluster = Annotated[
    str | None, typer.Argument(metavar="[CLUSTER]", help="The cluster's name or ARN.", show_default=False)
]
Region = Annotated[
    str | None, valued("--region", "REGION", "Default: the ARN's, environment's, profile's or file's.")
]
Profile = Annotated[str | None, valued("--profile", "NAME", "The AWS profile to use.")]
ConfigFile = Annotated[
    str | None, valued("--config", "FILE", "Default: $EKS_TEARDOWN_CONFIG, or teardown.toml if it exists.")
]
State = Annotated[
    str | None, valued("--state", "FILE", "A Terraform state: a file, - for stdin, or s3://BUCKET/KEY.")
]
EventFile = Annotated[
    str | None, valued("--event", "FILE", "An event or webhook body to try on the stack; - is stdin.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the report as JSON, alone on stdout.")]
Html = Annotated[str | None, valued("--html", "FILE", "Also write the report as a self-contained page.")]
Markdown = Annotated[
    str | None, valued("--markdown", "FILE", "Also append it as Markdown, as to $GITHUB_STEP_SUMMARY.")
]
Tags = Annotated[
    list[str] | None,
    valued("--tag", "KEY=VALUE", "An existing tag to count as the mark. Repeat it, and any one counts."),
]
Run = Annotated[
    str | None, valued("--run", "ID", "Finish only what is tagged with this run. CI should always pass it.")
]
Unblock = Annotated[
    bool, typer.Option("--unblock", help="Delete only failed node groups, which is safe while a run lives.")
]
DeleteData = Annotated[
    list[str] | None,
    valued(
        "--delete-data",
        "CLASS",
        f"Let data go for good: {', '.join(DataClass)} or all. Repeatable.",
    ),
]
DnsZones = Annotated[
    list[str] | None,
    valued("--dns-zone", "ID", "A hosted zone in which the run's records may go. Repeatable."),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before deleting.")]
Timeout = Annotated[
    str | None, valued("--timeout", "DURATION", "Report and stop after this long. Default: 3h.")
]
Poll = Annotated[str | None, valued("--poll", "DURATION", "One fixed gap for every wait, such as 10s.")]
Settle = Annotated[
    str | None, valued("--settle", "DURATION", "How long to watch for what comes back. Default: 5m.")
]
Grace = Annotated[
    str | None, valued("--grace", "DURATION", "From the end of a run to deleting its cluster. Default: 20m.")
]
Root = Annotated[
    str | None, valued("--chdir", "DIR", "The root whose prevent_destroy to obey. Default: this folder.")
]
