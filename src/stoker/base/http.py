"""The one way to make an HTTP client, so that trust, proxies and the policy's hosts are the same for every call."""

import re
import ssl
from collections.abc import Iterable

import httpx

from stoker import __version__
from stoker.base.errors import BadRequest
from stoker.base.hosts import port_of, without_credentials
from stoker.base.network import Proxies, TlsSettings
from stoker.base.policy.rules import Limit, Policy
from stoker.base.settings import Configuration

CONNECT_SECONDS = 10


class _RoutingTransport(httpx.AsyncBaseTransport):
    """Sends each request direct, through the proxy or not at all. It decides again at each redirect."""

    def __init__(self, trust: TlsSettings, proxies: Proxies, limits: Iterable[Limit]) -> None:
        self._trust, self._proxies, self._policy = trust, proxies, Policy(limits=list(limits))
        self._routes: dict[str | None, httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        port = port_of(url.scheme, url.port)
        self._policy.check_host(url.host, port)
        proxy = self._proxies.choose(url.scheme, url.host, port)
        if proxy not in self._routes:
            self._routes[proxy] = self._route(proxy)
        try:
            return await self._routes[proxy].handle_async_request(request)
        except httpx.ConnectError as error:
            if proxy and "SSL" not in str(error):  # else the server would be blamed
                raise httpx.ProxyError(f"{without_credentials(proxy)}: {describe_failure(error)}") from error
            raise
        except (ssl.SSLError, httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError) as error:
            if url.scheme != "https" and not isinstance(error, ssl.SSLError):
                raise
            # TLS 1.3 refuses a client's certificate only after the handshake, and often without a word.
            raise httpx.ReadError(
                "it hung up; if it wants a client certificate, see network.client_certificate"
            ) from error

    async def aclose(self) -> None:
        for route in self._routes.values():
            await route.aclose()

    def _route(self, address: str | None) -> httpx.AsyncHTTPTransport:
        context = self._trust.context()
        try:
            is_secure = address and address.lower().startswith("https:")
            proxy = httpx.Proxy(address, ssl_context=self._trust.context() if is_secure else None) if address else None
            # Unlimited, so that one client's streams never wait for another's.
            return httpx.AsyncHTTPTransport(verify=context, proxy=proxy, limits=httpx.Limits(max_connections=None))
        except (ValueError, ImportError, httpx.InvalidURL):
            remedy = "Set network.proxy or HTTPS_PROXY to an http:// one."
            raise BadRequest(f"The proxy's address cannot be used. {remedy}") from None


class HttpClients:
    """Keeps a client for each way of reaching the network, so that connections are reused.

    A request to a host that the policy does not allow raises a `StokerError`.
    """

    def __init__(self) -> None:
        self._clients: dict[object, httpx.AsyncClient] = {}

    def get(self, configuration: Configuration) -> httpx.AsyncClient:
        return self._client(configuration, configuration.policy.limits_on("hosts"))

    def for_sign_in(self, configuration: Configuration) -> httpx.AsyncClient:
        """Bound by policy files only: a fetched policy must not cut off the way to its own correction."""
        limits = configuration.policy.limits_on("hosts")
        return self._client(configuration, tuple(limit for limit in limits if not limit.is_fetched))

    def for_own_process(self, configuration: Configuration) -> httpx.AsyncClient:
        """For a child of ours, such as the embedded model."""
        return self._client(configuration, (Limit("hosts", ("localhost",), "for child processes", "nobody"),))

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    def _client(self, configuration: Configuration, limits: tuple[Limit, ...]) -> httpx.AsyncClient:
        network = configuration.settings.network
        trust, proxies = TlsSettings.of(configuration), Proxies.of(configuration)
        key = (network, trust, proxies, limits)
        if key not in self._clients:
            self._clients[key] = httpx.AsyncClient(
                transport=_RoutingTransport(trust, proxies, limits),
                timeout=httpx.Timeout(network.idle_seconds, connect=CONNECT_SECONDS),
                headers={"User-Agent": f"stoker/{__version__}"},
                trust_env=False,
            )
        return self._clients[key]


def describe_failure(error: httpx.RequestError) -> str:
    """Why a connection failed, in a few words."""
    text = str(error)
    if isinstance(error, httpx.ProxyError):
        return f"the proxy failed ({text.rstrip('.')}; see network.proxy and network.no_proxy)"
    if "CERTIFICATE_VERIFY_FAILED" in text:
        if "mismatch" in text or "expired" in text:
            return f"its certificate {'has expired' if 'expired' in text else 'is for another name'}"
        return "its certificate is not trusted (name your company's CA in network.ca_file)"
    if re.search("CERTIFICATE_REQUIRED|UNKNOWN_CA|ALERT_(BAD_)?CERTIFICATE", text):
        return "it wants a client certificate that it knows (name yours in network.client_certificate)"
    if isinstance(error, httpx.TimeoutException):
        return "it did not answer in time"
    if "All connection attempts failed" in text:
        return "nothing accepts connections there"
    return text.rstrip(".") or "the connection was lost"
