"""Syncs the locked environment, first fetching uv into .tools if it is not on PATH. Arguments choose its groups."""

import compileall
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
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
UV = ROOT / ".tools" / "bin" / ("uv.exe" if os.name == "nt" else "uv")
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
REMEDY = "On a private network, set UV_DEFAULT_INDEX or PIP_INDEX_URL to a mirror."


def share_mirror() -> None:
    """uv and pip read only their own settings, and a user has usually told just one of them."""
    uvs = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL")
    if uvs:
        os.environ.setdefault("PIP_INDEX_URL", uvs)
    elif pips := os.environ.get("PIP_INDEX_URL") or saved_pip_mirror():
        os.environ["UV_DEFAULT_INDEX"] = pips


def saved_pip_mirror() -> str | None:
    listed = subprocess.run([sys.executable, "-m", "pip", "config", "list"], capture_output=True, check=False)
    found = re.findall(r"(?m)^(?:global|install)\.index-url='(.+)'", listed.stdout.decode(errors="replace"))
    return found[-1] if found else None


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
        with tempfile.TemporaryDirectory(dir=UV.parent) as scratch:
            folder = Path(scratch)
            try:
                if not install_with_pip(folder):
                    install_from_index(folder)
            except (OSError, IndexError, HTTPException) as error:
                reason = error if isinstance(error, OSError) else "the index does not give it"
                sys.exit(f"stoker: uv could not be fetched ({reason}). {REMEDY} Or install uv yourself.")
            next(path for path in folder.rglob(UV.name) if path.is_file()).replace(UV)
    return str(UV)


def install(uv: str, groups: list[str]) -> None:
    def run(*arguments: str | Path) -> None:
        subprocess.run([uv, "--quiet", *arguments], cwd=ROOT, stdout=subprocess.DEVNULL, check=True)

    os.environ["UV_PROJECT_ENVIRONMENT"] = str(VENV)
    os.environ.pop("VIRTUAL_ENV", None)
    if not PYTHON.exists():
        shutil.rmtree(VENV, ignore_errors=True)  # the Python that it was made from is gone
        run("venv", "--python", sys.executable, VENV)
    # `uv sync` would fetch from the addresses in the lock file, whatever the mirror. This keeps versions and hashes.
    run("export", "--frozen", "--no-emit-project", *groups, "--output-file", ".venv/requirements.txt")
    run("pip", "install", "--python", PYTHON, "--compile-bytecode", "--no-deps", "-r", ".venv/requirements.txt")
    run("sync", "--frozen", "--inexact", *groups)
    compileall.compile_dir(ROOT / "src", quiet=2)  # as an install would


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """An editor and a terminal may both make the first run."""
    UV.parent.mkdir(parents=True, exist_ok=True)
    with (UV.parent.parent / "lock").open("w") as file:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


if __name__ == "__main__":
    print("Setting up Stoker's environment…", file=sys.stderr)
    try:
        with one_at_a_time():
            share_mirror()
            install(find_uv(), sys.argv[1:])
    except subprocess.CalledProcessError:
        sys.exit(f"stoker: The environment could not be set up; uv says why above. {REMEDY}")
    except OSError as error:
        sys.exit(f"stoker: The environment could not be set up ({error}). Check that {ROOT} can be written.")
    except KeyboardInterrupt:
        sys.exit(130)
