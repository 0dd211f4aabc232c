"""Saving a web page as a file whose text `documents` can read."""

from pathlib import Path

import httpx

from stoker.base.errors import TooLarge, UpstreamFailed
from stoker.base.textfile import MAX_DOCUMENT_BYTES
from stoker.context.knowledge.documents import as_declared

_EXTENSIONS = {"html": ".html", "pdf": ".pdf", "wordprocessingml": ".docx", "markdown": ".md"}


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
