"""Who is signed in. This holds no token, so any request can read it without waking the keyring."""

from pathlib import Path

import msgspec

from stoker.base.atomic import write_atomically

_FILE = "account.json"


class Account(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    """Of this sign-in. It is random, and opens nothing."""
    issuer: str
    client_id: str
    gateway: str
    """The server that the user signed in for."""
    subject: str
    name: str
    groups: tuple[str, ...] = ()


def read_account(folder: Path) -> Account | None:
    try:
        return msgspec.json.decode((folder / _FILE).read_bytes(), type=Account)
    except (OSError, ValueError):
        return None


def write_account(folder: Path, account: Account | None) -> None:
    if account:
        write_atomically(folder / _FILE, msgspec.json.encode(account))
    else:
        (folder / _FILE).unlink(missing_ok=True)
