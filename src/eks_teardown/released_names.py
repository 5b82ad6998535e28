"""What a release offered in a form that the code no longer has. Only `moved` leads here."""

from collections.abc import Mapping

from eks_teardown.marks import Tags
from eks_teardown.record import Life
from eks_teardown.resources import names
from eks_teardown.resources.prices import hourly_prices
from eks_teardown.resources.registry import kinds, kinds_in
from eks_teardown.stages.context import Context
from eks_teardown.stages.leak_detection import Sign, cluster_named, look_at

HOURLY = hourly_prices()
NETWORK = tuple(name for name in kinds_in(names.NETWORK) if not kinds()[name].data_class)
IAM = kinds_in(names.IAM)


def sign_of(context: Context, name: str, marked: Mapping[str, Tags]) -> Sign | None:
    """For a caller that knows of no sign of life but a new node group."""
    return look_at(context, name, cluster_named(context, name), marked, Life()).sign
