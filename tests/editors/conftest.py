from pathlib import Path

import pytest

from kit.outside import unavailable

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def installed():
    """A path in the repository that `.ci/editors` makes."""
    return lambda path: ROOT / path if (ROOT / path).exists() else unavailable(f"run .ci/editors to make {path}")
