import os
import sys
from unittest import mock

import pytest


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """Loading a config changes os.environ and sys.path, and must not see the developer's own keys."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "tools", raising=False)
    with mock.patch.dict(os.environ, clear=True):
        yield
