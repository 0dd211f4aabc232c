"""Checking the HTTP addresses that users and servers give."""

import httpx

from stoker.base.errors import BadRequest
from stoker.base.hosts import is_loopback


def parse_url(text: str, setting: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    except httpx.InvalidURL:
        pass
    raise BadRequest(f"{setting} is not an http:// or https:// address. Write it like http://localhost:8000/v1.")


def secure_url(address: str, name: str) -> httpx.URL:
    """For sign-in and policies, which nobody on the way may read or change."""
    url = parse_url(address, name)
    if url.scheme != "https" and not is_loopback(url.host):
        raise BadRequest(f"{name} is not encrypted, so others could read or change it. Use https://{url.host}.")
    return url
