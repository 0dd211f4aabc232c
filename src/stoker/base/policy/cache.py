"""The cache of policies that were fetched. The last copy stays in force while the server is down."""

import hashlib
from pathlib import Path

import msgspec

from stoker.base.account import Account
from stoker.base.atomic import write_atomically


class CachedPolicy(msgspec.Struct, frozen=True, kw_only=True):
    text: str
    tag: str
    """The server's ETag."""
    due: float
    """When to ask again."""


def copy_path(folder: Path, url: str, account: Account | None) -> Path:
    """A server may give each user another policy."""
    owner = f"{account.issuer} {account.subject}" if account else ""
    return folder / "policies" / f"{hashlib.sha256(f'{url} {owner}'.encode()).hexdigest()[:24]}.json"


def read_copy(path: Path) -> CachedPolicy | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=CachedPolicy)
    except (OSError, ValueError):
        return None


def write_copy(path: Path, copy: CachedPolicy) -> None:
    write_atomically(path, msgspec.json.encode(copy))
