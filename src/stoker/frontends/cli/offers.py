"""Showing an edit that is offered, and taking the user's answer."""

import sys

import click

from stoker.base.errors import StokerError
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.terminal import (
    ask,
    can_ask,
    discard_typed_ahead,
    print_aside,
    print_failure,
    print_text,
    printable,
)
from stoker.frontends.rpc.link import Data

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}

yes_option = click.option("--yes", "-y", is_flag=True, help="Accept the edit without asking.")


def decide(offer: Data, options: Data | None, *, yes: bool = False, as_json: bool = False) -> None:
    """With no terminal to ask on, the edit is left waiting. `options` go with a retry; with None, there is none."""
    if yes and offer.get("doubt"):  # only a person may overrule a parser
        decide(offer, options, as_json=as_json)
        if as_json or not can_ask():
            raise StokerError("--yes does not accept an edit that may be broken. Check it, and use --accept.")
        return
    if as_json or offer.get("dryRun"):
        print_if_raw(offer | (request("DIALOG:ACCEPT", offer) if yes and offer.get("editId") else {}), as_json)
        return
    if yes:
        discard_typed_ahead()
    _show(offer)
    while offer["editId"]:
        named = {"editId": offer["editId"]}
        if not (yes or can_ask()):
            print_aside(f"Nothing is written yet. To accept: stoker edit --accept {offer['editId']}")
            return
        question = "Accept? [y]es, [n]o" + ", [r]etry, or say what to change" * (options is not None)
        answer = "y" if yes else ask(question)
        if answer.lower() in ("y", "yes"):
            say_written(request("DIALOG:ACCEPT", named))
            return
        if answer.lower() in ("n", "no", "q"):
            request("DIALOG:REJECT", named)
            return
        if options is None:
            continue
        try:
            another = request(
                "DIALOG:RETRY", options | named | {"inputText": "" if answer.lower() in ("r", "retry") else answer}
            )
            offer = another if another["editId"] else offer
        except StokerError as error:
            print_failure(str(error))
        _show(offer)


def say_written(applied: Data) -> None:
    print_aside(f"Written: {', '.join(applied['written'])}. `stoker undo` takes it back.")


def show_diff(diff: str, *, aside: bool = False) -> None:
    if not (aside or sys.stdout.isatty()):
        print_text(diff, end="")
        return
    for line in printable(diff).split("\n")[:-1]:
        click.secho(line, err=aside, fg=_COLOURS.get(line[:1]), bold=line.startswith(("+++", "---")))


def _show(offer: Data) -> None:
    show_diff(offer["diff"])
    for warning in offer["warnings"]:
        click.secho(printable(f"Warning: {warning}"), err=True, fg="yellow")
