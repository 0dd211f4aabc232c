"""The encoding that a file, its .editorconfig or its build declares."""

import codecs
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from xml.etree import ElementTree

import editorconfig

_MARKS = {"utf-8-bom": codecs.BOM_UTF8, "utf-16le": codecs.BOM_UTF16_LE, "utf-16be": codecs.BOM_UTF16_BE}
_HEADERS = {
    ".py": re.compile(rb"(?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)"),
    ".xml": re.compile(rb"<\?xml[^>]*\sencoding\s*=\s*[\"']([-\w.]+)"),
}
_BUILT = (".java", ".groovy", ".scala", ".properties")
"""A build's encoding says nothing of the Kotlin, YAML or JavaScript beside these, which is read as UTF-8."""
_GRADLE_ENCODING = re.compile(r"""(?m)^(?!\s*//).*\b(?:options\.|options\s*\{\s*)encoding\s*=\s*["']([-\w]+)""")
_LONG_UTF8 = re.compile(rb"[\xe0-\xf4]")
_MOST_PARENTS = 10


def declared_encoding(path: Path, data: bytes) -> str | None:
    """A codec's name. Projects mix encodings, so a declaration that the bytes contradict does not count."""
    try:
        utf8_length = len(data.decode("utf-8"))
    except UnicodeDecodeError:
        utf8_length = None
    if utf8_length and _LONG_UTF8.search(data):  # no declaration could win below, and the index reads many of these
        return None
    header = _HEADERS[path.suffix].match(data) if path.suffix in _HEADERS else None
    label = header[1].decode() if header else _editorconfig_charset(path) or _build_encoding(path)
    with suppress(LookupError, ValueError):
        if "a\\+\n".encode(label) != b"a\\+\n":  # UTF-16, or one of Python's codecs for escapes
            return None
        length = len(data.decode(label))
        # Much UTF-8 is also valid GBK or Latin-1, but then reads as more characters.
        if utf8_length is None or length <= utf8_length:
            return codecs.lookup(label).name
    return None


def declared_mark(path: Path) -> bytes:
    """The byte order mark for a new file."""
    return _MARKS.get(_editorconfig_charset(path), b"")


def _editorconfig_charset(path: Path) -> str:
    try:
        charset = editorconfig.get_properties(str(path.absolute())).get("charset", "")
    except (editorconfig.EditorConfigError, OSError, ValueError, re.error):
        return ""
    return "" if charset == "unset" else charset


def _build_encoding(path: Path) -> str:
    if path.suffix not in _BUILT:
        return ""
    for folder in path.absolute().parents:
        if pom := _build_file(folder / "pom.xml"):
            return _maven_encoding(folder / "pom.xml", pom)
        for script in ("build.gradle", "build.gradle.kts"):  # one further up may configure its subprojects
            if found := _GRADLE_ENCODING.search(_build_file(folder / script)):
                return found[1]
        if os.path.lexists(folder / ".git"):
            break
    return ""


def _maven_encoding(file: Path, text: str) -> str:
    poms = [_parsed(text)]
    while len(poms) <= _MOST_PARENTS and (parent := poms[-1].find("{*}parent")) is not None:
        file = file.parent / parent.findtext("{*}relativePath", "..").strip()
        file = file if file.suffix == ".xml" else file / "pom.xml"
        pom = _parsed(_build_file(file))
        if pom.findtext("{*}artifactId", "").strip() != parent.findtext("{*}artifactId", "").strip():
            break
        poms.append(pom)
    properties = {
        entry.tag.rpartition("}")[2]: (entry.text or "").strip()
        for pom in reversed(poms)
        for entry in pom.findall("{*}properties/*")
    }
    plugin = "{*}build//{*}plugin[{*}artifactId='maven-compiler-plugin']//{*}configuration/{*}encoding"
    settings = [
        *(pom.findtext(plugin) for pom in poms),
        *map(properties.get, ("encoding", "project.build.sourceEncoding")),
    ]
    value = next(filter(None, settings), "").strip()
    for _ in properties:  # one may name another, also in a circle
        value = properties.get(value[2:-1], "") if value.startswith("${") else value
    return value


def _build_file(file: Path) -> str:
    """Only its ASCII matters here, so its own encoding does not."""
    with suppress(OSError):
        if file.is_file():
            return file.read_bytes().decode("ascii", "ignore")
    return ""


@lru_cache(maxsize=32)
def _parsed(pom: str) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(re.sub(r"&\w+;", "", pom.lstrip()))  # Maven knows HTML's entities
    except ElementTree.ParseError:
        return ElementTree.Element("project")
