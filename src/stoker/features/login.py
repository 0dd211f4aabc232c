"""Signing in and out."""

from typing import Literal
from urllib.parse import parse_qs, urlsplit

from stoker.auth.gateway import LoginStatus, configured_gateway, login_status
from stoker.auth.peers import COMMAND, LoginChange, PeerEngines
from stoker.auth.session import session_of
from stoker.auth.tokens import CommandToken
from stoker.base.errors import BadRequest, StokerError, Unauthorized
from stoker.base.hosts import is_loopback
from stoker.call import Call
from stoker.protocol.command import Nothing, Order, command
from stoker.protocol.events import Notice, Shape


class LoginParams(Shape):
    method: Literal["auto", "browser", "device"] = "auto"
    """`auto` takes a device code over SSH, or with no display."""


class LoginPrompt(Notice):
    url: str
    user_code: str
    open_browser: bool


@command("USER:LOGIN")
async def login(call: Call, params: LoginParams) -> LoginStatus:
    """Sign in. First comes a frame with the `url` to open, any `userCode` to type there, and `openBrowser`.

    The clients of all the user's engines then get the push `login`, with `user`.
    """
    configuration, settings = call.configuration, call.settings.login
    if not configuration.signs_in:
        remedy = "Unset skip_login." if call.settings.skip_login else "Set login.issuer to your provider's address."
        raise BadRequest(f"There is nothing to sign in to. {remedy}")
    if settings.token_command:
        call.engine.kept(CommandToken, settings.token_command).forget()
        if not (status := await login_status(call.engine, call.configuration)).signed_in:
            raise Unauthorized(status.problem)
        return status
    from stoker.auth import flows  # slow to import

    session, gateway = session_of(call.engine, configuration), configured_gateway(configuration)
    provider, is_local = await session.provider(configuration), flows.has_browser(configuration.env)

    def invite(url: str, code: str) -> None:
        notice = f"Open {url} on any device, and give the code {code}" if code else f"Sign in at {url}"
        if not (code or is_local):
            port = urlsplit(parse_qs(urlsplit(url).query)["redirect_uri"][0]).port
            call.notify(f"If your browser is on another machine, first run there: ssh -L {port}:127.0.0.1:{port} HOST")
        call.emit(LoginPrompt(notice=notice, url=url, user_code=code, open_browser=is_local and not code))

    if gateway.startswith("http:") and not is_loopback(urlsplit(gateway).hostname or ""):
        call.notify(f"{gateway} is not encrypted, so others on the network can read your token. Prefer https.")
    prefers_code = not is_local and provider.discovery.device_authorization_endpoint
    if params.method == "device" or (params.method == "auto" and prefers_code):
        tokens, claims = await flows.by_device(provider, invite)
    else:
        tokens, claims = await flows.by_browser(provider, settings.redirect_port, invite)
    await session.begin(configuration, gateway, tokens, claims)
    return await login_status(call.engine, call.configuration)


class LogoutResult(Shape):
    user: str | None
    """Null if nobody was signed in."""


@command("USER:LOGOUT")
async def logout(call: Call, params: Nothing) -> LogoutResult:
    """Forget the tokens, and have the provider revoke them. All the user's clients get the push `logout`."""
    configuration = call.configuration
    if token_command := call.settings.login.token_command:
        call.engine.kept(CommandToken, token_command).forget()
        call.notify("login.token_command will be run again at the next call. Sign out of that program too.")
    session, is_of_this_issuer = session_of(call.engine, configuration), bool(configuration.account)
    account, tokens = await session.end(configuration)
    if tokens and is_of_this_issuer:
        try:
            provider = await session.provider(configuration)
            if endpoint := provider.discovery.revocation_endpoint:
                await provider.post(endpoint, token=tokens.refresh or tokens.access)
        except StokerError as error:
            call.notify(f"The tokens are gone from this machine, but were not revoked. {error}")
    return LogoutResult(user=account.name if account else None)


@command("USER:STATUS")
async def status(call: Call, params: Nothing) -> LoginStatus:
    """Whether a sign-in is needed, and who is signed in. No command gives out the token."""
    return await login_status(call.engine, call.configuration)


@command(COMMAND, Order.INLINE)
async def login_changed(call: Call, params: LoginChange) -> Nothing:
    """From another engine: look again at who is signed in, and tell the clients."""
    call.engine.kept(PeerEngines, call.engine, call.configuration.folders.data).push_to_clients(params)
    return Nothing()
