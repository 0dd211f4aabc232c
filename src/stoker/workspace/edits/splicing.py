"""Putting new text into a file's bytes, so that every line that does not change keeps the bytes that it has."""

import re

from stoker.base.errors import BadRequest
from stoker.base.textfile import TextFile
from stoker.workspace.edits.hunks import hunks_between

_LINE_END = re.compile(r"(\r\n|\r|\n)")


def spliced(data: bytes, file: TextFile, text: str, name: str) -> bytes:
    """`data`, which reads as `file`, changed to read as `text`."""
    encoding = _narrowest(data, file.encoding)
    # A view of the bytes that loses nothing, and in which line ends can be found.
    view = encoding if encoding.startswith("utf-16") else "latin-1"
    mark = "\ufeff".encode(encoding, "ignore")
    mark = mark if data.startswith(mark) else b""
    try:
        pieces = _LINE_END.split(data[len(mark) :].decode(view, "surrogatepass"))
    except UnicodeDecodeError:
        pieces = []
    old, contents, endings = file.text.split("\n"), pieces[::2], [*pieces[1::2], ""]
    if len(contents) != len(old):
        raise BadRequest(f"{name} is not valid {encoding}, so it cannot be changed safely. Save it again first.")
    for start, end, lines in reversed(hunks_between(old, text.split("\n"))):
        if "\ufffd" in "".join(lines) and not _are_valid(contents[start:end], view, encoding):
            raise BadRequest(f"{name} has bytes near line {start + 1} that are not {encoding}. Mend them first.")
        same = dict(zip(old[start:end], contents[start:end], strict=True))  # Big5 spells some characters in two ways
        contents[start:end] = [same.get(line) or encoded_text(line, encoding, name).decode(view) for line in lines]
        kept = endings[start:end][: len(lines)]
        nearest = next(filter(None, [*reversed(kept), *endings[max(0, start - 1) : start + 1]]), file.newline)
        endings[start:end] = [*kept, *[nearest] * (len(lines) - len(kept))]
    endings = [ending or file.newline for ending in endings[:-1]] + [""]
    for at in range(1, len(endings)):
        if endings[at - 1 : at + 1] == ["\r", "\n"] and not contents[at]:  # the two would read as one
            endings[at] = "\r\n"
    return mark + "".join(map(str.__add__, contents, endings)).encode(view, "surrogatepass")


def _narrowest(data: bytes, encoding: str) -> str:
    """GB18030 can hold anything, but what reads a GBK file cannot."""
    if encoding != "gb18030":
        return encoding
    return min("gbk", encoding, key=lambda codec: data.decode(codec, "replace").count("\ufffd"))


def _are_valid(contents: list[str], view: str, encoding: str) -> bool:
    try:
        "\n".join(contents).encode(view, "surrogatepass").decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


def encoded_text(line: str, encoding: str, name: str) -> bytes:
    try:
        return line.encode(encoding)
    except UnicodeEncodeError as error:
        character = line[error.start].encode("utf-8", "backslashreplace").decode()
        problem = f"{name} is saved as {encoding.upper()}, which cannot hold {character}."
        remedy = (
            "Leave that out, or save the file as UTF-8. If it has another encoding, set `charset` in .editorconfig."
        )
        raise BadRequest(f"{problem} {remedy}") from None
