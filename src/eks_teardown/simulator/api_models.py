"""botocore's descriptions of the APIs, loaded once for every session and simulator."""

from functools import cache
from typing import Any

from botocore import xform_name
from botocore.exceptions import DataNotFoundError
from botocore.loaders import Loader
from botocore.model import ServiceModel

from .calls import Json

LOADER = Loader()


@cache
def service_model(service: str) -> Any:
    return ServiceModel(LOADER.load_service_model(service, "service-2", api_version=None), service)


@cache
def operation_names(service: str) -> dict[str, str]:
    """From boto3's method names to the API's own."""
    return {xform_name(name): name for name in service_model(service).operation_names}


@cache
def method_name(operation: str) -> str:
    return str(xform_name(operation))


@cache
def paginators(service: str) -> dict[str, Json]:
    try:
        return dict(LOADER.load_service_model(service, "paginators-1")["pagination"])
    except DataNotFoundError:
        return {}
