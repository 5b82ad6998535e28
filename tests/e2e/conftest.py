from itertools import count

import pytest

from tests.e2e.account import Account
from tests.e2e.terraform import Terraform

pytest.register_assert_rewrite("tests.e2e.stores")


@pytest.fixture
def endpoint(sim):
    with sim.serve(real_time=True) as url:
        yield url


@pytest.fixture
def account(endpoint):
    return Account(endpoint, ("us-east-1", "eu-west-1"))


@pytest.fixture
def night(endpoint, tmp_path):
    """Each call gives one more checkout of the nightly root, with empty state."""
    numbers = count(1)
    return lambda **options: Terraform(tmp_path / f"night-{next(numbers)}", endpoint, **options)
