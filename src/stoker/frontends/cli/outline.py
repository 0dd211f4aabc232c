"""`stoker outline`."""

import click

from stoker.frontends.cli.options import engine_options
from stoker.frontends.cli.places import PLACE, Place
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.terminal import print_aside, print_text, printable
from stoker.frontends.rpc.link import Data

_FILES_NAMED = 3


@click.command()
@click.argument("place", type=PLACE)
@click.option("--imports", "with_imports", is_flag=True, help="Also show the imports, and the files they lead to.")
@engine_options
def outline(place: Place, with_imports: bool, as_json: bool) -> None:
    """Show a file's declarations, or the class and function around a place.

    \b
    Examples:
      stoker outline src/Order.java --imports
      stoker outline src/Order.java:42
    """
    if with_imports:
        request("RAG:INDEX")
    result = request("CODE:OUTLINE", {"symbol": place.symbol, "resolve": with_imports or as_json}, **place.fields())
    if print_if_raw(result, as_json):
        return
    for statement in result["imports"] if with_imports else ():
        paths = statement["paths"]
        shown = ", ".join(paths[:_FILES_NAMED]) + (f", … ({len(paths)} files)" if len(paths) > _FILES_NAMED else "")
        _line(str(statement["line"]), " ".join(statement["text"].split()), f"→ {shown}" if paths else "")
    if not result["symbols"]:
        print_aside(f"No declarations were found in {result['path']}.")
    elif place.line is None:
        _show(result["symbols"], 0)
    elif around := [symbol for symbol in (result["enclosingClass"], result["enclosingFunction"]) if symbol]:
        for depth, symbol in enumerate(around):
            _show([symbol | {"children": []}], depth)
    else:
        print_text("No function or class is around that place.")


def _show(symbols: list[Data], depth: int) -> None:
    for symbol in symbols:
        first, last = (end["line"] + 1 for end in symbol["range"])
        last -= not symbol["range"][1]["character"]  # a range that ends at a line's start has none of that line
        lines = f"{first}-{last}" if last > first else str(first)
        _line(lines, "  " * depth + (symbol["signature"] or symbol["name"]), "(implied)" * symbol["implied"])
        _show(symbol["children"], depth + 1)


def _line(lines: str, text: str, remark: str) -> None:
    aside = click.style(f"  {printable(remark)}", dim=True) if remark else ""
    click.echo(f"{click.style(lines.rjust(9), dim=True)}  {printable(text)}{aside}")
