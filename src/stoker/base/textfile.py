"""The one way to read a text file, however it was saved."""

import codecs
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from stoker.base.errors import BadRequest, Forbidden, NotFound, TooLarge

MAX_FILE_BYTES = 5 * 2**20
MAX_DOCUMENT_BYTES = 50 * 2**20
"""Of a PDF or the like, most of which is not text."""

_BOMS = (  # UTF-32 first: its mark starts with UTF-16's
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE = 8192
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f]")


class BinaryFile(BadRequest):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is a binary file. Choose a text file.")


@dataclass(frozen=True)
class TextFile:
    text: str
    """The content with `\\n` line ends and no byte order mark."""
    newline: str = "\n"
    """The line end that most lines have."""
    encoding: str = "utf-8"

    @classmethod
    def of(cls, content: str, encoding: str = "utf-8") -> "TextFile":
        content = content.removeprefix("\ufeff")
        if "\r" not in content:
            return cls(content, "\n", encoding)
        pairs = content.count("\r\n")
        counts = {"\n": content.count("\n") - pairs, "\r\n": pairs, "\r": content.count("\r") - pairs}
        return cls(content.replace("\r\n", "\n").replace("\r", "\n"), max(counts, key=counts.__getitem__), encoding)


def read_text(path: Path, name: str | None = None, limit: int = MAX_FILE_BYTES) -> TextFile:
    """Read a file. `name` is what messages call it."""
    return decode(read_bytes(path, name, limit), name or str(path))


def read_bytes(path: Path, name: str | None = None, limit: int = MAX_FILE_BYTES) -> bytes:
    name = name or str(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "not a regular file"
            raise BadRequest(f"{name} is {kind}. Name a text file.")
        check_size(status.st_size, name, limit)
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise NotFound(f"There is no file {name}. Check the path.") from None
    except PermissionError:
        raise Forbidden(f"{name} cannot be read: permission denied. Check its permissions.") from None
    except OSError as error:
        raise BadRequest(f"{name} cannot be read: {error.strerror}. Check the path.") from None


def check_size(size: int, name: str, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise TooLarge(f"{name} is over the limit of {limit // 2**20} MB. Use a part of it.")


def decode(data: bytes, name: str) -> TextFile:
    encoding = next((encoding for mark, encoding in _BOMS if data.startswith(mark)), None) or _wide_encoding(data)
    if encoding:
        content = data.decode(encoding, "replace")
    elif b"\0" in data:
        raise BinaryFile(name)
    else:
        content, encoding = _decode_narrow(data)
    sample = content[:_SAMPLE]
    if "\0" in sample or len(_CONTROL.findall(sample)) > 2 + len(sample) // 20:
        raise BinaryFile(name)
    return TextFile.of(content, encoding)


def _wide_encoding(data: bytes) -> str | None:
    """UTF-16 with no mark shows as zeros in every other byte."""
    even, odd = data[0:_SAMPLE:2].count(0), data[1:_SAMPLE:2].count(0)
    if len(data) % 2 or max(even, odd) * 10 <= min(len(data), _SAMPLE) or min(even, odd) * 5 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _decode_narrow(data: bytes) -> tuple[str, str]:
    try:
        return data.decode("utf-8"), "utf-8"
    except UnicodeDecodeError:
        pass
    damaged = data.decode("utf-8", "replace")
    if len(re.findall("[^\0-\x7f\ufffd]", damaged)) > 4 * damaged.count("\ufffd"):
        return damaged, "utf-8"
    if _looks_chinese(data):
        return data.decode("gb18030", "replace"), "gb18030"
    try:
        return data.decode("cp1252"), "cp1252"
    except UnicodeDecodeError:
        return data.decode("latin-1"), "latin-1"


def _looks_chinese(data: bytes) -> bool:
    """Most Latin-1 text is also valid GBK, so validity says little.

    But accents come one or two at a time and fall on rare characters, while Chinese comes in longer runs
    and keeps to the rows of common characters and punctuation.
    """
    runs = re.findall(rb"[\x80-\xff]+", data)
    common = re.compile(rb"[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]")
    chinese = sum(len(run) for run in runs if len(run) >= 4 or common.fullmatch(run))
    undecodable = data.decode("gb18030", "replace").count("\ufffd")
    return chinese * 2 > sum(map(len, runs)) and undecodable * 10 < chinese
