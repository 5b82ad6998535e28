"""The root that is to be destroyed, and our means of asking about it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from eks_teardown.aws.calls import Aws
from eks_teardown.config import Config
from eks_teardown.operations.destroy.located import Located, located, usual_account, usual_region
from eks_teardown.operations.destroy.setbacks import Setbacks
from eks_teardown.operations.destroy.throttling import patiently
from eks_teardown.terraform.program import Program
from eks_teardown.terraform.protection import Protection
from eks_teardown.terraform.state import State
from eks_teardown.terraform.state_resource import StateResource
from eks_teardown.values.names import Place
from eks_teardown.values.times import Clock

_NOWHERE = Place("", "")


@dataclass
class Root:
    program: Program
    state: State  # as it was before the first attempt
    config: Config
    clock: Clock
    poll: float | None
    setbacks: Setbacks
    connect: Callable[[str | None], Aws]  # is given the state's region
    _signed_in: Aws | Exception | None = field(default=None, init=False)

    def sign_in(self, region: str | None) -> Aws:
        try:
            self._signed_in = patiently(lambda: self.connect(region), self.clock, self.poll)
        except Exception as error:
            self._signed_in = self._signed_in or error
            raise
        return self._signed_in

    @property
    def aws(self) -> Aws | Exception:
        """Return any connection of ours, or why there is none."""
        if self._signed_in is None:
            with suppress(Exception):  # it is kept
                self.sign_in(usual_region(self.state.instances))
        assert self._signed_in is not None
        return self._signed_in

    @cached_property
    def declared(self) -> Protection:
        """Read what the configuration protects."""
        with self.setbacks.trying_to("read the root's configuration"):
            return self.program.protection()
        return Protection(unread="its configuration could not be read")

    @property
    def cluster_name(self) -> str:
        return next((one.named.name for one in self.state.clusters), "")

    @property
    def is_narrowed(self) -> bool:
        return bool(self.program.arguments.narrowing)

    def locate(self, instances: list[StateResource]) -> list[Located]:
        """Put what does not say where it is with most of the state."""
        if not instances:
            return []
        ours, all_of_it = self.aws.place if isinstance(self.aws, Aws) else _NOWHERE, self.state.instances
        usual = Place(
            usual_account(all_of_it) or ours.account, usual_region(all_of_it) or ours.region, ours.partition
        )
        return [located(one, usual) for one in instances]
