"""Data stays, unless its class is opted in."""

from eks_teardown.config import Config
from eks_teardown.model import Resource


def awaits_opt_in(resource: Resource, config: Config) -> bool:
    """What its owner is deleting already is only waited for."""
    return (
        resource.data_class is not None and not resource.leaving and not config.deletes(resource.data_class)
    )


def why_data_stays(resource: Resource, config: Config) -> str:
    if not awaits_opt_in(resource, config):
        return ""
    size = f" ({resource.size})" if resource.size else ""
    return f"it counts as data{size}, and goes only with --delete-data {resource.data_class}, or delete_data"
