"""Asking git about a project."""

from pathlib import Path

from stoker.base import process
from stoker.base.errors import UpstreamFailed

# A clone's own settings must not make a question run a program or take a lock.
_SAFELY = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "color.ui=false")


class GitFailed(UpstreamFailed):
    pass


async def git(root: Path, *arguments: str) -> str:
    finished = await process.run([*_SAFELY, *arguments], cwd=root, seconds=60, env={"LC_ALL": "C"})
    if finished.status:
        reason = process.last_line(finished.stderr)
        raise GitFailed(f"git {arguments[0]} failed in {root} ({reason}). Run it there yourself to see more.")
    return finished.stdout.decode("utf-8", "replace")


def is_repository(root: Path) -> bool:
    return any((folder / ".git").exists() for folder in (root, *root.parents))
