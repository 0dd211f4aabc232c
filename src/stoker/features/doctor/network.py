"""Checks of the way to other machines. Only hosts in the settings are contacted."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

import httpx

from stoker.auth.status import login_status
from stoker.base.http import parse_url, without_credentials
from stoker.base.network import Proxies, Trust
from stoker.base.settings import ROLES
from stoker.call import Call
from stoker.features.doctor.check import Check, failed, ok, skipped, warning
from stoker.models.pool import is_embedded

_CONNECT_SECONDS = 5
_NOTICE = timedelta(days=14)


async def proxy(call: Call) -> AsyncIterator[Check]:
    proxies, routes = Proxies.of(call.configuration), dict[str, list[str]]()
    for url in _configured_addresses(call):
        if chosen := proxies.choose(url.scheme, url.host, url.port or (443 if url.scheme == "https" else 80)):
            routes.setdefault(chosen, []).append(url.host)
    if not routes:
        yield ok("proxy", "No configured host needs it." if proxies.http or proxies.https else "None is set.")
    for address, hosts in routes.items():
        url, shown = parse_url(address, "The proxy"), without_credentials(address)
        try:
            opening = asyncio.open_connection(url.host, url.port or (443 if url.scheme == "https" else 80))
            (await asyncio.wait_for(opening, _CONNECT_SECONDS))[1].close()
        except OSError:
            remedy = f"Correct network.proxy or HTTPS_PROXY, or add {hosts[0]} to network.no_proxy."
            yield failed("proxy", f"{shown} cannot be reached. {remedy}")
        else:
            yield ok("proxy", f"{shown}, for {', '.join(dict.fromkeys(hosts))}.")


async def certificates(call: Call) -> AsyncIterator[Check]:
    trust = Trust.of(call.configuration)
    trust.context()
    sources = ["The system's store", *filter(None, [trust.ca_file])]
    own = f"; {trust.certificate} is yours" if trust.certificate else ""
    if ending := _ending_soon(trust):
        yield warning("certificates", ending)
    else:
        yield ok("certificates", f"{' and '.join(map(str, sources))}{own}.")


async def sign_in(call: Call) -> AsyncIterator[Check]:
    status = await login_status(call.engine, call.configuration)
    if not status.required:
        yield ok("sign-in", "None is needed.")
    elif status.problem:
        yield failed("sign-in", status.problem)
    else:
        yield ok("sign-in", f"As {status.user}, at {status.issuer}." if status.user else "The command gives a token.")


async def policy(call: Call) -> AsyncIterator[Check]:
    limits = (await call.with_current_policy()).configuration.policy.limits
    if total := next((one for one in limits if one.kind == "features" and not one.patterns), None):
        yield failed("policy", total.refusal("any feature"))
        return
    kinds = ", ".join(dict.fromkeys(limit.kind for limit in limits))
    yield ok("policy", f"It limits {kinds}." if limits else "Nothing is limited.")


async def collector(call: Call) -> AsyncIterator[Check]:
    if not (address := call.settings.usage.collector_url):
        yield skipped("collector", "None is set, so usage stays on this machine.")
        return
    from stoker.usage.exporting import Destination  # slow to import

    destination = Destination.of(call.configuration, call.http())
    for signal in ("traces", "logs"):
        await destination.post(signal, b"")  # an empty batch
    yield ok("collector", f"{without_credentials(address)} takes traces and events.")


def _configured_addresses(call: Call) -> list[httpx.URL]:
    settings, endpoints = call.settings, map(call.configuration.endpoint, ROLES)
    addresses = [endpoint.base_url for endpoint in endpoints if not is_embedded(endpoint)]
    addresses += [settings.login.issuer, settings.policy.url, settings.usage.collector_url, settings.agent.searxng_url]
    urls = []
    for address in filter(None, addresses):
        try:
            urls.append(httpx.URL(address))
        except httpx.InvalidURL:  # the check of that setting says so
            continue
    return [url for url in urls if url.host]


def _ending_soon(trust: Trust) -> str:
    """A bundle may keep authorities that have expired, so it is the last of them that matters."""
    if not trust.ca_file:
        return ""
    store = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    store.load_verify_locations(cadata=trust.authorities())
    ends = [ssl.cert_time_to_seconds(str(one["notAfter"])) for one in store.get_ca_certs()]
    if not ends or (end := datetime.fromtimestamp(max(ends), UTC)) > datetime.now(UTC) + _NOTICE:
        return ""
    return f"{trust.ca_file} is valid only until {end:%Y-%m-%d}. Ask your administrator for its successor."
