"""Running git commands."""

import re
from collections.abc import Mapping
from pathlib import Path

from stoker.base import process
from stoker.base.errors import UpstreamFailed

# A clone's own settings must not make a question run a program or take a lock.
GIT = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "color.ui=false")


class GitFailed(UpstreamFailed):
    pass


async def git(root: Path, env: Mapping[str, str], *arguments: str, seconds: float = 60) -> str:
    return (await git_bytes(root, env, *arguments, seconds=seconds)).decode("utf-8", "replace")


async def git_bytes(
    root: Path, env: Mapping[str, str], *arguments: str, seconds: float = 60, stdin: bytes = b""
) -> bytes:
    """`env` is the client's, which in a hook names the index."""
    finished = await process.run([*GIT, *arguments], cwd=root, seconds=seconds, env={**env, "LC_ALL": "C"}, stdin=stdin)
    if finished.status:
        complaints = re.findall(rb"(?m)^(?:fatal|error): .*", finished.stderr)
        reason = re.sub(r"(?<=://)[^/\s]*@", "", process.last_line(complaints[0] if complaints else finished.stderr))
        raise GitFailed(f"git {arguments[0]} failed ({reason}). Run it yourself to see more.")
    return finished.stdout


def repository_root(root: Path) -> Path | None:
    """The top folder of the git repository that holds `root`."""
    return next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
