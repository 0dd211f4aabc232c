"""What the embedded model needs of the machine and of its file, checked first so that a lack is named."""

import ctypes
import platform
import re
import sys
from pathlib import Path

from stoker.base.errors import BadRequest, UpstreamFailed

_USE_A_SERVER = "set STOKER_BASE_URL to a model server"


def check_machine(cpu_info: Path = Path("/proc/cpuinfo"), openmp: str = "libgomp.so.1") -> None:
    if sys.platform != "linux":
        return
    if platform.machine() == "x86_64" and cpu_info.exists() and not re.search(rb"\bavx2\b", cpu_info.read_bytes()):
        raise UpstreamFailed(f"The embedded model needs a processor with AVX2, which this one lacks; {_USE_A_SERVER}.")
    try:
        ctypes.CDLL(openmp)
    except OSError:
        remedy = f"Install it (apt install libgomp1, or dnf install libgomp), or {_USE_A_SERVER}."
        raise UpstreamFailed(f"The embedded model needs libgomp, which is missing. {remedy}") from None


def check_file(path: Path) -> None:
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise BadRequest(f"{path} is not a GGUF file. Choose one, or a name from `stoker models list`.")
    except OSError as error:
        raise BadRequest(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None
