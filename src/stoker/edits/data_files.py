"""The parsers for JSON, TOML and XML."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import PurePosixPath
from xml.parsers import expat

Reader = Callable[[str], object]

_XML = (".xml", ".xsd", ".xsl", ".xslt", ".wsdl", ".svg", ".xaml", ".fxml", ".csproj", ".resx")
_TAKES_COMMENTS = re.compile(
    r"(?i)\.jsonc$|(^|/)(\.vscode/.*|([tj]sconfig|appsettings|\.eslintrc|\.babelrc|\.?devcontainer|deno)[\w.-]*)\.json$"
)
_STRING = r'("(?:\\.|[^"\\\n])*")'


def reader_for(path: str) -> Reader | None:
    suffix = PurePosixPath(path).suffix.lower()
    if suffix in _XML:
        return lambda text: expat.ParserCreate("utf-8").Parse(text.encode("utf-8", "replace"), True)
    return read_jsonc if _TAKES_COMMENTS.search(path) else {".json": json.loads, ".toml": tomllib.loads}.get(suffix)


def parse_error(read: Reader, text: str) -> str:
    try:
        read(text)
    except (ValueError, RecursionError, MemoryError, expat.ExpatError) as error:
        return str(error) or "it is nested too deeply"
    return ""


def read_jsonc(text: str) -> object:
    """JSON with comments and trailing commas."""
    return json.loads(_blanked(r",(?=\s*[\]}])", without_comments(text)))


def without_comments(text: str) -> str:
    return _blanked(r"//.*|/\*(?s:.*?)\*/", text)


def _blanked(pattern: str, text: str) -> str:
    """Outside strings, and with every line in its place."""
    return re.sub(f"{_STRING}|{pattern}", lambda found: found[1] or re.sub(r".", " ", found[0]), text)
