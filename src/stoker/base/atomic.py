"""The one way to write a file: whole or not at all."""

import os
import shutil
import tempfile
from pathlib import Path

from stoker.base.errors import Forbidden


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file's content, keeping its permissions and any link to it. A new file is private."""
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".stoker-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            if target.exists():
                shutil.copymode(target, name)
            Path(name).replace(target)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise Forbidden(f"{path} cannot be written: {error.strerror}. Check its folder and the free space.") from None
