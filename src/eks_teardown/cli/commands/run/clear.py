"""One plan carried out for `destroy`."""

from eks_teardown.cli.narrator import Narrator
from eks_teardown.cli.output import INTERRUPTED, Output
from eks_teardown.documents.report import Report
from eks_teardown.operations.runner import Runner
from eks_teardown.policy.plan import Plan
from eks_teardown.stages.context import Context


def carry_out(context: Context, plan: Plan, output: Output) -> tuple[Report, int | None]:
    runner = Runner(context, Narrator(output))
    (report,) = runner.carry_out([plan])
    return report, INTERRUPTED if runner.was_interrupted else None
