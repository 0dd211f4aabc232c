"""Holding `git clone` to the trust, proxy and hosts that our own connections keep to."""

import ssl
from pathlib import Path
from urllib.parse import urlsplit

from stoker.base.errors import BadRequest
from stoker.base.hosts import is_loopback, port_of
from stoker.base.network import Proxies, Trust
from stoker.base.settings import Configuration

_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")


def environment_for(address: str, configuration: Configuration, scratch: Path) -> dict[str, str]:
    """What our settings do not speak of is left to the user's own git settings."""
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
    trust = Trust.of(configuration)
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
