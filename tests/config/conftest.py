import os
from unittest import mock

import pytest


@pytest.fixture(autouse=True)
def own_environment():
    """Loading a config changes os.environ, and must not see the developer's own keys."""
    with mock.patch.dict(os.environ, clear=True):
        yield
