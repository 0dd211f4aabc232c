"""A key belongs to the server that it was first set for. Each binding is a file, named by a hash of the key."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from stoker.base.atomic import write_atomically
from stoker.base.errors import Forbidden
from stoker.base.folders import Folders
from stoker.base.hosts import origin_of
from stoker.base.settings.schema import ROLES

ADDRESSES = {
    "api_key": ("base_url",),
    **{f"{role}.api_key": (f"{role}.base_url", "base_url") for role in ROLES},
    "login.client_secret": ("login.issuer",),
    "login.token_command": ("base_url", "chat.base_url"),
    "usage.collector_headers": ("usage.collector_url",),
}
"""Each setting that holds a credential, and the settings that say where it goes. The first that is set counts."""


def server_for(key: str, values: Mapping[str, object]) -> str:
    """Where these settings would send a credential. Empty if nowhere."""
    return next((origin_of(str(values[name])) for name in ADDRESSES[key] if values.get(name)), "")


def bind(folders: Folders, key: str, value: object, server: str, *, is_variable: bool) -> str:
    """Gives the server that the credential is bound to, which becomes `server` if it has none yet."""
    file = _file(folders, key, value, is_variable)
    with suppress(OSError):
        return file.read_text("utf-8", "replace")
    if server:
        with suppress(Forbidden):  # a full disk must not stop a question
            write_atomically(file, server.encode())
    return server


def unbind(folders: Folders, key: str, value: object) -> None:
    for is_variable in (False, True):
        with suppress(OSError):
            _file(folders, key, value, is_variable).unlink()


def _file(folders: Folders, key: str, value: object, is_variable: bool) -> Path:
    return folders.data / "bindings" / hashlib.sha256(json.dumps([key, value, is_variable]).encode()).hexdigest()
