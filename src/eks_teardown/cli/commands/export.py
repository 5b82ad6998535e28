"""`eks-teardown export`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from eks_teardown.cli import options
from eks_teardown.errors import BadInput

EXAMPLES = """\b
Examples:
  eks-teardown export teardown-stack
  eks-teardown export teardown-stack --config staging.toml
"""

Folder = Annotated[
    str, typer.Argument(metavar="FOLDER", help="A new or empty folder, or one that holds an earlier export.")
]


def export(folder: Folder, config: options.ConfigFile = None) -> None:
    """Write the stack as files that Terraform or StackSets can deploy.

    Writes a CloudFormation template, the functions' bundle, and a main.tf that deploys both to each region
    of teardown.toml. Exporting again replaces the first two, and leaves every other file alone. It needs the
    cdk extra and Node.js, but no CDK bootstrap, and makes no call to AWS.
    """
    from eks_teardown.cli.output import Output

    with Output(False, config=config) as output:
        from eks_teardown.cli.inputs import read_config
        from eks_teardown.export.write import write_export
        from eks_teardown.reporting.terminal import Page

        if not folder.strip():
            raise BadInput("folder: its name is empty.")
        settings, path = read_config(config), Path(folder)
        written = write_export(settings, path, lambda: output.say("Building the template and the bundle."))

        page = Page(output.stdout)
        page.prose(f"Exported the stack for {', '.join(settings.regions)}, in {settings.mode} mode.", "bold")
        page.prose(f"Wrote {', '.join(written.files)} in {path}. Nothing is deployed until you apply it.")
        if written.kept_other_terraform:
            page.prose("Your main.tf differs from this version's, and was kept. Move it away to get ours.")
        terraform = f"terraform -chdir={shlex.quote(str(path))}"
        page.heading("Next")
        for command in (f"{terraform} init", f"{terraform} apply", output.flagged("eks-teardown doctor")):
            page.command(command, "  ")
