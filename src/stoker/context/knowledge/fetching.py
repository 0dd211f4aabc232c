"""Downloading a web page, or cloning a repository, under our network settings and policy."""

import shutil
import ssl
import tempfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from stoker.base.errors import BadRequest, TooLarge, UpstreamFailed
from stoker.base.hosts import is_loopback, port_of
from stoker.base.http import describe_failure
from stoker.base.network import Proxies, TlsSettings
from stoker.base.settings import Configuration
from stoker.base.textfile import MAX_DOCUMENT_BYTES
from stoker.base.urls import parse_url
from stoker.context.knowledge.documents import as_declared
from stoker.storage.knowledge import KnowledgeBase
from stoker.workspace.git import git

_CLONE_SECONDS = 600

_EXTENSIONS = {"html": ".html", "pdf": ".pdf", "wordprocessingml": ".docx", "markdown": ".md"}

_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")


async def fetch(
    configuration: Configuration, http: Callable[[], httpx.AsyncClient], base: KnowledgeBase, address: str, into: Path
) -> None:
    """An earlier copy stays until the new one is whole."""
    into.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(dir=into.parent) as scratch:
        fresh = Path(scratch, "new")
        fresh.mkdir()
        if base.kind == "page":
            await _download(http(), base, address, fresh)
        else:
            await _clone(configuration, address, fresh)
        shutil.rmtree(into, ignore_errors=True)
        fresh.rename(into)


async def _clone(configuration: Configuration, address: str, into: Path) -> None:
    address = address.removeprefix("git+")
    env = _git_environment(address, configuration, into.parent)
    await git(into, env, "clone", "--depth=1", "--", address, ".", seconds=_CLONE_SECONDS)
    shutil.rmtree(into / ".git", ignore_errors=True)  # its settings hold the address, with any password


async def _download(client: httpx.AsyncClient, base: KnowledgeBase, address: str, into: Path) -> None:
    try:
        async with client.stream("GET", parse_url(address, base.source), follow_redirects=True) as response:
            await save_page(response, into / base.name, base.source)
    except httpx.RequestError as error:
        raise UpstreamFailed(
            f"{base.source} cannot be fetched: {describe_failure(error)}. Check the address."
        ) from None


async def save_page(response: httpx.Response, stem: Path, name: str) -> Path:
    """Reads a streamed response. The file is `stem` with the extension of what came."""
    if response.status_code != 200:
        raise UpstreamFailed(f"{name} answered {response.status_code}. Check the address, or save the page yourself.")
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_DOCUMENT_BYTES:
            raise TooLarge(f"{name} is over {MAX_DOCUMENT_BYTES // 2**20} MB. Use a part of it.")
    kind = response.headers.get("content-type", "")
    extension = next((ending for word, ending in _EXTENSIONS.items() if word in kind), ".txt")
    if extension == ".txt" and response.url.path.lower().endswith((".pdf", ".docx", ".md")):
        extension = Path(response.url.path).suffix.lower()
    charset = None if extension in (".pdf", ".docx") else response.charset_encoding
    file = stem.with_name(stem.name + extension)
    file.write_bytes(as_declared(bytes(body), charset))
    return file


def _git_environment(address: str, configuration: Configuration, scratch: Path) -> dict[str, str]:
    """Holds git to our certificates, proxy and allowed hosts. The rest is left to the user's own git settings."""
    try:
        url = urlsplit(address if "://" in address else f"ssh://{address.partition(':')[0]}")
        host, port = url.hostname or "", port_of(url.scheme, url.port)
    except ValueError:
        raise BadRequest("The repository's address cannot be read. Check its host and port.") from None
    if url.scheme != "file":
        configuration.policy.check_host(host, port)
    env, settings = {**configuration.env, "GIT_TERMINAL_PROMPT": "0"}, {}
    if configuration.policy.limits_on("hosts"):
        settings["http.followRedirects"] = "false"
    proxies = Proxies.of(configuration)
    if proxies.http or proxies.https or configuration.settings.network.proxy or is_loopback(host):
        env = {name: value for name, value in env.items() if not name.lower().endswith("_proxy")}
        settings["http.proxy"] = proxies.choose(url.scheme, host, port) or ""
    trust = TlsSettings.of(configuration)
    if trust.ca_file:  # git's one file would replace the system's store
        (scratch / "trusted.pem").write_bytes(_system_authorities() + b"\n" + trust.authorities().encode())
        env["GIT_SSL_CAINFO"] = str(scratch / "trusted.pem")
    if trust.certificate:
        env |= {"GIT_SSL_CERT": str(trust.certificate), "GIT_SSL_KEY": str(trust.key or trust.certificate)}
    count = env.get("GIT_CONFIG_COUNT", "")
    for number, (key, value) in enumerate(settings.items(), int(count) if count.isdecimal() else 0):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        env["GIT_CONFIG_COUNT"] = str(number + 1)
    return env


def _system_authorities() -> bytes:
    files = map(Path, filter(None, (ssl.get_default_verify_paths().cafile, *_SYSTEM_BUNDLES)))
    if bundle := next(filter(Path.is_file, files), None):
        return bundle.read_bytes()
    return "".join(map(ssl.DER_cert_to_PEM_cert, ssl.create_default_context().get_ca_certs(True))).encode()  # Windows
