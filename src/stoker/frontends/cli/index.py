"""`stoker index`."""

import click

from stoker.frontends.cli.options import engine_options
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.terminal import print_skipped, print_text


@click.command()
@click.option("--rebuild", is_flag=True, help="Throw the index away first.")
@click.option("--skipped", "name_all", is_flag=True, help="Name every skipped file.")
@engine_options
def index(rebuild: bool, name_all: bool, as_json: bool) -> None:
    """Bring the project's index up to date.

    Other commands do this as they need it. Ctrl-C keeps what was done.

    \b
    Example:
      stoker index --skipped
    """
    result = request("RAG:INDEX", {"rebuild": rebuild})
    if not print_if_raw(result, as_json):
        print_text(f"{result['files']:,} files indexed, in {result['chunks']:,} chunks.")
        print_skipped(result["skipped"], name_all=name_all)
    if result["state"] == "degraded":
        raise click.exceptions.Exit(1)
