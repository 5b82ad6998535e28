"""Serve a simulated account on loopback until Ctrl-C.

With AWS provider 6 and a bucket, also set HTTP_PROXY to its address. With terraform-aws-eks, set
include_oidc_root_ca_thumbprint = false, or it connects to the real issuer.
"""

import argparse
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from . import Simulator
from .worlds import nightly


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m eks_teardown.simulator", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="the port on 127.0.0.1 (default: any free one)")
    parser.add_argument("--leak", action="store_true", help="start with a cluster that a failed destroy left")
    options = parser.parse_args()
    # The leak happened an hour ago, so that building it does not put the clock ahead of the clients' own.
    with Simulator(start=datetime.now(UTC) - timedelta(hours=1)) as sim, suppress(KeyboardInterrupt):
        if options.leak:
            run = nightly(sim)
            run.fail_nodegroup()
            run.destroy()
            print(f"# {run.name} is leaked")
        sim.clock.sleep((datetime.now(UTC) - sim.clock.now()).total_seconds())
        try:
            with sim.serve(options.port, real_time=True) as url:
                print(f"export AWS_ENDPOINT_URL={url} AWS_DEFAULT_REGION=us-east-1")
                print("export AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing", flush=True)
                threading.Event().wait()
        except (OSError, OverflowError) as error:
            parser.error(f"cannot serve on port {options.port}: {error}")


if __name__ == "__main__":
    main()
