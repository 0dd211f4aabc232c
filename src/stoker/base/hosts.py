"""Parsing and matching host names, origins and addresses, with no DNS look-up."""

import ipaddress
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

HIDDEN = "********"

_PORTS = {"http": 80, "https": 443}


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host.lower().rstrip('.')}".endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified  # servers print 0.0.0.0, and people paste it


def origin_of(address: str) -> str:
    """The scheme, host and port, always spelt the same. Empty if it is no address."""
    with suppress(ValueError):
        url = urlsplit(address)
        if url.hostname:
            host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname
            port = "" if url.port in (None, _PORTS.get(url.scheme)) else f":{url.port}"
            return f"{url.scheme}://{host}{port}"
    return ""


def host_matches(pattern: str, host: str, port: int | None) -> bool:
    """A pattern is a name with any `*`, an IP address or a network. `localhost` is all of loopback.

    One with a port, or a whole address, matches that port only.
    """
    host = host.lower().rstrip(".")
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(pattern, strict=False)
    try:
        wanted = urlsplit(pattern if "://" in pattern else f"//{pattern}")
        if (wanted.port or _PORTS.get(wanted.scheme)) not in (None, port):
            return False
    except ValueError:
        return False
    name = (wanted.hostname or "").rstrip(".")
    if "/" in pattern and not wanted.scheme and wanted.path[1:].isdigit():
        return False  # a network, which a name is not in
    if re.fullmatch(r"\d[\d.*]*", name) and not re.fullmatch(r"[\d.]+", host):
        return False  # `10.*` means addresses, and anyone can name a host 10.example.com
    if name == "localhost":
        return is_loopback(host)
    return fnmatchcase(host, f"*{name}" if name.startswith(".") else name)


def port_of(scheme: str, port: int | None) -> int | None:
    return port or _PORTS.get(scheme)


def without_credentials(address: str) -> str:
    """An address as it may be shown. A proxy's may lack its scheme."""
    return re.sub(r"(?<=://)[^/]*@|^[^/@:\s]+:[^/\s]*@", f"{HIDDEN}@", address, count=1)
