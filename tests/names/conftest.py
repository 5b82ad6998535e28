from tests.cli.conftest import cli, state_home  # noqa: F401
from tests.scenarios.conftest import brisk, product  # noqa: F401
from tests.terraform.test_check import stack  # noqa: F401
