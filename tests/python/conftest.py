import json
import subprocess
import sys
from pathlib import Path

import pytest


def pytest_sessionfinish(session):
    """CTest takes the status 77 for a skip, so that a missing framework does not show as a pass."""
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        session.exitstatus = 77


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(examples):
    return lambda name: json.loads((examples / f"{name}.json").read_text())


@pytest.fixture(scope="session")
def command():
    """Runs `python -m memreuse`."""

    def run(*arguments, **options):
        words = [sys.executable, "-m", "memreuse", *map(str, arguments)]
        return subprocess.run(words, capture_output=True, text=True, check=False, **options)

    return run
