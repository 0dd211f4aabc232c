"""`stoker test`."""

import os
import re
import textwrap
from pathlib import Path

import click

from stoker.base.errors import BadRequest
from stoker.base.textfile import read_text
from stoker.frontends.cli import batch
from stoker.frontends.cli.approvals import show_and_answer
from stoker.frontends.cli.offers import decide, yes_option
from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.places import PLACE, Place
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.skeleton import skeleton
from stoker.frontends.cli.terminal import ask, can_ask, print_aside, print_text
from stoker.frontends.rpc.link import Data


class _WritesByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_named = not args or args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if is_named else ["write", *args])


@click.group(cls=_WritesByDefault)
def test() -> None:
    """Write unit tests. `stoker test PLACE` is short for `stoker test write PLACE`.

    \b
    Examples:
      stoker test src/shop.py::total --run
      stoker test skeleton src/main/java/shop/OrderService.java
      stoker test batch src --exclude 'generated/'
    """


@test.command()
@click.argument("place", type=PLACE)
@click.option(
    "--cases", "case_file", type=click.Path(path_type=Path), help="Take the cases from this file, one a line."
)
@batch.framework_option
@batch.run_option
@yes_option
@model_options
def write(
    place: Place,
    case_file: Path | None,
    framework: str | None,
    run: bool,
    yes: bool,
    model: str | None,
    dry_run: bool,
    as_json: bool,
) -> int:
    """List the cases of a function or a file, write their tests, and show the diff.

    On a terminal you can edit the cases first. It exits with 1 if a test fails, if none is added, or if
    --run could not run them.

    \b
    Example:
      stoker test write src/shop.py::total --run
    """
    data: Data = {"symbol": place.symbol, "model": model, "dryRun": dry_run}
    if os.path.isdir(place.path):  # noqa: PTH112 (Path's raises at a name that is too long)
        raise BadRequest(f"{place.path} is a folder. Name a file, or use `stoker test batch`.")
    if case_file:
        data["cases"] = read_text(case_file).text
        if not re.search(r"(?m)^\s*[^#\s]", data["cases"]):
            raise BadRequest(f"{case_file} has no case. Write one on each line, or leave --cases out.")
    elif can_ask() and not (yes or dry_run):
        data["cases"] = _agreed(request("TEST:MAKE_CASE", data, **place.fields())["cases"])
    data |= {"framework": framework, "run": run, "interactive": can_ask()}
    offer = request("TEST:MAKE_CODE", data, on_frame=show_and_answer, **place.fields())
    if not (as_json or dry_run):
        _show_outcome(offer)
    is_unchecked = run and not (dry_run or offer["ran"])
    decide(offer, None, yes=yes and not is_unchecked, as_json=as_json)
    return int(not dry_run and bool(is_unchecked or offer["failing"] or not offer["added"]))


@test.command()
@click.argument("place", type=PLACE)
@model_options
def cases(place: Place, model: str | None, dry_run: bool, as_json: bool) -> None:
    """Only list the cases, to edit them and give them to --cases.

    \b
    Example:
      stoker test cases src/shop.py::total > cases.txt
    """
    result = request("TEST:MAKE_CASE", {"symbol": place.symbol, "model": model, "dryRun": dry_run}, **place.fields())
    if not print_if_raw(result, as_json):
        print_text("\n".join(f"- {case}" for case in result["cases"]))


for command in (skeleton, *batch.COMMANDS):
    test.add_command(command)


def _agreed(listed: list[str]) -> str:
    text = "\n".join(f"- {case}" for case in listed)
    print_aside(text)
    answer = ask("Write these? [y]es, [e]dit them, [n]o", default="y").lower()
    text = (click.edit(f"{text}\n") or text) if answer.startswith("e") else text
    if answer.startswith(("n", "q")) or not text.strip():
        raise click.Abort
    return text


def _show_outcome(offer: Data) -> None:
    for test in offer["failing"]:
        print_aside(f"Left out, since it fails. It may have found a bug:\n{test['code']}")
        print_aside(textwrap.indent(test["reason"], "  > ") + "\n")
    for test in offer["dropped"]:
        print_aside(f"Dropped {test['name']}: {test['reason']}")
    added = len(offer["added"])
    print_aside(f"{added} new test{'s' * (added != 1)}{', run and passing' * bool(offer['ran'] and added)}.")
    if coverage := offer["coverage"]:
        print_aside("Lines that this test file covers: {before} before, {after} after, of {lines}.".format(**coverage))
