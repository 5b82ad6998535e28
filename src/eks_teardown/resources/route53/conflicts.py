"""Which record sets of a name would make Route 53 refuse the one that a plan creates."""

from collections.abc import Mapping

from eks_teardown.resources.route53.record_sets import RecordSet

# Terraform's attribute, and the set's field. Of the last five, each value may be in one set only.
_POLICIES = {
    "weighted_routing_policy.0.weight": "Weight",
    "multivalue_answer_routing_policy": "MultiValueAnswer",
    "cidr_routing_policy.0.collection_id": "CidrRoutingConfig",
    "geoproximity_routing_policy.0.bias": "GeoProximityLocation",
    "failover_routing_policy.0.type": "Failover",
    "latency_routing_policy.0.region": "Region",
    "geolocation_routing_policy.0.continent": "GeoLocation",
    "geolocation_routing_policy.0.country": "GeoLocation",
    "geolocation_routing_policy.0.subdivision": "GeoLocation",
}
_ONE_SET_FOR_EACH = ("Failover", "Region", "GeoLocation")
SETTINGS = ("type", "set_identifier", *_POLICIES)


def is_the_same_set(planned: Mapping[str, str], there: RecordSet) -> bool:
    return (there.type, there.set_identifier) == (planned.get("type"), planned.get("set_identifier", ""))


def conflicts(planned: Mapping[str, str], there: RecordSet) -> bool:
    """Returns True for another set that cannot stand beside it, even if the plan may overwrite."""
    if there.type != planned.get("type"):
        return "CNAME" in (there.type, planned.get("type"))
    if not (there.set_identifier and planned.get("set_identifier")):
        return True
    given = {path: planned[path] for path in _POLICIES if planned.get(path, "False") != "False"}
    for policy in {_POLICIES[path] for path in given}:
        its = there.item.get(policy)
        values = set(its.values()) if isinstance(its, dict) else {its}
        if its is None or (policy in _ONE_SET_FOR_EACH and values == set(given.values())):
            return True
    return False
