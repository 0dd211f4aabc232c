"""Input that was piped or redirected into a command."""

import os
import select
import stat
import sys
from collections.abc import Iterator

_NOTICE_AFTER_SECONDS = 2


def piped_text(limit: int | None = None) -> str:
    if not (data := piped_bytes(limit)):
        return ""
    from stoker.base.textfile import decode

    return decode(data, "The piped input").text


def piped_bytes(limit: int | None = None) -> bytes:
    if not is_piped():
        return b""
    from stoker.base.textfile import MAX_FILE_BYTES, check_size
    from stoker.frontends.cli.terminal import print_note

    if sys.platform != "win32" and not _is_ready(_NOTICE_AFTER_SECONDS):
        print_note("Waiting for piped input. If there is none, add </dev/null.")
    limit = limit or MAX_FILE_BYTES
    data = sys.stdin.buffer.read(limit + 1)
    check_size(len(data), "The piped input", limit)
    return data


def is_piped() -> bool:
    """Not on a terminal, nor when the caller merely left a socket or device open as our input."""
    if sys.stdin is None or sys.stdin.isatty():
        return False
    mode = os.fstat(0).st_mode
    is_file_or_pipe = stat.S_ISREG(mode) or stat.S_ISFIFO(mode) or sys.platform == "win32"
    return is_file_or_pipe or (stat.S_ISSOCK(mode) and _is_ready(0.1))


def piped_lines() -> Iterator[str]:
    """Each as soon as it comes."""
    from stoker.base.textfile import MAX_FILE_BYTES, decode

    while line := sys.stdin.buffer.readline(MAX_FILE_BYTES):
        if b"\0" in line:  # UTF-16, whose lines cannot be told apart as bytes
            line += sys.stdin.buffer.read(MAX_FILE_BYTES)
        yield from decode(line, "The piped input").text.removesuffix("\n").split("\n")


def _is_ready(seconds: float) -> bool:
    return bool(select.select([0], [], [], seconds)[0])
