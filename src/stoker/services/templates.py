"""Prompt templates in the right language, with the user's and the project's overrides."""

from functools import partial
from pathlib import Path

from stoker.base.folders import entry_named
from stoker.base.settings import Configuration
from stoker.base.textfile import read_text
from stoker.prompts import Template, Texts, choose_language


def texts_for(configuration: Configuration, question: str = "") -> Texts:
    language = choose_language(configuration.settings.language, question, configuration.locale)
    return Texts(language, partial(_override, configuration))


def _override(configuration: Configuration, name: str, language: str) -> Template | None:
    subfolder, _, stem = f"templates/{name}".rpartition("/")
    for folder in configuration.customisation_folders:
        for file_name in (f"{stem}.{language}.md", f"{stem}.md"):
            file = entry_named(folder / subfolder, file_name)
            if file and may_be_read(file, configuration):
                return Template(read_text(file).text, str(file))
    return None


def may_be_read(file: Path, configuration: Configuration) -> bool:
    """A link that came with a clone must not pull a file from elsewhere on this machine into a prompt."""
    projects, users = configuration.customisation_folders
    return file.is_relative_to(users) or file.resolve().is_relative_to(projects)
