"""Looking for a hold on anything in the state, before each attempt."""

from collections.abc import Mapping
from datetime import datetime

from eks_teardown.aws.calls import Aws
from eks_teardown.model import Outcome
from eks_teardown.operations.destroy.located import Located
from eks_teardown.operations.destroy.root import Root
from eks_teardown.operations.destroy.setbacks import cause_of
from eks_teardown.operations.destroy.tag_reads import Answers, ask_services, ask_tag_index
from eks_teardown.operations.destroy.throttling import PAUSES, is_throttled
from eks_teardown.operations.tagging import command_to_untag
from eks_teardown.policy.destroy.holds import Hold, causes_of, stops_terraform
from eks_teardown.policy.rules.gate import why_held
from eks_teardown.policy.verdict.outcome import Verdict
from eks_teardown.reporting.text import clip, counted, printable
from eks_teardown.tags.marks import Marks, Tags
from eks_teardown.terraform.protection import Protection
from eks_teardown.terraform.refresh import Refresh
from eks_teardown.terraform.resource_types import UNTAGGABLE, is_item, named_by
from eks_teardown.terraform.state_resource import StateResource

_CLUSTER = "aws_eks_cluster"
_LONGEST_NAME = 200
_OUT_OF_REACH = "it is of a kind that we do not read, or in another account"
_OURS = "An earlier destroy placed that, for"


def objection_by_holds(root: Root, named: list[StateResource]) -> Verdict | None:
    """`named` stands for each cluster that the state lacks, and whose hold would cover its run."""
    resources = root.locate([*filter(_may_have_tags, root.state.instances), *named])
    answers = _from_services(root, resources)
    tags = {one: answer for one, answer in answers.items() if not isinstance(answer, Exception)}
    unread = [one for one in resources if one not in tags]
    if unread and isinstance(root.aws, Aws):
        tags |= ask_tag_index(root.aws, unread)
    if objection := _objection(root, tags):
        return objection

    # Terraform may have credentials that we lack, and it can read every kind.
    doubts = [one for one in unread if one in answers or one.instance.holds is not None]
    refresh = _refresh(root, [one.instance for one in doubts if one.instance not in named])
    if objection := _objection(root, {one: refresh.holds_on(one.instance) for one in doubts}):
        return objection
    unanswered = [one for one in doubts if refresh.why_it_may_miss_one or one.instance in named]
    errors = {one: error for one in unanswered if isinstance(error := answers.get(one), Exception)}
    if throttled := [one for one, error in errors.items() if is_throttled(error)]:
        cause = cause_of(errors[throttled[0]])
        reason = f"Could not see whether {_names(throttled)} is held: {cause}. Try again."
        return Verdict(Outcome.REFUSED, reason)
    if unseen := [one for one in unanswered if one not in tags]:  # the tag index did not list them either
        error = next((errors[one] for one in unseen if one in errors), None)
        cause = cause_of(error) if error else _OUT_OF_REACH
        also = refresh.why_it_may_miss_one if any(one.instance not in named for one in unseen) else ""
        root.setbacks.warn(f"Could not see whether {_names(unseen)} is held: {cause}{also and f'; {also}'}.")
    return None


def _may_have_tags(one: StateResource) -> bool:
    if one.type in UNTAGGABLE:
        return False
    is_whole = is_item(one.type) or one.type in (_CLUSTER, "aws_eks_node_group")
    return one.holds is not None or (is_whole and bool(named_by(one) or one.get("arn")))


def _from_services(root: Root, resources: list[Located]) -> Answers:
    if not resources:
        return {}
    if not isinstance(aws := root.aws, Aws):
        return dict.fromkeys(resources, aws)
    cluster = root.cluster_name
    answers = ask_services(aws, resources, root.config, cluster, root.clock.now())
    for pause in PAUSES:
        if again := [one for one, answer in answers.items() if is_throttled(answer)]:
            root.clock.sleep(root.poll or pause)
            answers |= ask_services(aws, again, root.config, cluster, root.clock.now())
    return answers


def _refresh(root: Root, instances: list[StateResource]) -> Refresh:
    if instances:
        with root.setbacks.trying_to("read Terraform's refresh"):
            return root.program.refreshed([one.address for one in instances], root.config.tags)
    return Refresh()


def _objection(root: Root, tags: Mapping[Located, Tags]) -> Verdict | None:
    marks, now = Marks("", root.config.tags), root.clock.now()
    # What a narrowed destroy spares may be far older than all that the state dates.
    dates = () if root.is_narrowed else (one.created for one in root.state.instances)
    began = min(filter(None, dates), default=None)
    in_force = {one: _in_force(marks, its, now, one.instance.created or began) for one, its in tags.items()}
    holds = {one: _hold_on(one.instance, its, root.declared) for one, its in in_force.items() if its}
    holds = {one: hold for one, hold in holds.items() if stops_terraform(hold, root.is_narrowed)}
    return _refusal(holds, in_force) if holds else None


def _hold_on(one: StateResource, holds: Tags, declared: Protection) -> Hold:
    causes = causes_of(holds)
    return Hold(
        is_on_cluster=one.type == _CLUSTER,
        is_protected=declared.covers(one.address),
        is_ours=causes is not None,
        cause_may_stand=bool(declared.unread) or any(map(declared.may_cover, [one.address, *(causes or ())])),
    )


def _refusal(holds: dict[Located, Hold], tags: Mapping[Located, Tags]) -> Verdict:
    first = min(holds, key=lambda one: (holds[one].is_ours, not holds[one].is_on_cluster))
    key, value = next(iter(tags[first].items()))
    held, name = printable(f"held by the tag {key}={value}"), _names([first])
    reason = why_held(name, held) if holds[first].is_on_cluster else f"{name} is {held}."
    command = command_to_untag({one.taggable: tags[one] for one in holds})
    if len(holds) > 1:
        reason += f" The state has {counted(len(holds), 'held resource')}."
    elif holds[first].is_on_cluster:
        command = f"eks-teardown release {name} --region {first.place.region}"
    if all(hold.is_ours and not hold.cause_may_stand for hold in holds.values()):
        way_out = "a prevent_destroy which has gone. End it with the command below, and destroy again."
        return Verdict(Outcome.REFUSED, f"{reason} {_OURS} {way_out}", command)
    if holds[first].is_ours:
        reason += f" {_OURS} prevent_destroy. To destroy it, remove both."
    # It is no "Next", as someone wants the hold.
    return Verdict(Outcome.REFUSED, f"{reason} `{command}` ends the hold." if command else reason)


def _in_force(marks: Marks, tags: Tags, now: datetime, born: datetime | None) -> dict[str, str]:
    return {
        key: value for key, value in marks.holds_in(tags).items() if marks.hold_on({key: value}, now, born)
    }


def _names(resources: list[Located]) -> str:
    first = min(resources, key=lambda one: one.instance.type != _CLUSTER).instance
    name = first.get("id") if first.type == _CLUSTER else f"{first.address} ({first.get('id')})"
    others = f" or any of {len(resources) - 1} more" if resources[1:] else ""
    return clip(printable(name), _LONGEST_NAME) + others
