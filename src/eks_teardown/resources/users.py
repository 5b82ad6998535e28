"""Asks each kind's reverse questions, and confirms that the users which they name still exist."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from eks_teardown.aws.calls import AWS_ERRORS, explain, unless_denied, unless_gone
from eks_teardown.model import Ref, Resource, Survey, User, ref, split_ref
from eks_teardown.resources.kind import Kind
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.unsupported import is_still_there, kind_and_id


def with_users(reader: Lookup, survey: Survey, going: Iterable[Resource]) -> Survey:
    """Returns the survey with the answers about these. A part is left out, as nothing can save it."""
    asked = [one for one in going if kinds()[one.kind].questions and _can_be_kept(one, survey)]
    answers = reader.aws.side_by_side(lambda resource: _ask_about(reader, survey, resource), asked)
    return replace(
        survey,
        users={one.ref: users for one, (users, _) in zip(asked, answers, strict=True) if users},
        users_unknown={one.ref: failure for one, (_, failure) in zip(asked, answers, strict=True) if failure},
    )


def _can_be_kept(resource: Resource, survey: Survey) -> bool:
    return not resource.leaving and (resource.in_stack or resource.part_of not in survey.resources)


def _ask_about(reader: Lookup, survey: Survey, resource: Resource) -> tuple[tuple[User, ...], str]:
    kind, failure, needed = kinds()[resource.kind], "", list[str]()
    users: list[User] = []
    for question in (one for one in kind.questions if one.grant.when(reader.config)):
        try:
            with unless_gone(kind.not_found):
                users += _confirmed(reader, survey, question.ask(reader, resource))
        except AWS_ERRORS as error:
            failure = failure or explain(error)
            needed += question.grant.actions
    why_unknown = failure and f"it takes {', '.join(dict.fromkeys(needed))}, and {failure}"
    return tuple(dict.fromkeys(users)), why_unknown


def _confirmed(reader: Lookup, survey: Survey, named: Iterable[User]) -> Iterator[User]:
    """A permission or a grant can outlive what it names."""
    for user in named:
        arn = user.ref if user.ref.startswith("arn:") else ""
        reference = _reference_of(arn, reader, survey) if arn else user.ref
        if reference in survey.resources or _may_exist(reader, reference, arn):
            yield replace(user, ref=reference)


def _reference_of(arn: str, reader: Lookup, survey: Survey) -> Ref:
    """It may name something inside a resource, such as a table's stream."""
    for resource in survey.resources.values():
        whole = resource.arn.replace("::/restapis/", "::/apis/")  # a permission does not tell the two apart
        if whole and f"{arn}/".startswith((f"{whole}/", f"{whole}:")):
            return resource.ref
    named, place = kind_and_id(arn), reader.aws.place
    region, account = arn.split(":")[3:5] if named else ("", "")
    is_here = region in ("", place.region) and account in ("", place.account)
    return ref(*named) if named and is_here else ref("resource", arn)


def _may_exist(reader: Lookup, reference: Ref, arn: str) -> bool:
    def ask() -> bool:
        kind = kinds().get(split_ref(reference)[0])
        if kind is None or type(kind).read is Kind.read:
            return is_still_there(reader, split_ref(reference)[0], arn)
        with unless_denied():
            return reader.read(reference) is not None
        return True

    return reader.once(f"whether {reference} exists", ask)
