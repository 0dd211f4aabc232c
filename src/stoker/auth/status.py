"""Whether the user has to sign in, and has."""

from typing import Literal

from stoker.auth.gateway import bearer, configured_gateway, trusted_gateway
from stoker.auth.peers import AuthHost
from stoker.base.errors import StokerError, Unauthorized
from stoker.base.settings import Configuration
from stoker.protocol.events import Shape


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
