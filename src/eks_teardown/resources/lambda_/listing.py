"""The region's functions. Lambda has no other way to tell which of them stand on a resource."""

from eks_teardown.resources.kind import Item
from eks_teardown.resources.lookup import Lookup

LIST_FUNCTIONS = "lambda:ListFunctions"
_KEPT = ("FunctionArn", "Role", "PackageType", "DeadLetterConfig")  # the rest has its environment


def every_function(reader: Lookup) -> list[Item]:
    """Published versions too, as an alias may still run one on an earlier role or image."""

    def ask() -> list[Item]:
        listed = reader.aws.items("lambda", "list_functions", "Functions", FunctionVersion="ALL")
        return [{key: item[key] for key in _KEPT if key in item} for item in listed]

    return reader.once("functions", ask)
