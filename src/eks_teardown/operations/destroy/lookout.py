"""Looking for the failed node groups that Terraform would sit behind, before it starts and while it runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from queue import Empty, SimpleQueue

from eks_teardown.aws.calls import AWS_ERRORS, is_passing
from eks_teardown.documents.record import Record
from eks_teardown.documents.report import Row
from eks_teardown.errors import BadInput
from eks_teardown.model import Resource
from eks_teardown.operations.destroy.background import Background
from eks_teardown.operations.destroy.root import Root
from eks_teardown.operations.destroy.target import Target
from eks_teardown.operations.destroy.unblocking import Unblocking
from eks_teardown.operations.listener import Listener, Watcher
from eks_teardown.operations.runner import Runner
from eks_teardown.policy.destroy.failed_groups import is_left_to_us
from eks_teardown.stages.context import Coordinator
from eks_teardown.terraform.process import Onlooker
from eks_teardown.terraform.transcript import Transcript

_GAP = 15.0
_UNTIL_IT_BEGINS = 1.0  # these turns make no call
_TRY_AGAIN_AFTER = timedelta(minutes=5)
_LONGEST_HEAD_START = timedelta(minutes=15)


@dataclass
class Lookout:
    root: Root
    targets: list[Target]  # only those that this destroy surely takes in
    unblocking: Unblocking
    background: Background
    time_left: Callable[[], timedelta | None]

    def go_first(self) -> bool:
        """Delete them before Terraform takes away the role that they need to drain. False if it sees none."""
        program, found = self.root.program, []
        for target in self.targets if program.arguments.approved else ():
            with (
                self.root.setbacks.trying_to(f"unblock {target.named.name}"),
                suppress(BadInput, *AWS_ERRORS),
            ):
                groups = target.nodegroups(target.context) if target.was_seen else []
                if ours := [one for one in groups if is_left_to_us(one, target.lists(one), True)]:
                    found.append((target, ours))
        if not found:
            return False
        with self.root.setbacks.trying_to("unblock before Terraform starts"):
            if self.root.declared.whole_unit or not program.can_plan():
                return True
            for target, groups in found:
                with self.root.setbacks.trying_to(f"unblock {target.named.name}"):
                    if (left := self.time_left()) != timedelta():
                        self.unblocking.begin(target, target.runner, target.to_unblock_only(groups), left)
            left = self.time_left()  # Terraform must get its turn
            self.unblocking.wait(_LONGEST_HEAD_START if left is None else min(_LONGEST_HEAD_START, left / 2))
        return True

    @contextmanager
    def watching(self, listener: Listener) -> Iterator[Onlooker]:
        """The block runs one attempt, and shows it to what this yields."""
        onlooker, mail = Onlooker(), _Mail(listener)
        if not self.targets:
            yield onlooker
            return
        onlooker.between_lines = mail.deliver
        try:
            with self.background.repeating(_Watch(self, onlooker.transcript, mail).turn):
                yield onlooker
        finally:
            mail.deliver()


class _Mail(Listener, Watcher):
    """It keeps our lines until they cannot land in the middle of one of Terraform's."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._lines: SimpleQueue[tuple[Callable[[str], None], str]] = SimpleQueue()

    def say(self, text: str) -> None:
        self._lines.put((self._listener.say, text))

    def warn(self, text: str) -> None:
        self._lines.put((self._listener.warn, text))

    def on_write(self, row: Row) -> None:
        self.say(f"Deleting {row}")

    def deliver(self) -> None:
        with suppress(Empty, OSError, ValueError):  # a closed log is no reason to stop a destroy halfway
            while True:
                tell, text = self._lines.get_nowait()
                tell(text)


@dataclass
class _UntilInterrupted(Coordinator):
    transcript: Transcript

    def brake(self, record: Record) -> str:
        return "Terraform to end, as it was interrupted" if self.transcript.interrupted else ""


@dataclass
class _Post:
    """A post holds what we know of one cluster during one attempt."""

    target: Target
    runner: Runner
    next_look: datetime | None  # None once there is no use in looking
    seen_otherwise: set[str] = field(default_factory=set)  # groups that have not been failed all along
    tried: dict[str, datetime] = field(default_factory=dict)


class _Watch:
    def __init__(self, lookout: Lookout, transcript: Transcript, mail: _Mail) -> None:
        self._lookout, self._transcript, self._mail = lookout, transcript, mail
        self._root, self._unblocking = lookout.root, lookout.unblocking
        self._setbacks, self._gap = replace(self._root.setbacks, listener=mail), self._root.poll or _GAP
        self._posts = [self._post(target) for target in lookout.targets]

    def _post(self, target: Target) -> _Post:
        aws, brake = (
            self._lookout.background.connection(target.context.aws),
            _UntilInterrupted(self._transcript),
        )
        runner = Runner(replace(target.context, aws=aws, coordinator=brake), self._mail)
        return _Post(target, runner, self._root.clock.now())

    def turn(self) -> float:
        if not self._terraform_is_destroying or self._lookout.time_left() == timedelta():
            return _UNTIL_IT_BEGINS
        now = self._root.clock.now
        for post in self._posts:
            with self._setbacks.trying_to(f"unblock {post.target.named.name}"):
                if post.next_look and post.next_look <= now():
                    self._look(post)
                for one in [one for one in self._unblocking.under_way if one.target is post.target]:
                    if one.due <= now():
                        self._unblocking.advance(one, post.runner, self._mail)
        due = [*(one.due for one in self._unblocking.under_way), *(post.next_look for post in self._posts)]
        return max(min(((one - now()).total_seconds() for one in due if one), default=self._gap), 0.01)

    @property
    def _terraform_is_destroying(self) -> bool:
        """Until then it may be waiting for a yes, a lock or a policy. -concise shows only the plan."""
        given, transcript = self._root.program.arguments, self._transcript
        goes_on_in_silence = given.approved and given.concise and transcript.has_planned
        has_begun = transcript.began_to_destroy or (goes_on_in_silence and not transcript.errors)
        return has_begun and not transcript.interrupted

    def _look(self, post: _Post) -> None:
        target, now = post.target, self._root.clock.now()
        post.next_look = now + timedelta(seconds=self._gap)
        try:
            groups = target.nodegroups(post.runner.context)
        except AWS_ERRORS as error:
            # If it matters, the attempt fails, and what follows says what we cannot read.
            post.next_look = post.next_look if is_passing(error) else None
            return
        post.seen_otherwise.update(one.pin for one in groups if not one.failed)
        if ours := [one for one in groups if self._is_due(post, one, now)]:
            post.tried |= {one.pin: now for one in ours}
            self._unblocking.begin(
                target, post.runner, target.to_unblock_only(ours), self._lookout.time_left()
            )

    def _is_due(self, post: _Post, group: Resource, now: datetime) -> bool:
        plans = (one.plan for one in self._unblocking.under_way if one.target is post.target)
        if any(step.resource.pin == group.pin for plan in plans for step in plan.steps):
            post.tried[group.pin] = now
        is_resting = group.pin in post.tried and now < post.tried[group.pin] + _TRY_AGAIN_AFTER
        return not is_resting and is_left_to_us(
            group, post.target.lists(group), group.pin in post.seen_otherwise
        )
