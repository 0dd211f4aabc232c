"""Options that mean the same on every command."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from stoker.frontends.cli.main import debug_option, no_daemon_option

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def engine_options(command: F) -> F:
    """For a command that asks the engine; it gets `as_json`."""
    return json_option(no_daemon_option(debug_option(command)))


def model_options(command: F) -> F:
    """For a command that calls a model; it gets `model` and `dry_run` too."""
    model = click.option("--model", metavar="NAME", help="Use this model instead of the one in the settings.")
    dry_run = click.option("--dry-run", is_flag=True, help="Show what would be sent, and send nothing.")
    return model(dry_run(engine_options(command)))
