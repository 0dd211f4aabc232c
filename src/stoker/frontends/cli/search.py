"""`stoker search`."""

import os
from pathlib import Path

import click

from stoker.frontends.cli.options import engine_options
from stoker.frontends.cli.requests import print_if_raw, project_folder, request
from stoker.frontends.cli.terminal import print_aside, printable
from stoker.frontends.rpc.link import Data

_LINES_SHOWN = 4
_WIDEST = 200


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--lang", "languages", multiple=True, metavar="NAME", help="Only this language; may be repeated.")
@click.option("--path", "paths", multiple=True, metavar="PATH", help="Only this folder or pattern; may be repeated.")
@click.option("--limit", "-n", type=click.IntRange(1, 200), default=10, show_default=True, help="Hits on a page.")
@click.option("--page", type=click.IntRange(min=1), default=1, help="Which page.")
@click.option("--full", is_flag=True, help="Show each hit whole.")
@engine_options
def search(
    query: tuple[str, ...],
    languages: tuple[str, ...],
    paths: tuple[str, ...],
    limit: int,
    page: int,
    full: bool,
    as_json: bool,
) -> None:
    """Find code by description, symbol or snippet.

    \b
    Examples:
      stoker search where are refunds calculated
      stoker search OrderService --lang java --path src/main
      stoker search 退款
    """
    folders = [path if "*" in path else str(Path(path).absolute()) for path in paths]
    page_of = {"limit": limit, "offset": (page - 1) * limit}
    result = request(
        "RAG:SEARCH", {"query": " ".join(query), "languages": languages, "paths": folders, "wait": True, **page_of}
    )
    if print_if_raw(result, as_json):
        return
    for hit in result["hits"]:
        _show(hit, full)
    if result["hasMore"]:
        print_aside(f"For more, add --page {page + 1}.")
    elif not result["hits"]:
        print_aside("Nothing was found. Try other words, or fewer filters.")


def _show(hit: Data, full: bool) -> None:
    path = os.path.relpath(project_folder() / hit["path"])  # from here, so that a terminal can open it
    click.secho(printable(f"{path}:{hit['startLine']}-{hit['endLine']}"), fg="cyan", bold=True)
    lines = list(enumerate(hit["text"].split("\n"), hit["startLine"]))
    first = max(0, hit["bestLine"] - hit["startLine"] - 1)
    for number, line in lines if full else lines[first : first + _LINES_SHOWN]:
        shown = click.style(printable(line[:_WIDEST]), bold=number == hit["bestLine"])
        click.echo(f"{click.style(f'{number:6}', dim=True)}  {shown}")
    click.echo()
