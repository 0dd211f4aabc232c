"""`stoker check`."""

import os

import click

from stoker.frontends.cli.offers import decide, yes_option
from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.places import PLACE, Place
from stoker.frontends.cli.requests import print_if_raw, project_folder, request
from stoker.frontends.cli.terminal import print_aside, printable
from stoker.frontends.rpc.connection import Data

_COLOURS = {"error": "red", "warning": "yellow", "info": "blue"}


@click.command()
@click.argument("place", type=PLACE)
@click.option("--fix", is_flag=True, help="Offer a fix for each finding in turn.")
@yes_option
@model_options
def check(place: Place, fix: bool, yes: bool, model: str | None, dry_run: bool, as_json: bool) -> None:
    """Look for faults. It exits with 1 if there are findings, or if a part could not be checked.

    \b
    Examples:
      stoker check src/Order.java
      stoker edit src/Order.java:42 --fix "price may be null"
    """
    options = {"model": model, "dryRun": dry_run}
    result = request("CODE:CHECK", options | {"symbol": place.symbol}, **place.fields())
    if not print_if_raw(result, as_json):
        show_findings(result)
        for finding in reversed(result["findings"]) if fix else ():  # a fix moves only the lines below it
            print_aside(f"\nFixing line {finding['line']}: {finding['message']}")
            decide(request("CODE:FIX", options | {"finding": finding}, path=finding["path"]), options, yes=yes)
    if result.get("findings") or result.get("unchecked") or result.get("unanchored"):
        raise click.exceptions.Exit(1)


def show_findings(result: Data) -> None:
    for finding in [*result["findings"], *result["unanchored"]]:
        path = os.path.relpath(project_folder() / finding["path"])
        place = f"{path}:{finding['line']}" if finding["line"] else f"{path} (the quoted code is not there)"
        severity = click.style(finding["severity"], fg=_COLOURS[finding["severity"]])
        message = printable(" ".join(finding["message"].split()))
        click.echo(f"{click.style(printable(place), bold=True)}: {severity} [{finding['class']}] {message}")
        for line in finding["quote"].split("\n")[:3] if finding["quote"] else ():
            click.secho(printable(f"    {line}"), dim=True)
    for reason in result["unchecked"]:
        print_aside(reason)
    if not (result["findings"] or result["unanchored"] or result["unchecked"]):
        print_aside("The model found nothing.")
