"""`stoker commit`."""

import os
import tempfile
import threading
from pathlib import Path

import click

from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.requests import print_if_raw, project_folder, request
from stoker.frontends.cli.terminal import print_aside, print_skipped, print_text


@click.command()
@click.argument("hint", default="")
@click.option(
    "--style",
    type=click.Choice(["auto", "conventional", "plain", "files"], case_sensitive=False),
    help="By default, that of the recent log.",
)
@click.option("--apply", is_flag=True, help="Open the message in git's editor, and commit.")
@click.option("--yes", "-y", is_flag=True, help="With --apply, open no editor.")
@click.option("--hook/--no-hook", default=None, help="Have `git commit` start from such a message; or stop that.")
@click.option("--fill", type=click.Path(path_type=Path), hidden=True)
@model_options
def commit(
    hint: str,
    style: str | None,
    apply: bool,
    yes: bool,
    hook: bool | None,
    fill: Path | None,
    model: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Write a commit message for the staged change. HINT tells the model what the diff cannot.

    \b
    Examples:
      stoker commit
      stoker commit --apply "customers were charged twice"
      stoker commit --hook
    """
    if hook is not None:
        if dry_run:
            raise click.UsageError("--dry-run does not go with --hook.")
        result = request("GIT:COMMIT_HOOK", {"remove": not hook})
        if not print_if_raw(result, as_json):
            print_aside(f"The hook is {'installed in' if hook else 'removed from'} {result['path']}.")
        return
    if fill:
        _give_up_in_time()
    result = request("GIT:COMMIT_MESSAGE", {"inputText": hint, "style": style, "model": model, "dryRun": dry_run})
    if not print_if_raw(result, as_json) and not fill:
        print_text(result["message"])
        print_skipped(result["skipped"], show=print_aside)
    if fill and not dry_run:
        from stoker.base.atomic import write_all

        write_all({fill: f"{result['message']}\n".encode() + fill.read_bytes()})
    elif apply and not dry_run:
        _commit(result["message"], edit=not yes)


def _give_up_in_time() -> None:
    """A hook never holds a commit up. Exiting hangs up on the engine, which aborts the request."""
    seconds = next(one["value"] for one in request("USER:SETTINGS")["settings"] if one["key"] == "commit.hook_seconds")

    def give_up() -> None:
        print_aside(f"stoker: There was no message after {seconds:g} s. Raise commit.hook_seconds.")
        os._exit(1)

    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()


def _commit(message: str, *, edit: bool) -> None:
    from stoker.base.process import run_attached

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "message")
        file.write_text(f"{message}\n", "utf-8")
        command = ["git", "-c", "i18n.commitEncoding=UTF-8", "commit", "--file", str(file), *["--edit"] * edit]
        if run_attached(command, project_folder()):
            raise click.exceptions.Exit(1)
