"""The two ways to sign in: in a browser on this machine, or with a code typed on any other device."""

import asyncio
import secrets
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

import msgspec

from stoker.auth.provider import Declined, Json, Provider, challenge
from stoker.auth.tokens import Tokens
from stoker.base.errors import BadRequest, Busy, TimedOut, UpstreamFailed
from stoker.base.http import secure_url

Invite = Callable[[str, str], None]
"""Shows the user an address, and any code to type there."""

_BROWSER_SECONDS = 600
_REQUEST_SECONDS = 10
_SLOWER_SECONDS = 5
_TOO_LATE = "Nobody signed in before the time ran out. Run `stoker login` again."
_PAGE = '<!doctype html><meta charset="utf-8"><title>Stoker</title><p>{}</p>'


def has_browser(env: Mapping[str, str]) -> bool:
    if env.get("SSH_CONNECTION") or env.get("SSH_TTY"):
        return False
    return sys.platform in ("win32", "darwin") or any(map(env.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


async def by_browser(provider: Provider, port: int, invite: Invite) -> tuple[Tokens, Json]:
    """The authorisation code flow with PKCE, returning to a port on loopback."""
    state, nonce, verifier = (secrets.token_urlsafe(48) for _ in range(3))
    returned: asyncio.Future[dict[str, str]] = asyncio.get_running_loop().create_future()
    try:
        server = await asyncio.get_running_loop().create_server(lambda: _Return(state, returned), "127.0.0.1", port)
    except OSError:
        raise Busy(f"Port {port} is taken. End the other sign-in, or change login.redirect_port.") from None
    try:
        redirect_uri = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/callback"
        invite(provider.authorisation_url(redirect_uri, state, nonce, verifier), "")
        answer = await asyncio.wait_for(returned, _BROWSER_SECONDS)
    except TimeoutError:
        raise TimedOut(_TOO_LATE) from None
    finally:
        server.close()
    if answer.get("error") or not answer.get("code"):
        raise Declined({"error": "no code"} | answer)
    tokens, id_token = await provider.grant(
        "authorization_code", code=answer["code"], redirect_uri=redirect_uri, code_verifier=verifier
    )
    return tokens, await provider.claims(id_token, tokens, nonce)


class _Return(asyncio.Protocol):
    """One connection to the port. Whatever lacks our `state` is turned away, and the wait goes on."""

    def __init__(self, state: str, returned: asyncio.Future[dict[str, str]]) -> None:
        self._state, self._returned, self._head = state, returned, b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport
        asyncio.get_running_loop().call_later(_REQUEST_SECONDS, transport.abort)  # browsers open spare ones

    def data_received(self, data: bytes) -> None:
        self._head += data
        if b"\r\n\r\n" not in self._head and len(self._head) < 2**17:
            return
        query: dict[str, str] = {}
        with suppress(ValueError, IndexError):
            query = dict(parse_qsl(urlsplit(self._head.decode("latin-1").split(" ")[1]).query))
        if self._returned.done() or not secrets.compare_digest(query.get("state", "").encode(), self._state.encode()):
            status, text = "400 Bad Request", "Stoker is not waiting for this sign-in. 此登录请求无效。"
        else:
            self._returned.set_result(query)
            status, text = "200 OK", "Close this tab and go back to Stoker. 请关闭此页并返回 Stoker。"
        headers = "Content-Type: text/html; charset=utf-8\r\nCache-Control: no-store\r\nConnection: close"
        self._transport.write(f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n{_PAGE.format(text)}".encode())
        self._transport.close()


class _Offer(msgspec.Struct):
    device_code: str
    user_code: str
    expires_in: float
    verification_uri: str
    verification_uri_complete: str | None = None
    interval: float = 5


async def by_device(provider: Provider, invite: Invite) -> tuple[Tokens, Json]:
    """RFC 8628. PKCE goes along, since a provider that demands it of a client does so here too."""
    endpoint, verifier = provider.found.device_authorization_endpoint, secrets.token_urlsafe(48)
    if not endpoint:
        raise BadRequest("The provider offers no sign-in by device code. Run `stoker login --browser`.")
    answer = await provider.post(endpoint, **provider.wishes, **challenge(verifier))
    try:
        offer = msgspec.convert({"verification_uri": answer.get("verification_url")} | answer, _Offer, strict=False)
    except msgspec.ValidationError:
        raise UpstreamFailed("The provider gave no device code. Run `stoker login --browser`.") from None
    page = secure_url(offer.verification_uri_complete or offer.verification_uri, "The provider's sign-in page")
    invite(str(page), offer.user_code)
    loop, interval = asyncio.get_running_loop(), max(offer.interval, 0.1)
    deadline, failure = loop.time() + offer.expires_in, None
    while loop.time() < deadline:
        await asyncio.sleep(interval)
        try:
            tokens, id_token = await provider.grant(
                "urn:ietf:params:oauth:grant-type:device_code", device_code=offer.device_code, code_verifier=verifier
            )
        except Declined as declined:
            if declined.error == "expired_token":
                break
            if declined.error not in ("authorization_pending", "slow_down"):
                raise
            interval, failure = interval + _SLOWER_SECONDS * (declined.error == "slow_down"), None
        except UpstreamFailed as error:
            if failure:  # one hiccup should not cost the user the code that they are typing
                raise
            failure = error
        else:
            return tokens, await provider.claims(id_token, tokens)
    raise TimedOut(_TOO_LATE)
