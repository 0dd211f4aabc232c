"""Changing the user's settings file, keeping its comments and layout."""

from collections.abc import Mapping
from pathlib import Path

import tomlkit

from stoker.base.atomic import write_atomically
from stoker.base.errors import BadRequest
from stoker.base.folders import Folders, entry_named
from stoker.base.settings.layers import FILE_NAME, convert
from stoker.base.settings.schema import DECLARED
from stoker.base.textfile import TextFile, read_text
from stoker.prompts.errors import suggest


def user_file(folders: Folders) -> Path:
    return entry_named(folders.config, FILE_NAME) or folders.config / FILE_NAME


def change_settings(folders: Folders, changes: Mapping[str, object]) -> None:
    """Set each key, or remove it where the value is None. One bad change means that none is made."""
    path = user_file(folders)
    saved = read_text(path) if path.exists() else TextFile("")
    document = tomlkit.parse(saved.text)
    for key, value in changes.items():
        if key not in DECLARED:
            raise BadRequest(f"There is no setting {key}. {suggest(key, DECLARED)}")
        table_name, _, name = key.rpartition(".")
        if value is None:
            (document.get(table_name, {}) if table_name else document).pop(name, None)
        else:
            table = document.setdefault(table_name, tomlkit.table()) if table_name else document
            table[name] = convert(DECLARED[key], value, "Not saved")
    # TOML is UTF-8 by definition, so a file that was saved otherwise becomes that.
    write_atomically(path, tomlkit.dumps(document).replace("\n", saved.newline).encode())
