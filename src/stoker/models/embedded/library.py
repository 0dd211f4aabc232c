"""Resolving a model's name to its file on this machine, and downloading it if need be."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import AsyncFileLock

from stoker.base import process
from stoker.base.errors import BadRequest, NotFound
from stoker.base.settings import Configuration, Role
from stoker.models.embedded.catalog import CATALOG, DEFAULTS, FALLBACK, CatalogEntry, find_entry
from stoker.models.embedded.download import DownloadFailed, HubClient, HubRefused
from stoker.prompts.errors import suggest
from stoker.protocol.events import Emit, Notice, progress

_CHECKPOINT = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


@dataclass(frozen=True)
class ModelChoice:
    name: str
    path: Path
    entry: CatalogEntry | None = None
    is_default: bool = False
    stands_in_for: CatalogEntry | None = None

    @property
    def notice(self) -> Notice | None:
        if not self.stands_in_for:
            return None
        return Notice(
            notice=f"The hub refused {self.stands_in_for.name}, so the much weaker {self.name} answers. For better, "
            "run `stoker models pull` with HF_ENDPOINT set to a mirror, or `stoker models use` a GGUF file."
        )


def choose(configuration: Configuration, role: Role, name: str) -> ModelChoice:
    """What a role's `model` setting means. It touches no network, and the file may not be here yet."""
    cache = configuration.folders.models
    if not name:
        if role not in DEFAULTS:
            raise BadRequest(f"No model is chosen for {role}. Set {role}.model.")
        default = DEFAULTS[role]
        if not default.path(cache).exists() and _refusal_mark(default, cache).exists():
            return ModelChoice(FALLBACK.name, FALLBACK.path(cache), FALLBACK, stands_in_for=default)
        return ModelChoice(default.name, default.path(cache), default, is_default=True)
    if entry := find_entry(name):
        return ModelChoice(entry.name, entry.path(cache), entry)
    path = configuration.working_folder / os.path.expanduser(name)  # noqa: PTH111 - Path's raises for an unknown user
    if name.lower().endswith(".gguf"):  # only such a name is kept out of a project's settings
        if not path.is_file():
            raise NotFound(f"There is no model file {name}. Check the path.")
        return ModelChoice(path.name, path.resolve())
    if path.is_file():
        raise BadRequest(f"{name} is not named like a model file. Rename it, or link to it, as NAME.gguf.")
    hint = suggest(name, (entry.name for entry in CATALOG))
    raise NotFound(f"There is no embedded model {name}. {hint} For a server's model, set base_url too.")


async def fetch(choice: ModelChoice, hub: HubClient, emit: Emit) -> None:
    """Make sure that the file is here, or else that `choose` now gives the fallback."""
    if not choice.entry:
        return
    cache = choice.path.parent
    try:
        cache.mkdir(parents=True, exist_ok=True)
        async with AsyncFileLock(cache / f"{choice.name}.lock"):  # another process may be at it
            if not choice.path.exists():
                await _fetch_entry(choice.entry, choice.path, hub, emit)
    except HubRefused:
        if not choice.is_default:
            raise
        await fetch(ModelChoice(FALLBACK.name, FALLBACK.path(cache), FALLBACK), hub, emit)
        _refusal_mark(choice.entry, cache).touch()
    except OSError as error:
        remedy = "Free some space, or set STOKER_CACHE to another folder."
        raise DownloadFailed(f"{choice.name} cannot be saved in {cache}: {error.strerror}. {remedy}") from None


async def _fetch_entry(entry: CatalogEntry, target: Path, hub: HubClient, emit: Emit) -> None:
    if entry.gguf:
        await hub.download(entry.repository, entry.gguf, target, emit)
        return
    folder = target.with_suffix(".checkpoint")
    folder.mkdir(exist_ok=True)
    for file in _CHECKPOINT:
        if not (folder / file).exists():
            await hub.download(entry.repository, file, folder / file, emit)
    emit(progress(f"Converting {entry.name}"))
    converted = folder / "converted.gguf"
    command = [*process.python_module("stoker.models.embedded.convert"), str(folder), str(converted)]
    finished = await process.run(command, seconds=1800)
    if finished.status == 0:
        converted.replace(target)
    shutil.rmtree(folder)  # after a failure too: the files may be what was wrong
    if finished.status:
        reason = process.last_line(finished.stderr)
        raise DownloadFailed(f"{entry.name} could not be converted ({reason}). Check the free space and try again.")


def _refusal_mark(entry: CatalogEntry, cache: Path) -> Path:
    """Remembers a refusal, so that later runs work offline."""
    return cache / f"{entry.name}.refused"
