"""The command line that a report gives a person to go on with."""

import shlex
from typing import Literal

from eks_teardown.names import Place
from eks_teardown.request import Request


def next_command(
    verb: Literal["plan", "run"],
    request: Request,
    place: Place,
    *,
    state: str = "",
    run: str | None = None,
    unblock: bool = False,
) -> str:
    words = ["eks-teardown", verb, request.cluster, "--region", place.region]
    for key, value in request.tags.items():
        words += ["--tag", f"{key}={value}"]
    if state:
        words += ["--state", state]
    if run:
        words += ["--run", run]
    if unblock:
        words.append("--unblock")
    return shlex.join(words)
