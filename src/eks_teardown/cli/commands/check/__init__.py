"""`eks-teardown check`."""

from dataclasses import replace
from typing import Annotated

import typer

from eks_teardown.cli import options
from eks_teardown.errors import BadInput

EXAMPLES = """\b
Examples:
  eks-teardown check aws-test-dev-eks --region us-east-1
  eks-teardown check aws-test-dev-eks --wait 45m
  eks-teardown check aws-test-dev-eks --clear --exclusive-run "$TF_VAR_run_id"
  eks-teardown check aws-test-dev-eks --clear --delete-data databases
  eks-teardown check aws-test-dev-eks --state last-night.tfstate
  terraform show -json tfplan | eks-teardown check --plan -
"""

Plan = Annotated[
    str | None, options.valued("--plan", "FILE", "`terraform show -json` of a saved plan; - is stdin.")
]
Wait = Annotated[str | None, options.valued("--wait", "DURATION", "Wait this long for a clean-up.")]
Clear = Annotated[bool, typer.Option("--clear", help="First delete what is left of runs that are over.")]
ExclusiveRun = Annotated[
    str | None,
    options.valued("--exclusive-run", "ID", "CI's lock lets only this run use the name, so others are over."),
]


def check(
    invocation: typer.Context,
    cluster: options.OptionalCluster = None,
    state: options.State = None,
    region: options.Region = None,
    profile: options.Profile = None,
    config: options.ConfigFile = None,
    tags: options.Tags = None,
    wait: Wait = None,
    poll: options.Poll = None,
    as_json: options.Json = False,
    html: options.Html = None,
    markdown: options.Markdown = None,
    plan: Plan = None,
    clear: Clear = False,
    exclusive_run: ExclusiveRun = None,
    delete_data: options.DeleteData = None,
    dns_zones: options.DnsZones = None,
    grace: options.Grace = None,
    timeout: options.Timeout = None,
    settle: options.Settle = None,
    chdir: options.Root = None,
) -> None:
    """Say whether a run's names are free, before its apply.

    Exits 0 if they are. Otherwise it says who holds them, since when and what to run, and exits 1. With
    --wait it asks the deployed stack, if there is one, to clear a run that has expired. With --clear it
    first does what `reap` would for this name, from this machine. With --plan it also warns of what a killed
    run of that root would leave.
    """
    from eks_teardown.cli.output import INTERRUPTED, Output

    with Output(as_json, profile, config) as output:
        output.also_write(html, markdown)
        from eks_teardown.cli.commands.check.saved_plan import plan_and_request
        from eks_teardown.cli.connection import connect
        from eks_teardown.cli.inputs import read_config, read_poll, read_root, read_span
        from eks_teardown.cli.local import local_context
        from eks_teardown.cli.narrator import Narrator
        from eks_teardown.cli.refusals import refuse_elsewhere
        from eks_teardown.cli.selection import Selection, request_from
        from eks_teardown.documents.request import parse_run
        from eks_teardown.model import Power
        from eks_teardown.operations.check.clear import check_and_clear
        from eks_teardown.operations.check.wait import Check
        from eks_teardown.values.times import parse_duration

        if not clear:
            _refuse_unused(grace=grace, timeout=timeout, settle=settle, chdir=chdir)
            _refuse_unused(exclusive_run=exclusive_run)
        if not clear and plan is None:  # a plan's advice leaves out what is opted in
            _refuse_unused(delete_data=delete_data, dns_zone=dns_zones)
        locked = None if exclusive_run is None else parse_run(exclusive_run, "--exclusive-run")
        settings = read_config(config, settle, delete_data, grace, mode=Power.FINISH, dns_zones=dns_zones)
        limit, root = read_span(timeout, "--timeout"), read_root(chdir)
        patience, gap = parse_duration("0" if wait is None else wait, "--wait"), read_poll(poll)
        asked = Selection(cluster, region, tags, dry_run=True)
        if plan is None:
            saved, request = None, request_from(asked, state, settings, invocation.obj, profile, output)
        else:
            saved, request = plan_and_request(plan, asked, state, settings, invocation.obj, profile)
            output.about(request.cluster)
        if clear and not request.cluster:
            raise BadInput("CLUSTER: the plan shows none, so give the one whose run --clear may delete.")

        invocation.obj.limit_calls_to((limit or settings.deadline) + patience if clear else patience)
        aws = connect(invocation.obj, profile, region, request.region, config_file=config)
        output.announce(aws.place)
        refuse_elsewhere(request, aws, settings, output)
        context = local_context(aws, settings, invocation.obj.clock, gap, saves=clear, root=root)
        names = Check(context, replace(request, exclusive_run=locked), Narrator(output), saved)
        if not clear:
            output.finish(names.within(patience))
        ending = check_and_clear(names, patience, limit)
        output.finish(ending.report, INTERRUPTED if ending.was_interrupted else None)


def _refuse_unused(**given: object) -> None:
    for name, value in given.items():
        if value is not None:
            raise BadInput(f"--{name.replace('_', '-')}: it has no effect without --clear.")
