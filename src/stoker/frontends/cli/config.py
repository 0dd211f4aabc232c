"""`stoker config`."""

import json

import click

from stoker.base.errors import NotFound
from stoker.frontends.cli.options import engine_options
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.terminal import format_table, print_aside, print_text


@click.group(invoke_without_command=True)
@engine_options
@click.pass_context
def config(context: click.Context, as_json: bool) -> None:
    """Show each setting and where it came from.

    \b
    Examples:
      stoker config
      stoker config set base_url http://localhost:8000/v1
    """
    if context.invoked_subcommand:
        return
    result = request("USER:SETTINGS")
    if not print_if_raw(result, as_json):
        rows = [(row["key"], json.dumps(row["value"], ensure_ascii=False), row["origin"]) for row in result["settings"]]
        print_text(format_table(("setting", "value", "from"), rows))
        print_aside(f"\nYour settings file is {result['userFile']}")


@config.command()
@click.argument("key")
@engine_options
def get(key: str, as_json: bool) -> None:
    """Print one setting's value. A secret is masked.

    \b
    Example:
      stoker config get chat.style
    """
    rows = {row["key"]: row for row in request("USER:SETTINGS")["settings"]}
    if not (row := rows.get(key.lower())):
        from stoker.prompts.errors import suggest

        raise NotFound(f"There is no setting {key}. {suggest(key, rows)}")
    if not print_if_raw(row, as_json):
        print_text(row["value"] if isinstance(row["value"], str) else json.dumps(row["value"], ensure_ascii=False))


@config.command("set")
@click.argument("key")
@click.argument("value")
@engine_options
def set_(key: str, value: str, as_json: bool) -> None:
    """Save a setting in your own file.

    \b
    Example:
      stoker config set language zh
    """
    _save(key, value, as_json)


@config.command()
@click.argument("key")
@engine_options
def unset(key: str, as_json: bool) -> None:
    """Remove a setting from your own file.

    \b
    Example:
      stoker config unset base_url
    """
    _save(key, None, as_json)


def _save(key: str, value: str | None, as_json: bool) -> None:
    result = request("USER:SETTINGS", {"set": {key: value}})
    if not print_if_raw(result, as_json):
        print_aside(f"{'Removed from' if value is None else 'Saved in'} {result['userFile']}")
