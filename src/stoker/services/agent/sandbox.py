"""Where a model's commands run: in bubblewrap, where that works."""

import os
import shutil
import sys
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from stoker.base import process
from stoker.base.errors import StokerError
from stoker.base.settings import Configuration

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store")
_TOOLCHAINS = ("VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "MAVEN_HOME", "GOROOT")
_GO_CACHE = "/run/stoker-go-cache"
_ISOLATED = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--dev", "/dev", "--proc", "/proc")


class Confinement(NamedTuple):
    wrapper: list[str]
    """The words before a command."""
    problem: str = ""
    """Why there are none, and the remedy."""


async def confinement(configuration: Configuration, root: Path) -> Confinement:
    if not configuration.settings.agent.sandbox:
        return Confinement([], "agent.sandbox is off. Set it to true.")
    if sys.platform != "linux":
        return Confinement([], "bubblewrap exists only on Linux. Read each command before you allow it.")
    if not (program := shutil.which("bwrap", path=configuration.env.get("PATH"))):
        return Confinement([], "bubblewrap is not installed. Install the package `bubblewrap`.")
    wrapper, reason = [program, *_ISOLATED, *_mounts(configuration, root), "--chdir", str(root), "--"], "it hangs"
    with suppress(StokerError):
        tried = await process.run([*wrapper, "/bin/sh", "-c", ":"], seconds=10, env={})
        if not tried.status:
            return Confinement(wrapper)
        reason = process.last_line(tried.stderr)
    return Confinement([], f"bubblewrap fails here ({reason}). Allow unprivileged user namespaces.")


def with_cache(confined: Confinement, held: AsyncExitStack) -> Confinement:
    """For as long as the run lasts. With none, Go would build its standard library anew for every command."""
    if not confined.wrapper:
        return confined
    cache = held.enter_context(TemporaryDirectory(prefix="stoker-", ignore_cleanup_errors=True))
    *options, end = confined.wrapper
    return Confinement([*options, "--bind", cache, _GO_CACHE, "--setenv", "GOCACHE", _GO_CACHE, end])


def _mounts(configuration: Configuration, root: Path) -> list[str]:
    """Only what is named is there at all, so other projects and the sockets of other programs are not."""
    home = Path(configuration.env.get("HOME") or Path.home())
    readable = [str(home / folder.removeprefix("~/")) for folder in configuration.settings.agent.readable]
    words = ["--tmpfs", "/tmp"]
    for folder in dict.fromkeys([*_SYSTEM, *_programs_outside(home, configuration.env)]):
        words += ["--ro-bind-try", folder, folder]
    if home.is_absolute() and home != home.parent and home.exists():
        words += ["--tmpfs", str(home)]
    for folder in readable:
        words += ["--ro-bind-try", folder, folder]
    words += ["--bind", str(root), str(root)]
    for name in (".git", ".stoker", ".stokerignore"):  # a hook would run later, outside
        words += ["--ro-bind-try", str(root / name), str(root / name)]
    for own in dict.fromkeys(folder.resolve() for folder in own_folders(configuration) if folder.exists()):
        words += ["--tmpfs", str(own)] * (not root.is_relative_to(own))
    return words


def own_folders(configuration: Configuration) -> list[Path]:
    return [configuration.folders.config, configuration.folders.data]


def _programs_outside(home: Path, env: Mapping[str, str]) -> list[str]:
    named = [*(env.get(name, "") for name in _TOOLCHAINS), *env.get("PATH", "").split(os.pathsep)]
    folders = [Path(name).resolve() for name in named if Path(name).is_absolute()]
    covered = (home.resolve(), *map(Path, _SYSTEM))
    return [str(one) for one in folders if not any(map(one.is_relative_to, covered)) and not home.is_relative_to(one)]
