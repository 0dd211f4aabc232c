"""`stoker logout`."""

import click

from stoker.frontends.cli.options import engine_options
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.terminal import print_text


@click.command()
@engine_options
def logout(as_json: bool) -> None:
    """Sign out, in every editor and terminal of yours on this machine.

    \b
    Example:
      stoker logout
    """
    result = request("USER:LOGOUT")
    if not print_if_raw(result, as_json):
        print_text(f"Signed out {result['user']}." if result["user"] else "Nobody was signed in.")
