"""A `terraform` on the PATH. It is a real child process, and asks a thread of the test what to do."""

import os
import threading
from contextlib import contextmanager

KILLED = "killed"  # in place of an exit code
SCRIPT = f"""#!/bin/sh
here=${{0%/*}}
printf '%s\\n' "$@" > "$here/question"
read -r code < "$here/answer"
cat "$here/out"
cat "$here/err" >&2
[ "$code" = {KILLED} ] && kill -9 $$
exit "$code"
"""


@contextmanager
def on_the_path(folder, answer):
    """`answer` takes the arguments, and returns the exit code, stdout and stderr."""
    failures = []

    def serve():
        while words := (folder / "question").read_text().splitlines():
            try:
                code, out, err = answer(words)
            except Exception as error:
                failures.append(error)
                code, out, err = 99, "", ""
            (folder / "out").write_text(out, "utf-8")
            (folder / "err").write_text(err, "utf-8")
            (folder / "answer").write_text(f"{code}\n")

    os.mkfifo(folder / "question")
    os.mkfifo(folder / "answer")
    (folder / "terraform").write_text(SCRIPT)
    (folder / "terraform").chmod(0o755)
    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield
    finally:
        (folder / "question").write_text("")
        thread.join()
    if failures:
        raise failures[0]
