"""`stoker review`."""

import os
import sys
from pathlib import Path

import click

from stoker.base.errors import StokerError
from stoker.frontends.cli.findings import show_review
from stoker.frontends.cli.offers import say_written, show_diff, yes_option
from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.piped import is_pipe, piped_bytes
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.review_formats import FORMATS
from stoker.frontends.cli.terminal import print_aside, print_failure, print_text
from stoker.frontends.rpc.connection import Data

_SEVERITIES = ("info", "warning", "error", "never")
_LARGEST_DIFF = 16 * 2**20


@click.command()
@click.argument("what", nargs=-1, metavar="[COMMIT | A..B | FILE... | -]")
@click.option("--staged", "--cached", is_flag=True, help="Review what is staged.")
@click.option("--base", metavar="BRANCH", help="Review all that was done since leaving this branch.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["text", "json", *FORMATS], case_sensitive=False),
    default="text",
    help="How to print the findings.",
)
@click.option(
    "--fail-on",
    type=click.Choice(_SEVERITIES, case_sensitive=False),
    default="info",
    help="The least severity that makes it exit with 1. By default, any.",
)
@click.option("--fix", is_flag=True, help="Offer each finding's fix in turn.")
@click.option("--dismiss", metavar="ID", help="Leave this finding out from now on.")
@yes_option
@model_options
def review(
    what: tuple[str, ...],
    staged: bool,
    base: str | None,
    kind: str,
    fail_on: str,
    fix: bool,
    dismiss: str | None,
    yes: bool,
    model: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Review a change: by default, the working tree. It exits with 1 if anything could not be reviewed.

    \b
    Examples:
      stoker review --staged
      stoker review --base main --format sarif --fail-on error > review.sarif
      stoker review HEAD~3..HEAD
      svn diff | stoker review -
    """
    if dismiss:
        request("GIT:DISMISS", {"findingId": dismiss, "reason": " ".join(what)})
        print_aside("It is listed in .stoker/dismissed.txt. Remove its line to hear of it again.")
        return
    subject = {"staged": staged, "base": base} | ({} if (staged or base) and not what else _subject(what))
    result = request("GIT:REVIEW", subject | {"model": model, "dryRun": dry_run})
    if not print_if_raw(result, as_json or kind == "json"):
        print_text(FORMATS[kind](result)) if kind in FORMATS else show_review(result)
    if not (what or staged or base or "diff" in subject) and is_pipe() and result.get("reviewed"):
        print_aside("Nothing was piped in, so that was the working tree. `stoker review -` reads only the pipe.")
    if result.get("dryRun"):
        return
    if fix:
        _offer_fixes(result["findings"], yes)
    failing = _SEVERITIES[_SEVERITIES.index(fail_on) :]
    if result["unreviewed"] or any(finding["severity"] in failing for finding in result["findings"]):
        raise click.exceptions.Exit(1)


def _subject(what: tuple[str, ...]) -> Data:
    is_patch = len(what) == 1 and what[0].lower().endswith((".diff", ".patch"))
    if is_patch or what in ((), ("-",)):
        if not (diff := _read_patch(Path(what[0])) if is_patch else piped_bytes(_LARGEST_DIFF)) and not what:
            return {}
        from stoker.workspace.changes.from_diff import decode_diff

        return {"diff": decode_diff(diff)}
    if len(what) == 1 and not os.path.exists(what[0]):  # noqa: PTH110
        return {"revisions": what[0]}
    return {"paths": [str(Path(path).absolute()) for path in what]}


def _read_patch(file: Path) -> bytes:
    from stoker.base.textfile import read_bytes

    return read_bytes(file, limit=_LARGEST_DIFF)


def _offer_fixes(findings: list[Data], yes: bool) -> None:
    if not (yes or sys.stdin.isatty()):
        print_aside("No fix is applied, as there is no terminal to ask on. Add --yes.")
        return
    for finding in (one for one in findings if one["editId"]):
        if not yes:
            show_diff(finding["diff"])
        try:
            if yes or click.confirm("Apply this fix?", err=True):
                say_written(request("DIALOG:ACCEPT", {"editId": finding["editId"]}))
        except StokerError as error:
            print_failure(str(error))
