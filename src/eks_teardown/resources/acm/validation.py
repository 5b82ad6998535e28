"""ACM gives all of an account's certificates for one domain, in every region, the same validation record."""

import re
from collections.abc import Collection

from eks_teardown.aws.calls import unless_closed
from eks_teardown.resources.kind import Item
from eks_teardown.resources.lookup import Lookup

LIST = "acm:ListCertificates"
_RECORD = re.compile(r"_[0-9a-f]{32}\.(.+)")
# By default it lists only the first two.
_KEYS = ["RSA_1024", "RSA_2048", "RSA_3072", "RSA_4096", "EC_prime256v1", "EC_secp384r1", "EC_secp521r1"]


def domain_validated_by(name: str, record_type: str) -> str:
    found = _RECORD.fullmatch(name) if record_type == "CNAME" else None
    return found[1] if found else ""


def another_certificate_for(reader: Lookup, domain: str, ours: Collection[str]) -> str:
    """Returns the ARN of one that is not among `ours`, and could not be renewed without the record."""
    for item in reader.once("every certificate", lambda: _in_every_region(reader)):
        names = (item.get("DomainName", ""), *item.get("SubjectAlternativeNameSummaries", ()))
        may_have_it = item.get("HasAdditionalSubjectAlternativeNames") or domain in (
            name.lower().removeprefix("*.") for name in names
        )
        if (
            may_have_it
            and item.get("Type") != "IMPORTED"
            and item["CertificateArn"].rpartition("/")[2] not in ours
        ):
            return str(item["CertificateArn"])
    return ""


def _in_every_region(reader: Lookup) -> list[Item]:
    def listed(region: str) -> list[Item]:
        with unless_closed():
            return reader.aws.items(
                "acm",
                "list_certificates",
                "CertificateSummaryList",
                region=region,
                Includes={"keyTypes": _KEYS},
            )
        return []

    regions = [one["RegionName"] for one in reader.items("ec2", "describe_regions", "Regions")]
    return [item for items in reader.aws.side_by_side(listed, regions) for item in items]
