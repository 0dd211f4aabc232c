"""Where a Unix socket can be bound."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

_LONGEST_PATH = 100  # macOS allows 104 bytes, and Linux 108


@contextmanager
def socket_path(path: Path) -> Iterator[Path]:
    """`path`, or if that is too long, one in a private temporary folder. No file is there before or afterwards."""
    with ExitStack() as cleanup:
        if len(bytes(path)) > _LONGEST_PATH:
            folder = tempfile.TemporaryDirectory(prefix="stoker-", dir="/tmp", ignore_cleanup_errors=True)
            path = Path(cleanup.enter_context(folder), path.name)
        path.unlink(missing_ok=True)  # left by a crash
        cleanup.callback(path.unlink, missing_ok=True)
        yield path
