"""`eks-teardown destroy`."""

from typing import Annotated

import typer

from eks_teardown.cli import options

EXAMPLES = """\b
Examples:
  eks-teardown destroy -- -auto-approve
  eks-teardown destroy --finish --run "$BUILDKITE_BUILD_ID" -- -auto-approve -var-file=test.tfvars
  eks-teardown destroy --terraform tofu --chdir infra -- -auto-approve
"""

Words = Annotated[list[str] | None, typer.Argument(metavar="[-- ARGS]", help="Passed to the destroy.")]
Program = Annotated[
    str | None, typer.Option("--terraform", metavar="PROGRAM", help="Default: terraform, or else tofu.")
]
Chdir = Annotated[str | None, typer.Option("--chdir", metavar="DIR", help="The root's folder.")]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="CLUSTER", help="Its name or ARN, should the state not hold it."),
]
Attempts = Annotated[int, typer.Option("--attempts", metavar="N", min=1, help="How often to try.")]
Finish = Annotated[bool, typer.Option("--finish", help="After the last failure, clear the rest.")]
Timeout = Annotated[
    str | None,
    options.valued("--timeout", "DURATION", "After this long, start no attempt or deletion."),
]


def destroy(
    invocation: typer.Context,
    words: Words = None,
    program: Program = None,
    chdir: Chdir = None,
    cluster: Cluster = None,
    attempts: Attempts = 3,
    finish: Finish = False,
    run: options.Run = None,
    region: options.Region = None,
    profile: options.Profile = None,
    config: options.ConfigFile = None,
    tags: options.Tags = None,
    timeout: Timeout = None,
    poll: options.Poll = None,
    settle: options.Settle = None,
    as_json: options.Json = False,
    html: options.Html = None,
    markdown: options.Markdown = None,
    delete_data: options.DeleteData = None,
) -> None:
    """Run `terraform destroy`, unblock it, and verify.

    After a failure it deletes the node groups that have failed or that the state does not know, and tries
    again. If the first attempt succeeds, it deletes nothing itself. --delete-data counts only with --finish.
    While the cluster is held, it starts no attempt.
    """
    from eks_teardown.cli.output import Output

    with Output(as_json, profile, config) as output:
        output.also_write(html, markdown)
        import os

        from eks_teardown.cli.commands.destroy.attempts import Destroy
        from eks_teardown.cli.commands.destroy.saved_state import note_state, targets_in
        from eks_teardown.cli.inputs import read_config, read_poll, read_span, read_tags
        from eks_teardown.cli.selection import Selection
        from eks_teardown.request import parse_run
        from eks_teardown.terraform.arguments import read_arguments
        from eks_teardown.terraform.program import find_program

        settings = read_config(config, settle, delete_data)
        limit, gap = read_span(timeout, "--timeout"), read_poll(poll)
        invocation.obj.limit_calls_to(limit)
        read_tags(tags or [])  # a state with no cluster would never have them read
        asked = Selection(cluster, region, tags, None if run is None else parse_run(run, "--run"))
        terraform = find_program(program, read_arguments(words or [], chdir, os.environ))

        state = note_state(terraform, settings)
        targets = targets_in(state, asked, settings, invocation.obj, profile, gap, output)
        clock = invocation.obj.clock
        deadline = clock.now() + limit if limit else None
        wrapper = Destroy(terraform, state, targets, settings, output, clock, gap, deadline)
        output.finish(*wrapper.carry_out(attempts, finish))
