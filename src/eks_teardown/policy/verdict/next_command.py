"""The command line that a report gives a person to go on with."""

import shlex
from collections.abc import Iterable
from typing import Literal

from eks_teardown.documents.request import Request
from eks_teardown.model import DataClass
from eks_teardown.values.names import Place


def next_command(
    verb: Literal["plan", "run"],
    request: Request,
    place: Place,
    *,
    state: str = "",
    run: str | None = None,
    unblock: bool = False,
    delete_data: Iterable[DataClass] = (),
    dns_zones: Iterable[str] = (),
) -> str:
    words = ["eks-teardown", verb, request.cluster, "--region", place.region]
    for key, value in request.tags.items():
        words += ["--tag", f"{key}={value}"]
    if state:
        words += ["--state", state]
    if run:
        words += ["--run", run]
    for data_class in dict.fromkeys(delete_data):
        words += ["--delete-data", data_class]
    for zone in dns_zones:
        words += ["--dns-zone", zone]
    if unblock:
        words.append("--unblock")
    return shlex.join(words)


def hold_command(cluster: str, place: Place) -> str:
    return shlex.join(["eks-teardown", "hold", cluster, "--region", place.region])


def adopt_command(cluster: str, place: Place) -> str:
    return shlex.join(["eks-teardown", "adopt", cluster, "--region", place.region])
