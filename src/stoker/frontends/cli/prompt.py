"""`stoker prompt`."""

import sys

import click

from stoker.frontends.cli.options import engine_options, model_options
from stoker.frontends.cli.prompt_sources import language_option, metadata_option, only, source_options
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.terminal import format_table, print_aside, print_text, printable
from stoker.frontends.rpc.link import Data

_SIZE = click.IntRange(min=0)
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.group()
def prompt() -> None:
    """Build, measure and shrink system prompts.

    \b
    Example:
      stoker prompt build code-assistant --set enable_security=true
    """


@prompt.command("list")
@language_option
@engine_options
def list_(language: str | None, as_json: bool) -> None:
    """Show the presets and the modules.

    \b
    Example:
      stoker prompt list
    """
    result = request("PROMPT:LIST", {"language": language})
    if not print_if_raw(result, as_json):
        print_text(format_table(("preset", ""), [(row["id"], row["summary"]) for row in result["presets"]]), "\n\n")
        rows = [(row["name"], row["priority"], row["origin"], row["needs"]) for row in result["modules"]]
        print_text(format_table(("module", "priority", "from", "needs"), rows))


@prompt.command()
@source_options
@click.option("--explain", is_flag=True, help="Show why each module is in or out.")
@engine_options
def build(sources: list[Data], explain: bool, as_json: bool) -> None:
    """Build a preset's system prompt, or one with a file as its base.

    \b
    Examples:
      stoker prompt build --preset code-assistant --set room_id=payments
      stoker prompt build data-analyst --explain
    """
    result = request("PROMPT:BUILD", {"source": only(sources), "explain": explain})
    if print_if_raw(result, as_json):
        return
    if explain:
        rows = [
            (row["name"], row["priority"], "in" if row["included"] else "out", row["tokens"] or "", row["reason"])
            for row in result["explanation"]
        ]
        print_text(format_table(("module", "priority", "state", "tokens", "why"), rows))
    else:
        _print_prompt(result["text"])


@prompt.command()
@source_options
@engine_options
def stats(sources: list[Data], as_json: bool) -> None:
    """Show the size of a prompt and of its parts.

    \b
    Example:
      stoker prompt stats AGENTS.md
    """
    result = request("PROMPT:STATS", {"source": only(sources)})
    if not print_if_raw(result, as_json):
        columns = ("name", "chars", "lines", "sections", "tokens")
        print_text(result["summary"], "\n\n")
        print_text(format_table(columns, [[row[column] for column in columns] for row in result["modules"]]))


@prompt.command()
@source_options
@click.option("--max-chars", "--max-length", type=_SIZE, metavar="N", help="Shorten it to this many characters.")
@click.option("--compact", is_flag=True, help="Remove every blank line and all padding.")
@engine_options
def optimize(sources: list[Data], max_chars: int | None, compact: bool, as_json: bool) -> None:
    """Remove needless white space. Code fences stay as they are.

    \b
    Example:
      stoker prompt optimize system.md --compact --max-chars 4000
    """
    data = {"source": only(sources), "maxChars": max_chars, "compact": compact}
    _show_reduced(request("PROMPT:OPTIMIZE", data), as_json)


@prompt.command()
@source_options
@click.option("--chars", type=_SIZE, metavar="N", help="The target, in characters.")
@click.option("--tokens", type=_SIZE, metavar="N", help="The target, in tokens.")
@click.option("--preserve", multiple=True, metavar="NAME", help="A module or heading to keep whole. Repeatable.")
@click.option("--use-model", is_flag=True, help="Let a model reword the rest. --model and --dry-run imply it.")
@model_options
def compress(
    sources: list[Data],
    chars: int | None,
    tokens: int | None,
    preserve: tuple[str, ...],
    use_model: bool,
    model: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Shrink a prompt to a target.

    \b
    Example:
      stoker prompt compress code-assistant --tokens 300 --preserve base
    """
    if (chars is None) == (tokens is None):
        raise click.UsageError("Give one target: --chars N or --tokens N.")
    target = {"target": chars, "unit": "chars"} if tokens is None else {"target": tokens, "unit": "tokens"}
    data = {"source": only(sources), "preserve": preserve, "useModel": use_model, "model": model, "dryRun": dry_run}
    _show_reduced(request("PROMPT:COMPRESS", data | target), as_json)


@prompt.command()
@source_options
@metadata_option("--then-set", "changes", "Metadata for the second build only. Repeatable.")
@engine_options
def diff(sources: list[Data], changes: dict[str, str], as_json: bool) -> None:
    """Compare two prompts, and show the prefix that a server's cache would reuse.

    \b
    Examples:
      stoker prompt diff old.md new.md
      stoker prompt diff code-assistant --then-set enable_security=true
    """
    if len(sources) > 2 or (len(sources) == 1 and not changes):
        raise click.UsageError("Name two presets or files, or one with --then-set.")
    first, second = sources[0], sources[-1]
    result = request("PROMPT:DIFF", {"first": first, "second": second | {"metadata": second["metadata"] | changes}})
    if not print_if_raw(result, as_json):
        for line in result["unified"].split("\n") if result["unified"] else ():
            click.secho(printable(line), fg=_DIFF_COLOURS.get(line[:1]))
        print_text(result["summary"])


def _show_reduced(result: Data, as_json: bool) -> None:
    if print_if_raw(result, as_json):
        return
    _print_prompt(result["text"])
    before, after = result["before"], result["after"]
    report = [f"{before['chars']} → {after['chars']} chars, ~{before['tokens']} → ~{after['tokens']} tokens."]
    for change in ("rewritten", "shortened", "dropped"):
        report += [f"{change.capitalize()}: {_some_of(result[change])}."] if result[change] else []
    print_aside(" ".join(report))


def _some_of(names: list[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _print_prompt(text: str) -> None:
    """A pipe gets the very text that was measured: one more line end could exceed a target."""
    print_text(text, end="\n" if sys.stdout.isatty() else "")
