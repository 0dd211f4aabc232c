"""A repository as a command sees it. Git keeps every version of a private file, and logins in its settings."""

import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

from stoker.base.errors import StokerError
from stoker.workspace.git import git, git_bytes
from stoker.workspace.sandbox.backends import Mount

PLACEHOLDER = b"# Stoker hides this file from commands, since it is ignored or secret.\n"

_SECONDS = 30
_LOGINS = re.compile(rb"(?im)(?<=://)[^/\s]*@|^\s*(extraheader|helper|\w*(password|pass|token))\s*=.*")


async def repository_mounts(
    entry: Path, root: Path, is_hidden: Callable[[str], bool], env: Mapping[str, str], scratch: Path
) -> list[Mount]:
    """For the `.git` at `entry`. If git cannot tell in time what it holds, all of it is hidden."""
    own = Path(tempfile.mkdtemp(dir=scratch))
    env = {name: value for name, value in env.items() if not re.match(r"GIT_(DIR|WORK_TREE|INDEX_FILE)", name)}
    try:
        folder = (entry.parent / (await git(entry.parent, env, "rev-parse", "--git-common-dir")).strip()).resolve()
        prefix = "" if entry.parent == root else f"{entry.parent.relative_to(root).as_posix()}/"
        mounts = await _objects(entry.parent, folder, lambda name: is_hidden(prefix + name), env, own)
        if mounts:
            mounts += await _index(entry.parent, lambda name: is_hidden(prefix + name), env, own)
        if not folder.is_relative_to(root):  # the project is a worktree or a submodule
            mounts.append(Mount(folder))
        settings = (folder / "config").read_bytes()
    except (StokerError, OSError):
        return [Mount(entry, stand_in=own)] if entry.is_dir() else []
    if _LOGINS.search(settings):
        (own / "config").write_bytes(_LOGINS.sub(b"", settings))
        mounts.append(Mount(folder / "config", stand_in=own / "config"))
    return mounts


async def _objects(
    tree: Path, folder: Path, is_hidden: Callable[[str], bool], env: Mapping[str, str], own: Path
) -> list[Mount]:
    """A copy of the objects, with the placeholder for each hidden file, so that `git log` and `git diff` work."""
    listing = ("rev-list", "--objects", "--all", "--reflog", "--indexed-objects", "--missing=allow-any")
    objects = [line.partition(" ")[::2] for line in (await git(tree, env, *listing, seconds=_SECONDS)).split("\n")[:-1]]
    suspects = "".join(f"{name}\n" for name, path in objects if path and is_hidden(path))
    types = await git_bytes(tree, env, "cat-file", "--batch-check", stdin=suspects.encode())
    if not (hidden := set(re.findall(r"(?m)^(\w+) blob ", types.decode()))):
        return []
    copy = own / "objects"
    (copy / "pack").mkdir(parents=True)
    shown = "".join(f"{name}\n" for name, _ in objects if name not in hidden)
    packing = ("pack-objects", "--quiet", "--window=0", "--stdout")
    (copy / "pack/pack-all.pack").write_bytes(
        await git_bytes(tree, env, *packing, stdin=shown.encode(), seconds=_SECONDS)
    )
    await git(tree, env, "index-pack", str(copy / "pack/pack-all.pack"), seconds=_SECONDS)
    for name in hidden:
        (copy / name[:2]).mkdir(exist_ok=True)
        (copy / name[:2] / name[2:]).write_bytes(zlib.compress(b"blob %d\0%s" % (len(PLACEHOLDER), PLACEHOLDER)))
    (own / "lfs").mkdir()
    return [Mount(folder / name, stand_in=own / name) for name in ("objects", "lfs") if (folder / name).exists()]


async def _index(tree: Path, is_hidden: Callable[[str], bool], env: Mapping[str, str], own: Path) -> list[Mount]:
    """A copy in which git does not look at hidden files, since it would take them for changed."""
    index = (tree / (await git(tree, env, "rev-parse", "--git-path", "index")).strip()).resolve()
    hidden = [name for name in (await git(tree, env, "ls-files", "-z")).split("\0") if name and is_hidden(name)]
    if not hidden:
        return []
    shutil.copy2(index, own / "index")
    marking, names = ("update-index", "--skip-worktree", "-z", "--stdin"), "\0".join(hidden).encode()
    await git_bytes(tree, {**env, "GIT_INDEX_FILE": str(own / "index")}, *marking, stdin=names)
    return [Mount(index, stand_in=own / "index")]
