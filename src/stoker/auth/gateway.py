"""Sending the token to the gateway and to a policy's server only, and reporting whether the user is signed in."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Literal

import httpx

from stoker.auth.peers import AuthHost
from stoker.auth.session import SignInSession, session_of
from stoker.auth.tokens import CommandToken
from stoker.base.errors import StokerError, Unauthorized
from stoker.base.hosts import origin_of
from stoker.base.settings import Configuration, Endpoint
from stoker.base.urls import parse_url
from stoker.models.providers.server import Bearer
from stoker.protocol.events import Shape


class _NoBearer(Bearer):
    def refusal(self, server: str, reason: str) -> str:
        problem = f"{server} wants a key ({reason}), and your sign-in is not for it."
        return f"{problem} Set its api_key; or if it is your gateway, set login.gateway."


_NO_BEARER = _NoBearer()


@dataclass(frozen=True)
class _TokenBearer(Bearer):
    source: SignInSession | CommandToken
    identity: object
    """A model that was looked up for one user is not remembered for another."""
    configuration: Configuration = field(compare=False)

    def refusal(self, server: str, reason: str) -> str:
        if isinstance(self.source, CommandToken):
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


def bearer(engine: AuthHost, configuration: Configuration) -> _TokenBearer:
    login, account = configuration.settings.login, configuration.account
    source = (
        engine.kept(CommandToken, login.token_command) if login.token_command else session_of(engine, configuration)
    )
    return _TokenBearer(source, (login, account and account.id), configuration)


def bearer_for(engine: AuthHost, configuration: Configuration, endpoint: Endpoint) -> Bearer | None:
    """None for a server that has a key or a password of its own."""
    if endpoint.api_key or parse_url(endpoint.base_url, "base_url").userinfo:
        return None
    is_gateway = origin_of(endpoint.base_url) == trusted_gateway(configuration)
    return bearer(engine, configuration) if is_gateway else _NO_BEARER


def configured_gateway(configuration: Configuration) -> str:
    settings = configuration.settings
    if settings.login.gateway:
        parse_url(settings.login.gateway, "login.gateway")
    return origin_of(settings.login.gateway or settings.base_url or configuration.endpoint("chat").base_url)


def trusted_gateway(configuration: Configuration) -> str:
    """Changing `base_url` must not take the token along."""
    account = None if configuration.settings.login.gateway else configuration.account
    return account.gateway if account else configured_gateway(configuration)


class LoginStatus(Shape):
    required: bool
    signed_in: bool = False
    user: str | None = None
    groups: tuple[str, ...] = ()
    method: Literal["none", "oidc", "command"] = "none"
    issuer: str = ""
    gateway: str = ""
    """The one server that gets the token."""
    problem: str = ""
    """What stands in the way of a call to the gateway, with the remedy."""


async def login_status(engine: AuthHost, configuration: Configuration) -> LoginStatus:
    """It gets a token as a call would, renewing it if need be."""
    login = configuration.settings.login
    if not configuration.signs_in:
        return LoginStatus(required=False)
    status = LoginStatus(required=True, method="command" if login.token_command else "oidc", issuer=login.issuer)
    try:
        await bearer(engine, configuration).source.token(configuration)
        status.signed_in = True
    except StokerError as error:  # a provider that is down has signed nobody out
        status.signed_in = bool(configuration.account) and not isinstance(error, Unauthorized)
        status.problem = str(error)
    if status.signed_in and (account := configuration.account):
        status.user, status.groups = account.name, account.groups
    status.gateway = trusted_gateway(configuration)
    if not status.problem and (configured := configured_gateway(configuration)) not in ("", status.gateway):
        status.problem = f"You did not sign in for {configured}, so it gets no token. If it should, run `stoker login`."
    return status
