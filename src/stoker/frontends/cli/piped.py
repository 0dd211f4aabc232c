"""Input that was piped or redirected into a command."""

import os
import select
import stat
import sys

_PATIENCE_SECONDS = 2


def piped_text() -> str:
    """Empty on a terminal, or when the caller merely left a socket or device open as our input."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    mode = os.fstat(0).st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode) or sys.platform == "win32" or _is_ready(0.1)):
        return ""
    from stoker.base.textfile import MAX_FILE_BYTES, check_size, decode
    from stoker.frontends.cli.terminal import print_aside

    if sys.platform != "win32" and not _is_ready(_PATIENCE_SECONDS):
        print_aside("Waiting for piped input. If there is none, add </dev/null.")
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    check_size(len(data), "The piped input")
    return decode(data, "The piped input").text


def _is_ready(seconds: float) -> bool:
    return bool(select.select([0], [], [], seconds)[0])
