"""The arguments and options by which `stoker prompt` commands name a prompt."""

import functools
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from stoker.frontends.cli.options import F
from stoker.frontends.cli.piped import piped_text
from stoker.frontends.rpc.link import Data

language_option = click.option(
    "--language", type=click.Choice(["en", "zh"], case_sensitive=False), help="The language of Stoker's own text."
)


def metadata_option(flag: str, name: str, help: str) -> Callable[[F], F]:
    return click.option(flag, name, multiple=True, metavar="KEY=VALUE", callback=_pairs, help=help)


def _names_option(flag: str, help: str) -> Callable[[F], F]:
    return click.option(flag, multiple=True, metavar="NAME,...", callback=_names, help=help)


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets `sources`, as the engine takes them: those of `--preset`, then the arguments."""

    @click.argument("named", nargs=-1, metavar="[PRESET|FILE]")
    @click.option("--preset", "presets", multiple=True, metavar="ID", help="A preset, even if a file has that name.")
    @metadata_option("--set", "metadata", "Metadata, which switches modules on. Repeatable.")
    @_names_option("--tools", "These tools in place of the preset's.")
    @_names_option("--disable", "Modules to leave out.")
    @language_option
    @functools.wraps(command)
    def run(named: tuple[str, ...], presets: tuple[str, ...], **options: Any) -> None:
        building = {key: options.pop(key) for key in ("metadata", "tools", "disable", "language")}
        building = {key: value for key, value in building.items() if value is not None}
        sources = [*({"preset": preset} for preset in presets), *map(_source, named)]
        if not sources and (text := piped_text()):
            sources = [{"content": text}]
        if not sources:
            raise click.UsageError(
                "Name a preset or a file, or pipe a prompt in. `stoker prompt list` has the presets."
            )
        command(sources=[source | building for source in sources], **options)

    return run


def only(sources: list[Data]) -> Data:
    if len(sources) > 1:
        raise click.UsageError(f"This takes one preset or file, not {len(sources)}.")
    return sources[0]


def _source(name: str) -> Data:
    if name == "-":
        return {"content": piped_text()}
    is_file = re.search(r"[./\\]", name) or Path(name).is_file()
    return {"path": str(Path(name).absolute())} if is_file else {"preset": name}


def _pairs(context: click.Context, parameter: click.Parameter, given: Iterable[str]) -> dict[str, str]:
    pairs = {}
    for pair in given:
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise click.BadParameter(f"write KEY=VALUE, not {pair!r}.")
        pairs[key.strip().lower().replace("-", "_")] = value
    return pairs


def _names(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for name in ",".join(given).split(",") if name.strip()] if given else None
