"""Things from outside that some tests need."""

import os
import shutil
import time

import psutil
import pytest

from kit.model_server import PATIENCE


def unavailable(reason):
    """Skip on a developer's machine. Under CI, which installs everything, fail."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    return shutil.which(name) or unavailable(f"{name} is not installed")


def eventually(condition):
    """Wait for what another process does in its own time."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
