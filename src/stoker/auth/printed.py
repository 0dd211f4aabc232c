"""A token that a command prints, for gateways that are not behind OpenID Connect."""

import os
import shlex
import sys
import time
from pathlib import Path

from stoker.auth.renewal import Renewal
from stoker.auth.tokens import Tokens, check_token, stated_expiry
from stoker.base import process
from stoker.base.errors import BadRequest, Unauthorized
from stoker.base.settings import Configuration

_SECONDS = 60


class PrintedToken:
    """Held in memory only."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._held: Tokens | None = None
        self._renewal = Renewal()

    async def token(self, configuration: Configuration, refused: str | None = None) -> str:
        if self._held and self._held.is_fresh(refused):
            return self._held.access
        return await self._renewal.join(lambda refused: self._run(configuration), refused)

    def forget(self) -> None:
        self._held = None

    async def close(self) -> None:
        await self._renewal.abandon()

    async def _run(self, configuration: Configuration) -> str:
        started, command = time.time(), self._words()
        try:
            # Not in the project, where a clone could put a script of the same name.
            finished = await process.run(command, seconds=_SECONDS, cwd=Path.home(), env=configuration.env)
        except OSError as error:
            raise BadRequest(f"{command[0]} cannot be run: {error.strerror}. Correct login.token_command.") from None
        if finished.status:
            reason = process.last_line(finished.stderr).rstrip(".")
            raise Unauthorized(f"login.token_command failed ({reason}). Run it yourself, and sign in where it asks.")
        printed = process.output_text(finished.stdout).strip().removeprefix("Bearer ")
        token, seconds = check_token(printed, "login.token_command"), configuration.settings.login.token_seconds
        left = (stated_expiry(token) or 0) - started
        self._held = Tokens.lasting(token, started, min(seconds, left) if left > 0 else seconds)
        return token

    def _words(self) -> list[str]:
        try:
            words = shlex.split(self._command.replace("\\", "\\\\") if sys.platform == "win32" else self._command)
            return [os.path.expanduser(words[0]), *words[1:]]  # noqa: PTH111 (Path's would drop a leading ./)
        except (ValueError, IndexError):
            raise BadRequest("login.token_command has an unclosed quotation mark. Correct it.") from None
