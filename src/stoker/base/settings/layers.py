"""Reading settings. Flags beat the environment, which beats the project's file, which beats the user's."""

import re
import tomllib
import typing
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from stoker.base.errors import BadRequest
from stoker.base.folders import PROJECT_FOLDER, Folders, entry_named
from stoker.base.settings.schema import DECLARED, ROLES, ModelSettings, Role, Setting, Settings
from stoker.base.textfile import read_text
from stoker.prompts.errors import suggest

FILE_NAME = "config.toml"

Endpoint = ModelSettings
"""The model settings of one role, with the top-level ones filled in."""


class Given(NamedTuple):
    value: Any
    origin: str
    rank: int


@dataclass(frozen=True)
class Configuration:
    """The settings of one client in one project."""

    settings: Settings
    given: Mapping[str, Given]
    warnings: tuple[str, ...]
    env: Mapping[str, str]
    folders: Folders
    project: Path
    working_folder: Path
    """The client's, from which a relative GGUF path is found."""

    @property
    def locale(self) -> str:
        return next(filter(None, map(self.env.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")

    @property
    def customisation_folders(self) -> tuple[Path, Path]:
        """Where templates and the like are looked for, the winning folder first."""
        return self.project / PROJECT_FOLDER, self.folders.config

    def endpoint(self, role: Role, model: str | None = None) -> Endpoint:
        """A role's model settings; `model` is the flag.

        Each comes from the higher layer, and within a layer from the role's own table. But what was written
        for one server never carries over to another: least of all its key.
        """
        scopes = [f"{role}.", ""]
        own, common = (self._server_rank(scope) for scope in scopes)
        if own >= max(common, 0):
            scopes = [f"{role}."]
        elif own >= 0:
            scopes = [""]
        values = {}
        for name in ModelSettings.__struct_fields__:
            # The top-level model writes text, so it says nothing about embedding.
            usable = [s for s in scopes if s or role != "embedding" or name in ("base_url", "api_key", "provider")]
            if found := [self.given[scope + name] for scope in usable if scope + name in self.given]:
                values[name] = max(found, key=lambda given: given.rank).value
        if model:
            values["model"] = model
        return Endpoint(**values)

    def _server_rank(self, scope: str) -> int:
        """The highest layer in which this scope chooses a server or the embedded model, or -1."""
        url, provider = self.given.get(f"{scope}base_url"), self.given.get(f"{scope}provider")
        return max(url.rank if url else -1, provider.rank if provider and provider.value == "embedded" else -1)


def load_configuration(project: Path | None, env: Mapping[str, str], working_folder: Path) -> Configuration:
    folders = Folders.of(env)
    given: dict[str, Given] = {}
    warnings: list[str] = []
    user_file = entry_named(folders.config, FILE_NAME)
    project_file = entry_named(project / PROJECT_FOLDER, FILE_NAME) if project else None
    for rank, file in enumerate((user_file, None if project_file == user_file else project_file)):
        for key, value in _read(file) if file else ():
            if key not in DECLARED:
                warnings.append(f"{file}: there is no setting {key}. {suggest(key, DECLARED)}")
            elif file != user_file and _needs_trust(DECLARED[key], value):
                warnings.append(
                    f"{file}: {key} is ignored in a project's file. Set it in {folders.config / FILE_NAME}."
                )
            else:
                given[key] = Given(convert(DECLARED[key], value, str(file)), str(file), rank)
    variables = {
        key: Given(convert(setting, text, setting.variable), setting.variable, 2)
        for key, setting in DECLARED.items()
        if (text := env.get(setting.variable))
    }
    for key in list(_meant_for_another_server(given, variables)):
        del given[key]
    given |= variables
    return Configuration(
        _assemble(given), given, tuple(warnings), env, folders, project or working_folder, working_folder
    )


def convert(setting: Setting, value: object, origin: str) -> Any:
    """Check a value against its setting's type. Text stands for numbers, flags and lists too."""
    plain = typing.get_args(setting.type)[0]
    choices = typing.get_args(plain) if typing.get_origin(plain) is Literal else ()
    if isinstance(value, str):
        text = value.strip()
        value = text.lower() if choices or plain is bool else text
        if typing.get_origin(plain) is tuple:
            value = [item.strip() for item in text.split(",") if item.strip()]
    try:
        return msgspec.convert(value, setting.type, strict=False)
    except msgspec.ValidationError as error:
        remedy = f"Use one of: {', '.join(choices)}." if choices else f"{error}."
        shown = "that" if setting.secret else repr(value)
        raise BadRequest(f"{origin}: {setting.key} cannot be {shown}. {remedy}") from None


def normal_name(name: str) -> str:
    """A name in a settings file may have capitals, and `-` for `_`."""
    return name.lower().replace("-", "_")


def _meant_for_another_server(saved: Mapping[str, Given], variables: Mapping[str, Given]) -> Iterator[str]:
    """The keys and providers in the files whose server the environment replaces."""

    def server(scope: str, layers: Mapping[str, Given]) -> list[str] | None:
        url = layers.get(f"{scope}base_url") or layers.get("base_url")
        return url.value.lower().split("/")[:3] if url and url.value else None  # the scheme, host and port

    for scope in ("", *(f"{role}." for role in ROLES)):
        if server(scope, saved) not in (None, server(scope, {**saved, **variables})):
            keys = (f"{scope}api_key", f"{scope}provider")
            yield from (key for key in keys if key in saved and saved[key].value != "embedded")


def _needs_trust(setting: Setting, value: object) -> bool:
    # A GGUF file is parsed by native code, so a clone does not get to choose one.
    return setting.user_only or (setting.key.endswith("model") and str(value).strip().lower().endswith(".gguf"))


def _read(file: Path) -> Iterator[tuple[str, object]]:
    text = read_text(file).text
    try:
        return _flatten(tomllib.loads(text), "")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadRequest(f"{file} is not valid TOML: {error}. {_remedy(str(error), text)}") from None


def _remedy(problem: str, text: str) -> str:
    if re.search("hex value|Unescaped|Unicode scalar", problem):
        return "Put a path with backslashes in 'single quotes'."
    # A pasted no-break space or a Chinese quotation mark looks right on the screen.
    if at := re.search(r"line (\d+), column (\d+)", problem):
        character = text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :][:1]
        if not (character.isascii() or character.isalnum()):
            return f"Type the {unicodedata.name(character, 'character').lower()} there again in ASCII."
    return "Correct or remove that line."


def _flatten(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, object]]:
    for name, value in table.items():
        key = prefix + normal_name(name)
        if isinstance(value, dict):
            yield from _flatten(value, f"{key}.")
        else:
            yield key, value


def _assemble(given: Mapping[str, Given]) -> Settings:
    tree: dict[str, Any] = {}
    for key, item in given.items():
        table, _, name = key.rpartition(".")
        (tree.setdefault(table, {}) if table else tree)[name] = item.value
    return msgspec.convert(tree, Settings)
