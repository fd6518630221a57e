import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of published datasets that some tests run on."""
    folder = os.environ.get("BOLDPROOF_TEST_DATA")
    if not folder:
        pytest.skip("BOLDPROOF_TEST_DATA is not set; CONTRIBUTING.md lists the datasets")
    return Path(folder).resolve()
