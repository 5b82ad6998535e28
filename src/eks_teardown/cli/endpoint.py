"""The custom endpoint that our calls went to. Version 1 of the AWS CLI does not always read that setting."""

import os
import re

from botocore.configprovider import ConfiguredEndpointProvider
from botocore.exceptions import BotoCoreError
from botocore.session import Session

_IGNORE = "ignore_configured_endpoint_urls"
_SDK_NAMES = {"s3api": "s3"}
_PASSWORD = re.compile(r"(?<=://)[^/]*@")


def custom_endpoint(service: str, profile: str | None) -> str:
    """`service` is the AWS CLI's word for it. Nothing, if the calls went to AWS."""
    session = Session(profile=profile)
    try:
        config = session.full_config
    except BotoCoreError:  # a broken file, which only the demo gets past
        return ""
    settings = config["profiles"].get(session.profile or "default", {})
    if os.environ.get(f"AWS_{_IGNORE.upper()}", settings.get(_IGNORE, "")).lower() == "true":
        return ""
    url = ConfiguredEndpointProvider(config, settings, _SDK_NAMES.get(service, service)).provide()
    return _PASSWORD.sub("", url or "")
