"""Every check, in the order in which a person would fix them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from eks_teardown.aws.calls import Aws
from eks_teardown.cli.commands.doctor import (
    events,
    holds,
    keys,
    messages,
    probe,
    reads,
    rights,
    scope,
    stack,
    trigger,
    zones,
)
from eks_teardown.cli.commands.doctor.check import DEPLOY, Check, failed, made, optional, unknown
from eks_teardown.cli.commands.doctor.parts import Parts
from eks_teardown.config import Config
from eks_teardown.deployment import STACK_NAME
from eks_teardown.errors import BadInput
from eks_teardown.operations.deployed_stack import Deployment, find_deployment
from eks_teardown.values.times import Clock

Checks = dict[str, Callable[[], Iterable[Check]]]


def examine(
    aws: Aws, config: Config, regions: Sequence[str], *, clock: Clock, with_probe: bool
) -> list[Check]:
    """Makes no write, except that `with_probe` starts a dry run in each region."""
    checks = [
        check for region in regions for check in _of_region(aws.in_region(region), config, clock, with_probe)
    ]
    if config.dns_zones:
        checks += made("dns zones", "", partial(zones.check_zones, aws, config))
    if not config.clusters:
        nothing = unknown(
            "With no configuration, the scope, pipelines, keys and rights were not checked.", stack.NO_CONFIG
        )
        return [*checks, replace(nothing, name="scope")]
    # A pattern need match in only one of the regions.
    clusters = scope.Clusters([aws.in_region(name) for name in config.regions or regions], config)
    for pattern in config.clusters:
        checks += made("scope", "", partial(scope.check_pattern, clusters, pattern))
    for pipeline in config.pipelines:
        checks += made("pipelines", "", partial(scope.check_pipeline, clusters, pipeline))
    return checks + made("holds", "", partial(holds.check_holds, clusters, clock.now()))


def _of_region(aws: Aws, config: Config, clock: Clock, with_probe: bool) -> Iterator[Check]:
    unchecked = "So its rules, roles, subscriptions, secrets, queue and keys were not checked."
    detail = f"There is no stack {STACK_NAME} in {aws.place}. {unchecked}"
    instead = failed(detail, "Check --region and --profile, or deploy it.", DEPLOY)
    try:
        deployment = find_deployment(aws)
    except BadInput as error:
        deployment = None
        instead = unknown(f"{error} {unchecked}", "Run doctor with credentials that may read CloudFormation.")
    checks: Checks = {"stack": lambda: [instead]}
    if deployment:
        checks = _checks_of_stack(deployment, config, clock, with_probe)
    checks["trail"] = partial(events.check_trail, aws)
    for name, make in checks.items():
        for check in made(name, aws.place.region, make):
            yield stack.with_its_own_fix(check, deployment)


def _checks_of_stack(deployment: Deployment, config: Config, clock: Clock, with_probe: bool) -> Checks:
    parts = Parts(deployment)
    checks: Checks = {
        "stack": partial(stack.check_stack, deployment),
        "version": partial(stack.check_version, deployment),
        "configuration": partial(stack.check_config, deployment, config),
        "rules": partial(events.check_rules, parts),
        "trigger": optional(partial(trigger.check_trigger, parts)),
        "dead letters": partial(events.check_dead_letters, parts),
        "subscriptions": partial(messages.check_subscriptions, parts),
        "alarms": partial(messages.check_alarms_are_heard, parts),
        "secrets": partial(messages.check_secrets, parts),
    }
    if config.clusters:
        checks["keys"] = partial(keys.check_keys, parts, config)
        checks["reads"] = optional(partial(reads.check_reads, parts, config))
        checks["rights"] = optional(partial(rights.check_rights, parts, config, clock))
    if with_probe:
        checks["probe"] = optional(partial(probe.check_dry_run, deployment, config, clock))
    return checks
