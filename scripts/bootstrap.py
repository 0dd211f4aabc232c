"""Syncs the locked environment, first fetching uv into .tools if it is not on PATH. Arguments go to `uv sync`."""

import hashlib
import io
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
UV = ROOT / ".tools" / "bin" / ("uv.exe" if os.name == "nt" else "uv")


def install_with_pip(folder: Path) -> bool:
    """pip comes first, since it knows the user's mirror, proxy and certificates."""
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--target", str(folder), "uv"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def install_from_index(folder: Path) -> None:
    """Debian's bare python3 has neither pip nor ensurepip."""
    index = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/") + "/uv/"
    with urllib.request.urlopen(index, timeout=60) as page:
        links = page.read().decode()
    machine = platform.machine().lower()
    tag = {"linux": f'manylinux[^"#]*{machine}', "darwin": f'macosx[^"#]*{machine}'}.get(sys.platform, f"win_{machine}")
    link, digest = re.findall(rf'href="([^"#]*uv-[\d.]+-py3-none-{tag}[^"#]*\.whl)#sha256=(\w+)"', links)[-1]
    with urllib.request.urlopen(urllib.parse.urljoin(index, link), timeout=60) as download:
        wheel = download.read()
    if hashlib.sha256(wheel).hexdigest() != digest:
        raise OSError("the download does not match its checksum")
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        member = next(name for name in archive.namelist() if name.endswith(f"/scripts/{UV.name}"))
        Path(archive.extract(member, folder)).chmod(0o755)


def find_uv() -> str:
    if found := shutil.which("uv"):
        return found
    if not UV.exists():
        UV.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=UV.parent) as scratch:
            folder = Path(scratch)
            try:
                if not install_with_pip(folder):
                    install_from_index(folder)
            except (OSError, IndexError) as error:
                sys.exit(f"stoker: uv could not be fetched ({error}). Install it yourself, or set PIP_INDEX_URL.")
            next(path for path in folder.rglob(UV.name) if path.is_file()).replace(UV)
    return str(UV)


if __name__ == "__main__":
    print("Setting up Stoker's environment…", file=sys.stderr)
    environment = {**os.environ, "UV_PROJECT_ENVIRONMENT": str(ROOT / ".venv")}
    environment.pop("VIRTUAL_ENV", None)
    python = [] if (ROOT / ".venv").exists() else ["--python", sys.executable]
    sync = [find_uv(), "sync", "--quiet", "--frozen", "--inexact", "--compile-bytecode", *python, *sys.argv[1:]]
    sys.exit(subprocess.run(sync, cwd=ROOT, env=environment, check=False).returncode)
