"""Prompt templates in the right language, with the user's and the project's overrides."""

from functools import partial
from pathlib import Path

from stoker.base.folders import entry_named
from stoker.base.settings import Configuration
from stoker.base.textfile import read_text
from stoker.prompts import Template, Texts, choose_language


def texts_for(configuration: Configuration, question: str = "", language: str | None = None) -> Texts:
    """`language` overrides the setting."""
    chosen = choose_language(language or configuration.settings.language, question, configuration.locale)
    return Texts(chosen, partial(_override, configuration))


def _override(configuration: Configuration, name: str, language: str) -> Template | None:
    for folder in configuration.customisation_folders:
        for path in (f"templates/{name}.{language}.md", f"templates/{name}.md"):
            file = _in_any_case(folder, path)
            if file and may_be_read(file, configuration):
                return Template(read_text(file).text, str(file))
    return None


def _in_any_case(folder: Path, path: str) -> Path | None:
    name, _, rest = path.partition("/")
    entry = entry_named(folder, name)
    return _in_any_case(entry, rest) if entry and rest else entry


def may_be_read(file: Path, configuration: Configuration) -> bool:
    """A link that came with a clone must not pull a file from elsewhere on this machine into a prompt."""
    projects, users = configuration.customisation_folders
    return file.is_relative_to(users) or file.resolve().is_relative_to(projects)
