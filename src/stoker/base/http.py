"""The one way to make an HTTP client, so that trust and proxies are the same for every call."""

import ipaddress
import re
import ssl
import urllib.request
from collections.abc import Mapping
from pathlib import Path

import httpx
import truststore

from stoker import __version__
from stoker.base.errors import BadRequest
from stoker.base.settings import Configuration

CONNECT_SECONDS = 10


class _Router(httpx.AsyncBaseTransport):
    """Sends each request direct or through the proxy. It decides again at each redirect."""

    def __init__(self, ca_file: str, proxies: Mapping[str, str]) -> None:
        self._ca_file, self._proxies = ca_file, dict(proxies)
        self._routes: dict[str | None, httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        proxy = self._proxy_for(request.url)
        if proxy not in self._routes:
            # Unlimited, so that one client's streams never wait for another's.
            limits = httpx.Limits(max_connections=None)
            try:
                self._routes[proxy] = httpx.AsyncHTTPTransport(verify=self._trust(), proxy=proxy, limits=limits)
            except (ValueError, ImportError, httpx.InvalidURL):
                raise BadRequest("The proxy's address cannot be used. Set HTTPS_PROXY to an http:// one.") from None
        return await self._routes[proxy].handle_async_request(request)

    async def aclose(self) -> None:
        for route in self._routes.values():
            await route.aclose()

    def _proxy_for(self, url: httpx.URL) -> str | None:
        if is_loopback(url.host) or urllib.request.proxy_bypass_environment(url.netloc.decode(), self._proxies):  # type: ignore[attr-defined]
            return None
        proxy = self._proxies.get(url.scheme) or self._proxies.get("all")
        return f"http://{proxy}" if proxy and "://" not in proxy else proxy

    def _trust(self) -> ssl.SSLContext:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if self._ca_file:
            try:
                context.load_verify_locations(Path(self._ca_file).expanduser())
            except OSError as error:
                problem = error.strerror or "it holds no certificate"
                raise BadRequest(f"{self._ca_file} cannot be trusted: {problem}. Correct network.ca_file.") from None
        return context


class HttpClients:
    """Keeps a client for each way of reaching the network, so that connections are reused."""

    def __init__(self) -> None:
        self._clients: dict[object, httpx.AsyncClient] = {}

    def get(self, configuration: Configuration) -> httpx.AsyncClient:
        network, env = configuration.settings.network, configuration.env
        proxies = {
            scheme: value
            for scheme in ("http", "https", "all", "no")
            if (value := env.get(f"{scheme}_proxy") or env.get(f"{scheme.upper()}_PROXY"))
        }
        key = (network, *proxies.items())
        if key not in self._clients:
            self._clients[key] = httpx.AsyncClient(
                transport=_Router(network.ca_file, proxies),
                timeout=httpx.Timeout(network.idle_seconds, connect=CONNECT_SECONDS),
                headers={"User-Agent": f"stoker/{__version__}"},
                trust_env=False,
            )
        return self._clients[key]

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def parse_url(text: str, setting: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    except httpx.InvalidURL:
        pass
    raise BadRequest(f"{setting} is not an http:// or https:// address. Write it like http://localhost:8000/v1.")


def without_credentials(address: str) -> str:
    """An address as it may be shown."""
    return re.sub(r"(?<=://)[^/]*@", "********@", address, count=1)


def describe_failure(error: httpx.RequestError) -> str:
    """Why a connection failed, in a few words."""
    text = str(error)
    if "CERTIFICATE_VERIFY_FAILED" in text:
        return "its certificate is not trusted (name your company's CA in network.ca_file)"
    if isinstance(error, httpx.TimeoutException):
        return "it did not answer in time"
    if "All connection attempts failed" in text:
        return "nothing accepts connections there"
    return text.rstrip(".") or "the connection was lost"
