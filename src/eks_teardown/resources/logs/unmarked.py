"""A log group that the root did not make is data. This says which of them may go all the same."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from eks_teardown.model import CLUSTER, DataClass, Resource, split_ref
from eks_teardown.resources.kind import Item
from eks_teardown.resources.logs import roots_names
from eks_teardown.resources.logs.contents import (
    READ_SUBSCRIPTIONS,
    Contents,
    Holds,
    contents_of,
    created_at,
    subscribers_of,
)
from eks_teardown.resources.logs.writers import Writer
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.stores import bytes_in_words

_TOGETHER = timedelta(minutes=2)


@dataclass
class Unmarked:
    """It judges a group that has the name which `writer` logs to. AWS is asked only what is in doubt."""

    reader: Lookup
    group: Resource
    item: Item
    writer: Writer
    was_marked: bool = False  # an earlier group of its name

    def judged(self) -> Resource:
        """Returns it with its writer's claim, or spared and with none, so that it is no leftover."""
        if self.group.ref in self.reader.record.request.managed:  # the state is its proof
            return self._claimed(True) if self._is_bare or self._came_last else self.group
        if not (self._is_worthless or self._is_the_roots_name or self._is_opted_in):
            return self._spared(self._why_it_is_data())
        if not self._is_bare and (
            maker := roots_names.tagging_creator(self.reader, self.group.id, created_at(self.item))
        ):
            return self._spared(f"{maker} created it with tags, and it lacks the mark")
        subscribers = subscribers_of(self.reader, self.group.id)
        if subscribers:
            why = f"it is in use: a subscription sends its events to {subscribers[0]}"
            is_in_the_way = self._is_the_roots_name
            return replace(self._claimed(True), spared=why) if is_in_the_way else self._spared(why)
        if self._is_worthless:
            return self._claimed(self._is_known_as_the_roots)
        if self._is_the_roots_name:
            return self._claimed(True)
        if subscribers is None:
            why = f"it may have a subscription, and this role lacks {READ_SUBSCRIPTIONS}"
            self.reader.unasked.append(f"The {self.group} stays: {why}.")
            return self._spared(why)
        return self._as_data(self._claimed(False))

    def only_named(self) -> Resource:
        """Returns it spared, and as a leftover only if the root is known to create its name."""
        why = "Lambda made it, and such a group goes only with --delete-data logs or delete_data"
        is_in_the_way = self._contents.holds is not Holds.MANY_RUNS and self._is_the_roots_name
        return replace(self._claimed(True), spared=why) if is_in_the_way else self._spared(why)

    def as_left_behind(self, judged: Resource) -> Resource:
        """The root may create its name, unless two runs have written to it."""
        kind, name = split_ref(self.writer.ref)
        may_collide = self._contents.holds is not Holds.MANY_RUNS
        return replace(judged, left_by=f"{kind.partition(':')[2]} {name}" if may_collide else "")

    @cached_property
    def _contents(self) -> Contents:
        written_until = self.writer.gone or self.reader.now
        found = contents_of(self.reader, self.item, written_until, may_search=self.group.named_after_cluster)
        if found.holds is Holds.LAST_MINUTES and (self.writer.exists or self._is_as_old_as_a_writer()):
            return replace(found, holds=Holds.LOGS)  # these are its first minutes, or its whole life
        return found

    @property
    def _is_bare(self) -> bool:
        return self.group.tags == self.reader.marks.holds_in(self.group.tags)

    @property
    def _is_awss(self) -> bool:
        """Tags on a group that began with logs were added since. Other tags are someone's own."""
        return self._is_bare or self._contents.began_with_logs

    @property
    def _came_last(self) -> bool:
        return self._contents.holds is Holds.LAST_MINUTES and self._is_awss

    @property
    def _is_worthless(self) -> bool:
        """An empty group with a setting is one that someone has prepared."""
        if self.item.get("kmsKeyId") or self.item.get("metricFilterCount"):
            return False
        is_untouched = self._is_bare and "retentionInDays" not in self.item
        return self._came_last or (self._contents.holds is Holds.NOTHING and is_untouched)

    @property
    def _is_opted_in(self) -> bool:
        has_logs = self._contents.holds is not Holds.NOTHING
        return self.reader.config.deletes(DataClass.LOGS) and self._is_awss and has_logs

    @property
    def _may_have_come_back(self) -> bool:
        is_new = not (self.writer.created and created_at(self.item) < self.writer.created + _TOGETHER)
        return is_new and self._is_awss and self._contents.holds is not Holds.MANY_RUNS

    @property
    def _is_known_as_the_roots(self) -> bool:
        """That the root asks for the name gives it no right to a group that someone has tagged."""
        if not (self._is_bare or self._came_last):
            return False
        if self.group.ref in self.reader.record.request.creates or (
            self.was_marked and self._may_have_come_back
        ):
            return True
        was_seen = roots_names.was_seen_marked(self.reader, self.group, self.writer.created)
        return was_seen and self._contents.holds is not Holds.MANY_RUNS

    @cached_property
    def _is_the_roots_name(self) -> bool:
        if self._is_known_as_the_roots:
            return True
        about = self.reader, self.group.id, created_at(self.item)
        return self._may_have_come_back and (
            roots_names.follows_the_roots_delete(*about)
            or (self._is_bare and roots_names.stopped_an_apply(*about))
        )

    def _is_as_old_as_a_writer(self) -> bool:
        births = [self.writer.created] if self.writer.created else []
        if not births and split_ref(self.writer.ref)[0] == CLUSTER:
            births = [event.time for event in roots_names.cluster_creations(self.reader)]
        return any(created_at(self.item) < birth + _TOGETHER for birth in births)

    def _claimed(self, is_the_roots_name: bool) -> Resource:
        kind, name = split_ref(self.writer.ref)
        if kind != CLUSTER and self.writer.exists:
            return replace(self.group, follows=(self.writer.ref,), controlled=True)
        claim = f"AWS writes the logs of {name} to this exact name"
        return replace(
            self.group, claim=claim, claimed_by_name=True, controlled=True, came_back=is_the_roots_name
        )

    def _spared(self, why: str) -> Resource:
        return replace(
            self._as_data(self.group),
            spared=self.group.spared or why,
            spared_by_choice=True,
            controlled=True,
            named_after_cluster=self.group.named_after_cluster
            and self._contents.holds is not Holds.MANY_RUNS,
        )

    def _as_data(self, group: Resource) -> Resource:
        size = self.item.get("storedBytes")
        return replace(group, data_class=DataClass.LOGS, size=bytes_in_words(size) if size else "")

    def _why_it_is_data(self) -> str:
        lacks = self._contents.lacks
        if self._contents.holds is Holds.NOTHING or not (self._is_awss or lacks):
            return "someone has set it up, and it lacks the mark"
        holds = f"it may hold logs (this role lacks {lacks})" if lacks else "it holds logs"
        return f"{holds}, and what the root did not make goes only with --delete-data logs or delete_data"
