"""What a release offered in a form that the code no longer has. Only `moved` leads here."""

from eks_teardown.resources import names
from eks_teardown.resources.prices import hourly_prices
from eks_teardown.resources.registry import kinds, kinds_in

HOURLY = hourly_prices()
NETWORK = tuple(name for name in kinds_in(names.NETWORK) if not kinds()[name].data_class)
IAM = kinds_in(names.IAM)
