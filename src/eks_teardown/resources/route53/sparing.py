"""Why a record stays although it seems to be the run's: its value has changed, or others need it."""

from dataclasses import replace

from eks_teardown.aws.calls import AWS_ERRORS, explain
from eks_teardown.model import Resource, split_ref
from eks_teardown.resources import names
from eks_teardown.resources.acm import validation
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.route53.record_sets import RecordSet
from eks_teardown.values.dns import fingerprint


def unless_anothers(reader: Lookup, record: RecordSet, resource: Resource) -> Resource:
    if record.ref in reader.record.request.managed and not _has_the_states_value(reader, record):
        why = "its value is not the one in the state, so it may be someone else's"
        return replace(resource, spared=why, spared_by_choice=not resource.holds_name, facts={})
    try:
        return unless_shared(reader, record, resource)
    except AWS_ERRORS as error:
        return replace(resource, spared=f"could not ask which certificates need it: {explain(error)}")


def unless_shared(reader: Lookup, record: RecordSet, resource: Resource) -> Resource:
    domain = validation.domain_validated_by(record.name, record.type)
    if resource.spared or not domain:
        return resource
    known = (*resource.points_at, *reader.record.request.managed)
    ours = reader.to_go(names.CERTIFICATE) | {split_ref(one)[1] for one in known}
    other = validation.another_certificate_for(reader, domain, ours)
    return (
        replace(resource, spared=f"renewing {other} needs it too", spared_by_choice=True)
        if other
        else resource
    )


def _has_the_states_value(reader: Lookup, record: RecordSet) -> bool:
    state = reader.record.request.state
    recorded = set(state.dns.get(record.ref, ())) if state else set()
    return bool(recorded) and recorded == set(map(fingerprint, record.values))
