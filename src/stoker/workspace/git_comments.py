"""Git drops a message's lines that start with its comment character, such as the subject `#123 Fix the total`."""

import os
import re
from pathlib import Path

from stoker.workspace.git import git, git_bytes

_COMMENT_CHARACTERS = ";@!$%^&|:#"
_KEEPING = ("whitespace", "verbatim", "scissors")
_SCISSORS = re.compile(rb"(?ms)^\S+ -+ >8 -+$.*")


async def options_to_keep(message: str, folder: Path) -> list[str]:
    """Git's options for committing all of the message: another comment character, if that is needed."""
    lines = message.split("\n")
    if not _starting_with(await _comment_mark(folder), lines):
        return []
    free = next((one for one in _COMMENT_CHARACTERS if not _starting_with(one, lines)), "auto")
    return ["-c", f"core.commentChar={free}"]


async def escaped(message: str, folder: Path) -> str:
    """For a hook, which cannot change the options of the git that runs it. A space in front keeps a line."""
    if (await git(folder, os.environ, "config", "--default=", "commit.cleanup")).strip() in _KEEPING:
        return message
    return re.sub(f"(?m)^(?={re.escape(await _comment_mark(folder))})", " ", message)


async def has_text(draft: bytes, folder: Path) -> bool:
    """Beside comments, the sign-off of `git commit -s`, and the diff of `git commit -v`."""
    text = await git_bytes(folder, os.environ, "stripspace", "--strip-comments", stdin=_SCISSORS.sub(b"", draft))
    return bool(re.sub(rb"(?m)^Signed-off-by: .*", b"", text).strip())


async def _comment_mark(folder: Path) -> str:
    commented = await git_bytes(folder, os.environ, "stripspace", "--comment-lines", stdin=b"\n")
    return commented.decode("utf-8", "replace").removesuffix("\n")


def _starting_with(mark: str, lines: list[str]) -> bool:
    return any(line.startswith(mark) for line in lines)
