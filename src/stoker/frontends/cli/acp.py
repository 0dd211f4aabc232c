"""`stoker acp`."""

import click

from stoker.frontends.cli.main import debug_option, no_daemon_option
from stoker.frontends.cli.requests import uses_daemon
from stoker.frontends.daemon.discovery import own_environment


@click.command()
@no_daemon_option
@debug_option
def acp() -> None:
    """Bring chat and the agent to Zed or JetBrains, over the Agent Client Protocol on stdio.

    \b
    Example, as the command of an agent in the editor's settings:
      stoker acp
    """
    import asyncio

    from stoker.frontends.acp.server import serve

    asyncio.run(serve(own_environment(), uses_daemon()))
