"""Installing and removing the prepare-commit-msg hook."""

import re
import shlex
from pathlib import Path

from stoker.base import process
from stoker.base.atomic import write_all
from stoker.base.command import command
from stoker.base.events import Shape
from stoker.services.call import Call
from stoker.workspace.changes.from_git import Repository
from stoker.workspace.git import git

_BLOCK = re.compile(rb"(?ms)^# stoker: start\r?\n.*?^# stoker: end\r?\n")
_SHEBANG = b"#!/bin/sh\n"
_CHAIN = b'exec "$0.before-stoker" "$@"\n'


class HookParams(Shape):
    remove: bool = False


class Hook(Shape):
    path: str


@command("GIT:COMMIT_HOOK")
async def commit_hook(call: Call, params: HookParams) -> Hook:
    """Have `git commit` start from a written message. A hook that is there already runs afterwards, as before."""
    repository = await Repository.around(call.workspace, call.configuration.env)
    named = await git(repository.top, repository.env, "rev-parse", "--git-path", "hooks/prepare-commit-msg")
    hook = repository.top / named.removesuffix("\n")
    aside = hook.with_name(f"{hook.name}.before-stoker")
    others = _BLOCK.sub(b"", hook.read_bytes()) if hook.exists() else _SHEBANG
    if not params.remove:
        _install(hook, aside, others)
    elif others in (_SHEBANG, _SHEBANG + _CHAIN) and aside.exists():
        aside.replace(hook)
    elif hook.exists():
        write_all({hook: None if others == _SHEBANG else others})
    return Hook(path=str(hook))


def _install(hook: Path, aside: Path, others: bytes) -> None:
    """A shell script keeps its name, which many go by, and takes our lines first. Any other is called after them."""
    shebang = re.match(rb"#!.*\b(ba|da|z)?sh\b.*\n", others)
    is_live = not hook.exists() or hook.stat().st_mode & 0o100
    if hook.is_symlink() or not (shebang and is_live):
        hook.rename(aside)
        others = _SHEBANG + _CHAIN * bool(is_live)
    first, rest = others.split(b"\n", 1)
    stoker = shlex.join(process.python_module("stoker"))
    ours = f'# stoker: start\n[ -n "${{2-}}" ] || {stoker} commit --fill "$1" </dev/null || true\n# stoker: end\n'
    write_all({hook: first + b"\n" + ours.encode() + rest}, new_mode=0o777)
