"""`eks-teardown demo --serve`."""

import os
import threading
from contextlib import suppress
from pathlib import Path

from eks_teardown.cli.output import Output
from eks_teardown.config_file import DEFAULT_FILE
from eks_teardown.demo.rehearsal import EXPIRED, UNMARKED, environment_for, rehearsal


def serve_rehearsal(port: int, output: Output) -> None:
    file = Path(os.environ.get("EKS_TEARDOWN_CONFIG") or DEFAULT_FILE).absolute()
    with suppress(KeyboardInterrupt), rehearsal(file, port, output.say) as (account, url):
        output.say(
            "A simulated account is ready, with three leaks in it. In another terminal, in this folder, set:"
        )
        output.stderr.print()
        print("unset AWS_PROFILE AWS_DEFAULT_PROFILE AWS_SESSION_TOKEN")
        print("export", *(f"{name}={value}" for name, value in environment_for(url).items()), flush=True)
        output.stderr.print()
        output.say("Then try `eks-teardown scan`, and each way in:")
        output.say(f"- An old leak with no mark: `eks-teardown adopt {UNMARKED}`.")
        clear = f"eks-teardown check {EXPIRED} --clear --delete-data databases --settle 5s"
        output.say(f"- A pipeline: `{clear}`.")
        output.say(f"- The deployed stack: saving {file} stands for `cdk deploy`.")
        output.say("Each marked leak has a database, which stays unless you opt in. Ctrl-C ends it all.")
        account.run_until(threading.Event())
