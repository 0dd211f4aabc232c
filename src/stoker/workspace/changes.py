"""What has changed in a repository."""

from collections.abc import Mapping

from stoker.base.errors import BadRequest, StokerError
from stoker.base.textfile import decode
from stoker.workspace.git import git, git_bytes, is_repository
from stoker.workspace.workspace import Workspace

# Whatever the user's settings say, and with no program of the repository's choosing.
_PLAIN_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--relative")
_MOST_FILES = 100


async def uncommitted_changes(workspace: Workspace, env: Mapping[str, str]) -> dict[str, str]:
    """Each changed file's hunks, staged or not. Ignored and binary files are left out."""
    root = workspace.root
    if not is_repository(root):
        raise BadRequest(f"{root} is not in a git repository, so it has no diff. Pipe one in instead.")
    try:
        base = await git(root, env, "rev-parse", "--verify", "--quiet", "HEAD")
    except StokerError:  # before the first commit
        base = await git(root, env, "hash-object", "-t", "tree", "--stdin")
    listed = await git(root, env, *_PLAIN_DIFF, "--name-only", "-z", base.strip())
    changes = {}
    for path in [path for path in listed.split("\0") if path and not workspace.ignore.reason(root / path)][
        :_MOST_FILES
    ]:
        patch = await git_bytes(root, env, *_PLAIN_DIFF, base.strip(), "--", f":(literal){path}")
        if hunks := patch.partition(b"\n@@")[2]:
            changes[path] = decode(b"@@" + hunks, path).text
    return changes
