"""Deciding where the token goes: to the gateway, and to a policy's server."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, field

import httpx

from stoker.auth.peers import AuthHost
from stoker.auth.printed import PrintedToken
from stoker.auth.session import SignInSession, session_of
from stoker.base.hosts import origin_of
from stoker.base.http import parse_url
from stoker.base.settings import Configuration, Endpoint
from stoker.models.backends.server import Bearer


class _Withheld(Bearer):
    def refusal(self, server: str, reason: str) -> str:
        problem = f"{server} wants a key ({reason}), and your sign-in is not for it."
        return f"{problem} Set its api_key; or if it is your gateway, set login.gateway."


_WITHHELD = _Withheld()


@dataclass(frozen=True)
class _Bearer(Bearer):
    source: SignInSession | PrintedToken
    identity: object
    """A model that was looked up for one user is not remembered for another."""
    configuration: Configuration = field(compare=False)

    def refusal(self, server: str, reason: str) -> str:
        if isinstance(self.source, PrintedToken):
            return f"{server} refused the token ({reason}). Check what login.token_command prints."
        return (
            f"{server} refused your sign-in ({reason}). Run `stoker login`; if that is no help, check login.audience."
        )

    async def async_auth_flow(self, request: httpx.Request) -> AsyncGenerator[httpx.Request, httpx.Response]:
        token = await self.source.token(self.configuration)
        request.headers["Authorization"] = f"Bearer {token}"
        response = yield request
        if response.status_code == 401 and (renewed := await self.source.token(self.configuration, token)) != token:
            request.headers["Authorization"] = f"Bearer {renewed}"
            yield request


def bearer(engine: AuthHost, configuration: Configuration) -> _Bearer:
    login, account = configuration.settings.login, configuration.account
    source = (
        engine.kept(PrintedToken, login.token_command) if login.token_command else session_of(engine, configuration)
    )
    return _Bearer(source, (login, account and account.id), configuration)


def bearer_for(engine: AuthHost, configuration: Configuration, endpoint: Endpoint) -> Bearer | None:
    """None for a server that has a key or a password of its own."""
    if endpoint.api_key or parse_url(endpoint.base_url, "base_url").userinfo:
        return None
    is_gateway = origin_of(endpoint.base_url) == trusted_gateway(configuration)
    return bearer(engine, configuration) if is_gateway else _WITHHELD


def configured_gateway(configuration: Configuration) -> str:
    settings = configuration.settings
    if settings.login.gateway:
        parse_url(settings.login.gateway, "login.gateway")
    return origin_of(settings.login.gateway or settings.base_url or configuration.endpoint("chat").base_url)


def trusted_gateway(configuration: Configuration) -> str:
    """Changing `base_url` must not take the token along."""
    account = None if configuration.settings.login.gateway else configuration.account
    return account.gateway if account else configured_gateway(configuration)
