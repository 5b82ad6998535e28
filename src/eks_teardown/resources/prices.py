"""What a leak costs: US dollars an hour, on demand, in us-east-1. Every figure is shown as an estimate."""

from eks_teardown.resources.registry import kinds

BASIS = "us-east-1, on demand, before traffic and usage"
PRICES_DATE = "2026-12"


def hourly_prices() -> dict[str, float]:
    return {billed: price for kind in kinds().values() for billed, price in kind.prices.items()}
