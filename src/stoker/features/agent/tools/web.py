"""WebFetch and WebSearch."""

import asyncio
import ipaddress
import socket
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx

from stoker.base.errors import BadRequest, Forbidden, TimedOut, UpstreamFailed
from stoker.base.hosts import port_of
from stoker.base.http import describe_failure
from stoker.base.urls import parse_url
from stoker.context.knowledge.documents import text_of
from stoker.context.knowledge.fetching import save_page
from stoker.features.agent.tools.context import ToolContext
from stoker.features.agent.tools.tool import PreparedCall, ToolArguments, tool

_REDIRECTS = 5
_SECONDS = 60
_RESULTS = 8
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class FetchArguments(ToolArguments):
    url: str


@tool("WebFetch", "fetch")
async def fetch(context: ToolContext, given: FetchArguments) -> PreparedCall:
    url = parse_url(given.url, "url")

    async def perform() -> str:
        try:
            async with asyncio.timeout(_SECONDS):
                return await _fetch_page(context.http(), url, context.settings.private_hosts)
        except TimeoutError:
            raise TimedOut(f"{url.host} took over {_SECONDS} s. Try another page.") from None
        except httpx.RequestError as error:
            raise UpstreamFailed(f"{url.host} cannot be reached: {describe_failure(error)}.") from None

    return PreparedCall(str(url), perform, url.host)


async def _fetch_page(client: httpx.AsyncClient, first: httpx.URL, private_hosts: Sequence[str]) -> str:
    url = first
    for _ in range(_REDIRECTS + 1):
        guard = _SsrfGuard(url, private_hosts)
        await guard.check_name()
        if url.host != first.host:  # the approval was for one host
            return f"It has moved to {url}. Fetch that."
        headers, extensions = {"Connection": "close"}, {"trace": guard.check_connection}
        async with client.stream("GET", url, headers=headers, extensions=extensions) as response:
            if not response.next_request:
                with tempfile.TemporaryDirectory(prefix="stoker-") as folder:
                    file = await save_page(response, Path(folder, "page"), str(url))
                    return await asyncio.to_thread(text_of, file, str(url))
            url = parse_url(str(response.next_request.url), "The address that it redirects to")
    raise UpstreamFailed(f"{first} redirects more than {_REDIRECTS} times. Try another page.")


class _SsrfGuard:
    """Refuses an address on a private network, unless the user has listed its host."""

    def __init__(self, url: httpx.URL, private_hosts: Sequence[str]) -> None:
        port, allowed = port_of(url.scheme, url.port), [host.lower() for host in private_hosts]
        self._url, self._is_exempt = url, url.host in allowed or f"{url.host}:{port}" in allowed
        self._is_direct = False

    async def check_name(self) -> None:
        with suppress(socket.gaierror, UnicodeError):  # behind a proxy, only the proxy knows outside names
            for *_, address in await asyncio.get_running_loop().getaddrinfo(self._url.raw_host, None):
                self._check(str(address[0]))

    async def check_connection(self, event: str, details: dict[str, Any]) -> None:
        """Before a byte is sent: a name may lead elsewhere the second time that it is looked up."""
        if event == "connection.connect_tcp.started":
            self._is_direct = details["host"] == self._url.raw_host.decode()
        elif event == "connection.connect_tcp.complete" and self._is_direct:
            try:
                self._check(details["return_value"].get_extra_info("server_addr")[0])
            except Forbidden:
                await details["return_value"].aclose()
                raise

    def _check(self, address: str) -> None:
        if not (self._is_exempt or _is_public(address)):
            raise Forbidden(f"{self._url.netloc.decode()} is private. The user can list it in agent.private_hosts.")


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        behind_nat = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or behind_nat or address
    return address.is_global and not address.is_multicast


class WebSearchArguments(ToolArguments):
    query: str


@tool("WebSearch", "fetch", is_available=lambda project: project.configuration.settings.agent.searxng_url)
async def search(context: ToolContext, given: WebSearchArguments) -> PreparedCall:
    server = parse_url(context.settings.searxng_url, "agent.searxng_url")
    url = server.copy_with(path=server.path.rstrip("/").removesuffix("/search") + "/search")
    if not given.query.strip():
        raise BadRequest("The query is empty. Say what to look for.")

    async def perform() -> str:
        try:
            response = await context.http().get(url, params={"q": given.query, "format": "json"})
            results = response.raise_for_status().json()["results"][:_RESULTS]
            found = [f"{one.get('title', '')}\n{one['url']}\n{one.get('content') or ''}".strip() for one in results]
        except httpx.RequestError as error:
            raise UpstreamFailed(f"SearXNG cannot be reached: {describe_failure(error)}.") from None
        except (httpx.HTTPStatusError, ValueError, LookupError, TypeError, AttributeError):
            remedy = "The user must add `json` to search.formats in its settings."
            raise UpstreamFailed(f"SearXNG answered {response.status_code}, with no results. {remedy}") from None
        return "\n\n".join(found) or "Nothing was found."

    return PreparedCall(given.query, perform)
