"""Authenticating a browser as the client that asked for its link, without showing it that client's environment."""

import secrets
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

_MOST_KEYS = 200


class PanelOwner(NamedTuple):
    project: Path
    working_folder: Path
    env: Mapping[str, str]


class PanelAuth:
    """A ticket travels in a link, and is exchanged once for a key. A key lasts as long as the engine."""

    def __init__(self) -> None:
        self.address = ""
        """Where the page is served. Empty if this engine has no port."""
        self._tickets: dict[str, tuple[PanelOwner, float]] = {}
        self._keys: dict[str, PanelOwner] = {}

    @property
    def expects_a_browser(self) -> bool:
        self._drop_expired()
        return bool(self._tickets)

    def link(self, owner: PanelOwner, seconds: float) -> str:
        ticket = secrets.token_urlsafe(24)
        self._tickets[ticket] = owner, time.monotonic() + seconds
        return f"{self.address}/#ticket={ticket}"  # a browser sends a fragment nowhere

    def key_for(self, secret: str) -> str | None:
        """A new key for a ticket, and for a key that is still good, itself."""
        self._drop_expired()
        if secret not in self._tickets:
            return secret if secret in self._keys else None
        key = secrets.token_urlsafe(32)
        self._keys[key] = self._tickets.pop(secret)[0]
        if len(self._keys) > _MOST_KEYS:
            del self._keys[next(iter(self._keys))]
        return key

    def owner_of(self, key: str) -> PanelOwner | None:
        return self._keys.get(key)

    def _drop_expired(self) -> None:
        self._tickets = {ticket: held for ticket, held in self._tickets.items() if held[1] > time.monotonic()}
