"""A prompt builder with the modules and presets of plugins, the policy, the user and the project. The later wins."""

from collections.abc import Iterator
from pathlib import Path

from stoker.base.errors import BadRequest
from stoker.base.folders import entry_named
from stoker.base.textfile import read_text
from stoker.index.project import Project
from stoker.llm.templates import may_be_read
from stoker.prompts import Builder, Module, Preset, PromptError, Texts, load_module, load_preset
from stoker.prompts.errors import describe
from stoker.prompts.texts import LANGUAGES

PLUGIN_GROUP = "stoker.prompts"


def builder_for(project: Project, texts: Texts) -> Builder:
    builder = Builder(texts)
    _apply_plugins(builder)
    policy = project.configuration.policy
    for supplied, load in ((policy.modules, load_module), (policy.presets, load_preset)):
        for name, (text, source) in supplied.items():
            load(builder, text, name.lower(), f"{name} of the policy {source}")
    for folder in dict.fromkeys(reversed(project.configuration.customisation_folders)):
        for subfolder, load in (("modules", load_module), ("presets", load_preset)):
            for name, file in _definitions(entry_named(folder, subfolder), texts.language):
                origin = project.workspace.name_of(str(file))
                if may_be_read(file, project.configuration):
                    load(builder, read_text(file, origin).text, name, origin)
                else:
                    project.notify(
                        f"{origin} is a link that leads out of its folder, so it is not read. Copy the file."
                    )
    for name in project.configuration.settings.prompt.disabled_modules:
        try:
            builder.disable(name)
        except PromptError as error:  # no failure: the user's settings may name a module of another project
            project.notify(f"prompt.disabled_modules: {error}")
    return builder


def _apply_plugins(builder: Builder) -> None:
    from importlib.metadata import entry_points  # slow to import, and most commands build no system prompt

    for plugin in sorted(entry_points(group=PLUGIN_GROUP), key=lambda plugin: plugin.name):
        try:
            match plugin.load():
                case Module() as module:
                    builder.add(module._replace(origin=f"plugin {plugin.name}"))
                case Preset() as preset:
                    builder.presets.register(preset)
                case customise:
                    customise(builder)
        except Exception as error:
            problem = f"The prompt plugin {plugin.name} ({plugin.value}) failed: {describe(error)}"
            raise BadRequest(f"{problem} Correct it or uninstall it.") from error


def _definitions(folder: Path | None, language: str) -> Iterator[tuple[str, Path]]:
    """Each NAME.md by name, or NAME.LANGUAGE.md in its place."""
    if folder is None or not folder.is_dir():
        return
    try:
        files = sorted(folder.iterdir())
    except OSError as error:
        raise BadRequest(f"{folder} cannot be listed: {error.strerror}. Check its permissions.") from None
    chosen: dict[str, Path] = {}
    for file in files:
        if file.suffix.lower() != ".md" or file.name.startswith((".", "~")) or file.is_dir():
            continue
        stem = file.stem.lower()
        name, _, suffix = stem.rpartition(".")
        if suffix == language and name:
            chosen[name] = file
        elif suffix not in LANGUAGES or not name:
            chosen.setdefault(stem, file)
    yield from sorted(chosen.items())
