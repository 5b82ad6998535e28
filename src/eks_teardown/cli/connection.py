"""Finding out whose credentials these are, and where to look."""

import os
from typing import Any

from botocore import exceptions
from botocore.config import Config
from botocore.parsers import ResponseParserError

from eks_teardown.aws import AWS_ERRORS, CLIENT_CONFIG, Aws, code_of, explain, is_passing
from eks_teardown.cli.outside import Outside
from eks_teardown.errors import BadInput, quoted
from eks_teardown.names import Place, parse_account, parse_region

# A wrong endpoint should be told in seconds, and not after every retry.
_FIRST_CALL = CLIENT_CONFIG.merge(Config(retries={"mode": "standard", "total_max_attempts": 3}))
_SIGN_IN = "Sign in again, or pass --profile."


def connect(
    outside: Outside, profile: str | None, region: str | None, implied: str | None = None, fallback: str = ""
) -> Aws:
    """`region` is the flag. `implied` is the region that an ARN gave, which outranks the environment."""
    if profile is not None and not profile.strip():
        raise BadInput("--profile: the name is empty.")
    chosen = implied if region is None else parse_region(region, "--region")
    try:
        session = outside.open_session(profile)
        chosen = chosen or _default_region(session, fallback)
        caller = session.client("sts", region_name=chosen, config=_FIRST_CALL).get_caller_identity()
        account, partition = caller["Account"], caller["Arn"].split(":")[1]
    except (ResponseParserError, LookupError):
        raise BadInput("endpoint: what answered is not AWS. Check AWS_ENDPOINT_URL and any proxy.") from None
    except (*AWS_ERRORS, ValueError, OSError) as error:
        raise BadInput(_cause_of(error)) from None
    outside.clock.set_by(caller)
    return Aws(session, Place(parse_account(account), chosen, partition))


def _default_region(session: Any, fallback: str) -> str:
    """Never from teardown.toml: its `regions` says where to deploy, and not where this cluster is."""
    for variable in ("AWS_REGION", "AWS_DEFAULT_REGION"):  # as the AWS CLI and Terraform rank them
        if value := os.environ.get(variable):
            return parse_region(value, variable)
    if not (session.region_name or fallback):
        raise BadInput("region: none is set. Pass --region or the cluster's ARN, or set AWS_REGION.")
    return parse_region(session.region_name or fallback, "the profile's region")


def _cause_of(error: Exception) -> str:
    words = explain(error).rstrip(". \n")
    match error:
        case exceptions.ProfileNotFound():
            name = quoted(error.kwargs["profile"])
            return f"profile: there is no AWS profile {name}. `aws configure list-profiles` lists them."
        case exceptions.NoCredentialsError():
            return "credentials: none were found. Sign in to AWS, or pass --profile."
        case exceptions.ConnectionError() | exceptions.HTTPClientError():
            return f"endpoint: {words}. Check the network, the region and AWS_ENDPOINT_URL."
        case exceptions.ClientError() if "Expired" in code_of(error):
            return f"credentials: they have expired ({words}). {_SIGN_IN}"
        case exceptions.ClientError() if is_passing(error):
            return f"endpoint: {words}. Try again."
        case exceptions.ConfigParseError() | ValueError() | OSError():
            return f"AWS settings: {words}."
    return f"credentials: {words}. {_SIGN_IN}"
