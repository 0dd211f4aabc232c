"""An access token, and when to replace it."""

import base64
import json
import re
import time
from contextlib import suppress

import msgspec

from stoker.base.errors import UpstreamFailed

_EARLY_SECONDS = 60


class Tokens(msgspec.Struct, frozen=True):
    access: str
    refresh: str
    renew_at: float | None
    expires_at: float | None
    """None if nobody said. It is then used until it is refused."""

    @classmethod
    def lasting(cls, access: str, since: float, seconds: float | None, refresh: str = "") -> "Tokens":
        """`seconds` is preferred to the token's own `exp`, since it needs no agreement between clocks."""
        if not seconds and (expiry := stated_expiry(access)):
            seconds = expiry - since
        if not seconds or seconds < 0:
            return cls(access, refresh, None, None)
        return cls(access, refresh, since + seconds - min(_EARLY_SECONDS, seconds / 4), since + seconds)

    def is_fresh(self, refused: str | None) -> bool:
        return self.access != refused and (self.renew_at is None or time.time() < self.renew_at)

    def is_usable(self, refused: str | None) -> bool:
        return self.access != refused and (self.expires_at is None or time.time() < self.expires_at)


def stated_expiry(token: str) -> float | None:
    """If it is a JWT. Unverified: it only says when to ask for another."""
    with suppress(ValueError, LookupError, TypeError):
        return float(json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"])
    return None


def check_token(token: str, giver: str) -> str:
    if not re.fullmatch(r"[!-~]{1,65536}", token):
        raise UpstreamFailed(f"{giver} gave something that is no token. It must be one word of ASCII.")
    return token
