"""The user's sign-in: kept, renewed once for all callers in all processes, and ended."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from filelock import AsyncFileLock, Timeout

from stoker.auth.peers import AuthHost, PeerEngines
from stoker.auth.tokens import TokenRenewal, Tokens
from stoker.base.account import Account, read_account, write_account
from stoker.base.errors import Busy, StokerError, Unauthorized
from stoker.base.settings import Configuration
from stoker.storage.credentials import Credentials

if TYPE_CHECKING:
    from stoker.auth.oidc import Provider

log = logging.getLogger(__name__)

_LOCK_SECONDS = 75
_SECRET = "login"
_SIGNED_OUT = "You are not signed in. Run `stoker login`; for a server that needs no sign-in, set skip_login."
_EXPIRED = "Your sign-in has expired. Run `stoker login`."


class _SavedLogin(msgspec.Struct):
    account_id: str
    tokens: Tokens


class SignInSession:
    """The account's file says who is signed in. Tokens are held in memory only for as long as it agrees."""

    def __init__(self, engine: AuthHost, folder: Path) -> None:
        self._engine, self._folder = engine, folder
        self._held: _SavedLogin | None = None
        self._renewal = TokenRenewal()

    async def token(self, configuration: Configuration, refused: str | None = None) -> str:
        """`refused` is one that a server has just turned down."""
        if not (account := configuration.account):
            raise Unauthorized(_SIGNED_OUT)
        if self._held and self._held.account_id == account.id and self._held.tokens.is_fresh(refused):
            return self._held.tokens.access
        return await self._renewal.join(lambda refused: self._renew(configuration, refused), refused)

    async def provider(self, configuration: Configuration) -> "Provider":
        from stoker.auth.oidc import Provider  # slow to import, and a valid token needs none

        http = self._engine.models().http.for_sign_in(configuration)
        return await Provider.discover(http, configuration.settings.login)

    async def begin(self, configuration: Configuration, gateway: str, tokens: Tokens, claims: dict[str, Any]) -> None:
        from stoker.auth.oidc import groups_in

        login = configuration.settings.login
        account = Account(
            id=secrets.token_hex(8),
            issuer=login.issuer,
            client_id=login.client_id,
            gateway=gateway,
            subject=str(claims["sub"]),
            name=str(next(filter(None, map(claims.get, ("preferred_username", "email", "name", "sub"))), "")),
            groups=groups_in(claims, login.groups_claim) or (),
        )
        async with self._locked():
            await self._save(configuration, _SavedLogin(account.id, tokens))
            write_account(self._folder, account)
        await self._engine.kept(PeerEngines, self._engine, self._folder).announce()

    async def end(self, configuration: Configuration) -> tuple[Account | None, Tokens | None]:
        """Gives what was forgotten."""
        async with self._locked():
            account, saved = read_account(self._folder), await self._load(configuration)
            await self._forget(configuration)
        return account, saved.tokens if saved else None

    async def close(self) -> None:
        await self._renewal.close()

    async def _renew(self, configuration: Configuration, refused: str | None) -> str:
        async with self._locked():
            account, saved = configuration.account, await self._load(configuration)
            if not account:
                raise Unauthorized(_SIGNED_OUT)
            if not saved or saved.account_id != account.id:
                raise Unauthorized("Your saved sign-in cannot be read. Unlock the keyring, or run `stoker login`.")
            self._held, tokens = saved, saved.tokens
            if tokens.is_fresh(refused) or (not tokens.refresh and tokens.is_usable(None)):
                return tokens.access  # another process was first, or there is no other to be had
            try:
                renewed = await self._refreshed(configuration, account, tokens) if tokens.refresh else None
            except StokerError:
                if tokens.is_usable(refused):
                    return tokens.access
                raise
            if not renewed:
                await self._forget(configuration)
                raise Unauthorized(_EXPIRED)
            return renewed.access

    async def _refreshed(self, configuration: Configuration, account: Account, old: Tokens) -> Tokens | None:
        """None if the provider has ended the sign-in."""
        from stoker.auth.oidc import OAuthError, groups_in

        provider = await self.provider(configuration)
        try:
            tokens, id_token = await provider.grant("refresh_token", refresh_token=old.refresh)
        except OAuthError as declined:
            if declined.error == "invalid_grant":
                return None
            raise
        tokens = msgspec.structs.replace(tokens, refresh=tokens.refresh or old.refresh)
        await self._save(configuration, _SavedLogin(account.id, tokens))  # at once: the old refresh token may be spent
        with suppress(StokerError):  # the groups then stay as they were
            claims = await provider.claims(id_token, tokens)
            groups = groups_in(claims, configuration.settings.login.groups_claim) or ()
            if claims["sub"] == account.subject and groups != account.groups:
                write_account(self._folder, msgspec.structs.replace(account, groups=groups))
        return tokens

    async def _load(self, configuration: Configuration) -> _SavedLogin | None:
        with suppress(ValueError):
            text = await asyncio.to_thread(Credentials(configuration, log.warning).get, _SECRET)
            return msgspec.json.decode(text or "", type=_SavedLogin)
        return None

    async def _save(self, configuration: Configuration, saved: _SavedLogin) -> None:
        text = msgspec.json.encode(saved).decode()
        await asyncio.to_thread(Credentials(configuration, log.warning).set, _SECRET, text)
        self._held = saved

    async def _forget(self, configuration: Configuration) -> None:
        was_signed_in, self._held = read_account(self._folder), None
        write_account(self._folder, None)
        await asyncio.to_thread(Credentials(configuration, log.warning).delete, _SECRET)
        if was_signed_in:
            await self._engine.kept(PeerEngines, self._engine, self._folder).announce()

    @asynccontextmanager
    async def _locked(self) -> AsyncIterator[None]:
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            async with AsyncFileLock(self._folder / "account.lock", timeout=_LOCK_SECONDS, run_in_executor=False):
                yield
        except Timeout:
            raise Busy("Another Stoker is still renewing your sign-in. Try again.") from None


def session_of(engine: AuthHost, configuration: Configuration) -> SignInSession:
    return engine.kept(SignInSession, engine, configuration.folders.data)
