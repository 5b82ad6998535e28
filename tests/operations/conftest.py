from tests.cli.conftest import cli, state_home  # noqa: F401
from tests.simulators import quick_sim_with_no_late_logs  # noqa: F401
