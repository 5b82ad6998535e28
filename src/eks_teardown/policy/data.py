"""Data stays, unless its class is opted in."""

from eks_teardown.config import Config
from eks_teardown.model import DataClass, Resource


def awaits_opt_in(thing: Resource, config: Config) -> bool:
    """What its owner is deleting already is only waited for."""
    return thing.data_class is not None and not thing.leaving and not config.deletes(thing.data_class)


def why_data_stays(thing: Resource, config: Config) -> str:
    if not awaits_opt_in(thing, config):
        return ""
    size = f" ({thing.size})" if thing.size else ""
    is_a_volume = thing.data_class is DataClass.VOLUMES
    setting = "delete_volumes = true or --delete-data" if is_a_volume else "delete_data or --delete-data"
    return f"it holds data{size}, and {thing.data_class} go only with {setting}"
