"""What prevent_destroy saved gets a hold: tomorrow's `check --clear` has no configuration to read."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from eks_teardown.aws.calls import AWS_ERRORS, Aws, code_of
from eks_teardown.errors import BadInput
from eks_teardown.operations.destroy.located import Located
from eks_teardown.operations.destroy.root import Root
from eks_teardown.operations.destroy.setbacks import cause_of
from eks_teardown.operations.destroy.tag_reads import ask_services
from eks_teardown.operations.destroy.throttling import patiently
from eks_teardown.operations.tagging import command_to_tag, write_tag
from eks_teardown.policy.destroy.holds import value_for
from eks_teardown.reporting.text import counted
from eks_teardown.tags.marks import end_in
from eks_teardown.terraform.bearers import bearers_for, blocks_in
from eks_teardown.terraform.protection import Protection, block_of
from eks_teardown.terraform.state_resource import StateResource

_TAKES_NO_TAGS = "InvalidParameterException"
_AT_RISK = "so a later `check --clear` or a deployed stack may delete it"


@dataclass
class Holding:
    """It says all that it could not do, as a warning."""

    root: Root
    held: set[tuple[str, str]] = field(default_factory=set)  # each one's type and id
    commands: list[str] = field(default_factory=list)  # that write the holds which we could not

    def place(self, protection: Protection) -> None:
        instances = self.root.state.instances
        if protection.whole_unit:
            self._hold(instances, "")
            return
        in_state = self._blocks() if protection.blocks else {}
        for block in sorted(protection.blocks):
            own = [one for one in instances if block_of(one.address) == block]
            if not own and block not in in_state:
                self.root.setbacks.warn(
                    f"{block} has prevent_destroy, but is not in the state, so it got no hold."
                )
            elif not own or self._hold(own, block):
                bearers = bearers_for(block, in_state.get(block, []), instances)
                has_bearer = len(self._hold(bearers, block)) < len(bearers)
                instead = "so the hold is for what it depends on" if has_bearer else _AT_RISK
                self.root.setbacks.warn(f"{block} has prevent_destroy, but takes no tags, {instead}.")
        for block in sorted(protection.unsure - protection.blocks):
            self.root.setbacks.warn(f"The prevent_destroy of {block} is an expression, so it got no hold.")
        if protection.unread:
            self.root.setbacks.warn(f"Whatever else has prevent_destroy got no hold, as {protection.unread}.")

    @property
    def in_words(self) -> str:
        key, count = self.root.config.tags.hold, counted(len(self.held), "resource")
        placed = f"The hold {key} is on {count}, so that no later clearing overrules prevent_destroy."
        missing = "What has prevent_destroy could not all be held: do so with the command below."
        return " ".join([placed] * bool(self.held) + [missing] * bool(self.commands))

    def _blocks(self) -> dict[str, list[dict[str, Any]]]:
        with self.root.setbacks.trying_to("read the state again"):
            return blocks_in(self.root.program.pull())
        return {}

    def _hold(self, instances: list[StateResource], block: str) -> list[Located]:
        """Return those that take no tags."""
        return [one for one in self.root.locate(instances) if not self._takes_the_hold(one, value_for(block))]

    def _takes_the_hold(self, one: Located, value: str) -> bool:
        root, key, named = self.root, self.root.config.tags.hold, one.instance.identity
        if not one.taggable.takes_tags or named in self.held:
            return named in self.held
        try:
            if not isinstance(root.aws, Aws):
                raise BadInput(cause_of(root.aws))
            if not self._is_held_for_good(root.aws, one):
                patiently(partial(write_tag, root.aws, one.taggable, key, value), root.clock, root.poll)
            self.held.add(named)
        except (BadInput, *AWS_ERRORS) as error:
            if code_of(error) == _TAKES_NO_TAGS and (one.instance.holds is None or not one.reference):
                return False
            self.commands.append(command_to_tag(one.taggable, key, value))
            what = f"Could not put a hold on {block_of(one.instance.address)} ({named[1]})"
            root.setbacks.warn(f"{what}, {_AT_RISK}: {cause_of(error)}.")
        return True

    def _is_held_for_good(self, aws: Aws, one: Located) -> bool:
        """A person's hold must not become ours, which we would later advise removing."""
        now, config = self.root.clock.now(), self.root.config
        tags = ask_services(aws, [one], config, self.root.cluster_name, now).get(one, {})
        value = None if isinstance(tags, Exception) else tags.get(config.tags.hold)
        return value is not None and end_in(value, None, now) is None
