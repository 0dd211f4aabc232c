"""What a system prompt may say of this machine, this project and this user."""

import platform
from contextlib import suppress
from datetime import date
from pathlib import Path

from stoker.base import process
from stoker.base.errors import StokerError
from stoker.base.folders import entry_named
from stoker.base.settings import Settings
from stoker.index.project import Project
from stoker.prompts import Environment, Rules

RULES_FILE = "AGENTS.md"


def preferences(settings: Settings) -> dict[str, object]:
    """The metadata that comes from settings."""
    reply_language = None if settings.language == "auto" else settings.language
    wanted = {"reply_language": reply_language, "programming_language": settings.programming_language}
    return {key: value for key, value in wanted.items() if value}


async def environment(root: Path) -> Environment:
    """With a date but no time, which would spoil a server's prefix cache at every request."""
    system = platform.system().replace("Darwin", "macOS")
    known = Environment(root.as_posix(), f"{system} {platform.machine()}", date.today().isoformat())
    repository = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if repository is None:
        return known
    branch = ""
    with suppress(StokerError):  # git may not be installed
        finished = await process.run(["git", "symbolic-ref", "--short", "--quiet", "HEAD"], seconds=5, cwd=root)
        branch = finished.stdout.decode("utf-8", "replace").strip()
    return known._replace(git_repository=repository.as_posix(), git_branch=branch)


def nearest_rules(project: Project, path: str | None = None) -> Rules | None:
    """The AGENTS.md nearest to a file, or else to the client's working folder. None above the project counts."""
    workspace = project.workspace
    for folder in _folders_above(project, path):
        file = entry_named(folder, RULES_FILE)
        if file is None or file.is_dir():
            continue
        name = workspace.name_of(str(file))
        if not file.resolve().is_relative_to(workspace.root):
            project.notify(f"{name} leads out of the project through a link, so it is not read. Copy the file.")
        elif not workspace.ignore.reason(file):
            try:
                return Rules(name, project.read(name).text)
            except StokerError as error:
                project.notify(f"The project's rules are left out: {error}")
                return None
    return None


def _folders_above(project: Project, path: str | None) -> list[Path]:
    root = project.root
    starts = [(root / project.workspace.name_of(path)).parent] if path else []
    starts += [project.configuration.working_folder.resolve(), root]
    start = next(folder for folder in starts if folder.is_relative_to(root))
    return [folder for folder in (start, *start.parents) if folder.is_relative_to(root)]
