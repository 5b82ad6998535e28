"""One use of a role or key, as the call that CloudTrail records for it."""

from datetime import datetime, timedelta

from ..calls import Call, Json
from ..identities import ACCOUNT, DEFAULT_SESSION, Identity

GITHUB = "https://token.actions.githubusercontent.com"
SESSION = timedelta(hours=1)
SESSION_TOKEN = "simulated-session-token"  # real records do hold the token


def role_use(time: datetime, region: str, role: Json, by: str, session: str = "") -> Call:
    """`by` is a caller, a service, or the URL of an OIDC issuer."""
    is_web = by.startswith("https://")
    usual = "GitHubActions" if by == GITHUB else DEFAULT_SESSION if is_web else Identity(by).name
    who = Identity(f"{role['RoleName']}/{session or usual}")
    params = {"RoleArn": role["Arn"], "RoleSessionName": who.name, "DurationSeconds": SESSION.seconds}
    credentials = {"AccessKeyId": who.access_key, "SessionToken": SESSION_TOKEN, "Expiration": time + SESSION}
    user = {"AssumedRoleId": who.user_id(role["RoleId"]), "Arn": who.arn}
    reply: Json = {"Credentials": credentials, "AssumedRoleUser": user}
    if not is_web:
        return Call(time, by, region, "sts", "AssumeRole", params, reply=reply)
    is_pod = by.startswith("https://oidc.eks.")
    reply |= {
        "SubjectFromWebIdentityToken": (
            "system:serviceaccount:kube-system:controller"
            if is_pod
            else "repo:example/infra:ref:refs/heads/main"
        ),
        "Provider": f"arn:aws:iam::{ACCOUNT}:oidc-provider/{by.removeprefix('https://')}",
        "Audience": "sts.amazonaws.com",
    }
    return Call(time, "", region, "sts", "AssumeRoleWithWebIdentity", params, reply=reply)


def key_use(time: datetime, region: str, key_arn: str, by: str, operation: str = "Decrypt") -> Call:
    params = {"KeyId": key_arn, "EncryptionAlgorithm": "SYMMETRIC_DEFAULT"}
    return Call(time, by, region, "kms", operation, params, reply={"KeyId": key_arn})
