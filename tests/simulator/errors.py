import pytest
from botocore.exceptions import ClientError


def refused(text):
    return pytest.raises(ClientError, match=text)
