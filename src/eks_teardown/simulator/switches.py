"""Behaviour of AWS that no document settles. A client should be right in every position."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

T = TypeVar("T")


def switch(default: T, *others: T) -> T:
    return field(default=default, metadata={"positions": (default, *others)})


@dataclass(frozen=True)
class Switches:
    delete_cluster_while_creating: str = switch("accepted", "refused")
    delete_while_deleting: str = switch("accepted", "refused")
    delete_nodegroup_while_busy: str = switch("refused", "accepted")
    disruption_budget: str = switch("delays", "fails_once")
    delete_fargate_while_creating: str = switch("refused", "accepted")
    failed_fargate_blocks_cluster: bool = switch(True, False)
    blocker_named: str = switch("first", "last")
    protection_error_text: str = switch("explicit", "vague")
    protection_stops_children: bool = switch(False, True)
    hidden_update_listed: bool = switch(False, True)
    stale_delete_failed_polls: int = switch(0, 3)
    stale_active_polls: int = switch(0, 2)
    missing_dependency: str = switch("succeeds", "fails_once", "fails_forever")
    force_delete_clears_access_denied: bool = switch(False, True)
    cluster_not_found: str = switch("not_found", "client_exception")
    cluster_reappears: bool = switch(False, True)
    addons_block_cluster: bool = switch(False, True)
    capabilities_offered: bool = switch(True, False)
    eni_lag: int = switch(60, 0, 600)
    log_group_returns: str = switch("soon", "never", "late")
    busy_interface_code: str = switch("InvalidParameterValue", "InvalidNetworkInterface.InUse")
    busy_address_code: str = switch("InvalidIPAddress.InUse", "AuthFailure")
    not_found_spelling: str = switch("usual", "other")
    managed_resources_hidden: bool = switch(False, True)
    cni_tags_cluster: bool = switch(True, False)
    guardduty: bool = switch(False, True)
    gone_under_tag_condition: str = switch("access_denied", "not_found")
    throttling: bool = switch(False, True)
    server_errors: bool = switch(False, True)
    short_pages: bool = switch(False, True)
    lost_replies: bool = switch(False, True)
    history_delay: int = switch(300, 0, 900)  # seconds until a record can be looked up
    history_gaps: str = switch("some", "none", "many")  # 5%, 0% or 50% of records never appear
    key_usage_lag: int = switch(3600, 0)  # seconds until GetKeyLastUsage tells of a use
    cluster_uses_key_as: str = switch("its_role", "eks")

    def __post_init__(self) -> None:
        for item in fields(self):
            value, positions = getattr(self, item.name), item.metadata["positions"]
            if isinstance(item.default, str) and value not in positions:
                raise ValueError(f"{item.name} is one of {positions}, not {value!r}")

    @classmethod
    def each_moved(cls) -> list["Switches"]:
        """Every setting that differs from the default in exactly one switch."""
        moves = ((item.name, position) for item in fields(cls) for position in item.metadata["positions"][1:])
        return [replace(cls(), **{name: position}) for name, position in moves]

    def moved(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.moved().items()) or "defaults"
