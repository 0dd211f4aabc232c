"""`stoker mcp`."""

from pathlib import Path

import click

from stoker.frontends.cli.main import debug_option, no_daemon_option
from stoker.frontends.cli.requests import project_folder, uses_daemon
from stoker.frontends.daemon.discovery import own_environment


@click.command()
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@no_daemon_option
@debug_option
def mcp(folder: Path | None) -> None:
    """Offer search, outlines, context, schemas and test skeletons to another agent, over MCP on stdio.

    \b
    Example, as the command of a server in that agent's settings:
      stoker mcp ~/work/shop
    """
    import asyncio

    from stoker.frontends.mcp_server import serve

    asyncio.run(serve(folder.resolve() if folder else project_folder(), own_environment(), uses_daemon()))
