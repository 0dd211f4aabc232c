"""`stoker check`."""

import click

from stoker.base.errors import StokerError
from stoker.frontends.cli.findings import in_turn, show_check
from stoker.frontends.cli.offers import decide, yes_option
from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.places import PLACE, Place
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.terminal import print_aside, print_failure


@click.command()
@click.argument("place", type=PLACE)
@click.option("--fix", is_flag=True, help="Offer a fix for each finding in turn.")
@yes_option
@model_options
def check(place: Place, fix: bool, yes: bool, model: str | None, dry_run: bool, as_json: bool) -> None:
    """Look for faults. It exits with 1 if there are findings, or if a part could not be checked.

    For a folder or several files, use `stoker review`.

    \b
    Examples:
      stoker check src/Order.java
      stoker check src/Order.java::Order.total --fix
    """
    options = {"model": model, "dryRun": dry_run}
    result = request("CODE:CHECK", options | {"symbol": place.symbol}, **place.fields())
    if not print_if_raw(result, as_json):
        show_check(result)
        for finding in in_turn(result["findings"][::-1]) if fix else ():
            print_aside(f"\nFixing line {finding['line']}: {finding['message']}")
            try:
                decide(request("CODE:FIX", options | {"finding": finding}, path=finding["path"]), options, yes=yes)
            except StokerError as error:
                print_failure(str(error))
    if result.get("findings") or result.get("unchecked") or result.get("unanchored"):
        raise click.exceptions.Exit(1)
