"""What the export's files are called. `main.tf` knows these names too."""

import re

TERRAFORM = "main.tf"
TEMPLATE = "template.json"
METADATA = "EksTeardown"  # the key in the template's Metadata
ANY_BUNDLE = re.compile(r"bundle-[0-9a-f]{16}\.zip")


def bundle_name(fingerprint: str) -> str:
    """CloudFormation updates a function's code only when its key changes."""
    return f"bundle-{fingerprint[:16]}.zip"
