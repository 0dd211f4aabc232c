"""Where the running daemon listens. It leaves this in a file that only its user can read."""

import json
from pathlib import Path
from typing import NamedTuple

ADDRESS_FILE = "daemon.json"
LOG_FILE = "daemon.log"


class DaemonAddress(NamedTuple):
    pid: int
    socket: str | int
    """A Unix socket's path, or a loopback port that wants the token as its first line."""
    port: int
    """The WebSocket's."""
    token: str


def read_address(folder: Path) -> DaemonAddress | None:
    try:
        saved = json.loads((folder / ADDRESS_FILE).read_bytes())
        return DaemonAddress(*(saved[name] for name in DaemonAddress._fields))  # another version may have more
    except (OSError, ValueError, KeyError, TypeError):
        return None
