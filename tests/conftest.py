import os
from pathlib import Path

import pytest

from boldproof.config.study import parse_study
from boldproof.planning.plan import run_in_process


@pytest.fixture(scope="session")
def real_data():
    """The folder of published datasets that some tests run on."""
    folder = os.environ.get("BOLDPROOF_TEST_DATA")
    if not folder:
        pytest.skip("BOLDPROOF_TEST_DATA is not set; CONTRIBUTING.md lists the datasets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def run_study(tmp_path_factory):
    """Runs a study in this process, without a report, and returns its results folder."""

    def run(**settings):
        settings.setdefault("output", tmp_path_factory.mktemp("results"))
        return run_in_process(parse_study(settings), report=False).folder

    return run
