"""One export, from the checks to the files."""

from collections.abc import Callable
from pathlib import Path

import botocore.session
from botocore.exceptions import UnknownRegionError

from eks_teardown.config import Config
from eks_teardown.deployment import require_regions, require_scope
from eks_teardown.errors import BadInput
from eks_teardown.export.folder import Written, publish, require_room
from eks_teardown.export.synthesis import require_tools, synthesized


def write_export(config: Config, folder: Path, on_building: Callable[[], None]) -> Written:
    require_scope(config)
    require_regions(config)
    _require_one_partition(config)
    try:
        require_room(folder)
        require_tools()
        on_building()
        with synthesized(config) as built:
            return publish(built, folder)
    except OSError as error:
        raise BadInput(f"{error.filename or folder}: {error.strerror}. Nothing was written.") from None


def _require_one_partition(config: Config) -> None:
    session = botocore.session.get_session()
    try:
        examples = {session.get_partition_for_region(region): region for region in config.regions}
    except UnknownRegionError as error:
        raise BadInput(f"regions: AWS has no region {error.kwargs['region_name']}.") from None
    if len(examples) > 1:
        raise BadInput(
            f"regions: {' and '.join(examples.values())} are in different partitions, which one set of "
            "credentials cannot reach. Give each partition its own file and folder."
        )
